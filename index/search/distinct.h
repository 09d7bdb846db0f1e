#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace nearjoin {

// Numbers strings in order of first sight. They must outlive it.
class Distinct {
 public:
  explicit Distinct(std::size_t expected = 0);
  Distinct(const Distinct&) = delete;
  Distinct& operator=(const Distinct&) = delete;

  std::uint32_t number(std::string_view text);
  // For a text that is to be numbered soon.
  void prefetch(std::string_view text) const;
  const std::vector<std::string_view>& strings() const { return strings_; }
  std::size_t size() const { return strings_.size(); }

 private:
  // The text's slot, or the free one where it belongs.
  std::uint64_t& slot_of(std::string_view text, std::uint64_t hash);

  // The top half of a hash over a number plus one, or 0. That is a third of a general hash map's slot.
  std::vector<std::uint64_t> slots_;
  std::vector<std::string_view> strings_;
};

}  // namespace nearjoin
