#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The path and the query of a request. Every function here reports a mistake by throwing bad_request.
namespace nearjoin {

// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

// The path's segments, decoded. The first, before the leading slash, is empty.
std::vector<std::string> path_segments(std::string_view target);

// The decoded query parameters.
class Query {
 public:
  // Refuses a parameter that comes twice or is not among those accepted.
  Query(std::string_view target, std::span<const std::string_view> accepted);

  std::optional<std::string> text(std::string_view name) const;
  std::string required(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name, std::uint64_t least = 0) const;
  std::optional<double> number(std::string_view name) const;
  std::optional<double> non_negative_number(std::string_view name) const;
  bool is_true(std::string_view name) const;

  // What stands between the commas, trimmed, unless that leaves nothing.
  std::optional<std::vector<std::string>> list(std::string_view name) const;

  // The first choice is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

 private:
  std::vector<std::pair<std::string, std::string>> parameters_;
};

}  // namespace nearjoin
