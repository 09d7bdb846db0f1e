#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

namespace nearjoin {

// XXH3-64. Stored tables are keyed by it, so it can never change.
std::uint64_t hash_bytes(std::string_view bytes);

// Numbers strings in order of first sight. They must outlive it.
class Distinct {
 public:
  explicit Distinct(std::size_t expected = 0) {
    numbers_.reserve(expected);
    strings_.reserve(expected);
  }
  Distinct(const Distinct&) = delete;
  Distinct& operator=(const Distinct&) = delete;

  std::uint32_t number(std::string_view text);
  const std::vector<std::string_view>& strings() const { return strings_; }
  std::size_t size() const { return strings_.size(); }

 private:
  struct Hash {
    using is_avalanching = void;
    std::size_t operator()(std::string_view text) const { return hash_bytes(text); }
  };

  boost::unordered_flat_map<std::string_view, std::uint32_t, Hash> numbers_;
  std::vector<std::string_view> strings_;
};

}  // namespace nearjoin
