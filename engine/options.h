#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

// Options are what users choose: the parameters of a route, or the flags of a subcommand. Their values are
// always given as text.
namespace nearjoin::engine {

struct Option {
  enum class Type : std::uint8_t { text, count, number, flag, list, json };

  std::string name;
  Type type = Type::text;
  std::string help;
  std::string_view by_default;            // as users would write it; empty if there is none
  std::vector<std::string_view> choices;  // of a text or of a list's items; empty if any will do
  std::uint64_t least = 0;                // of a count or a number
  bool required = false;
  std::string_view hint;  // ends the message about a wrong or missing value

  // The type's name in JSON Schema.
  std::string_view type_name() const;
};

using Options = std::vector<Option>;

// Of two options with one name, the left one stays.
Options operator+(Options left, const Options& right);

// The values that were given for some options.
class Parameters {
 public:
  using Given = std::vector<std::pair<std::string, std::string>>;

  // Throws bad_request if an option is unknown, repeated or missing, or if a value does not fit its option.
  // The options must outlive the parameters.
  Parameters(const Options& options, Given given);

  // Gives only what was given, since readers take more care where a choice was left to them.
  std::optional<std::string> text(std::string_view name) const;

  // These fall back on the option's default.
  std::string value(std::string_view name) const;
  std::uint64_t count(std::string_view name) const;
  double number(std::string_view name) const;
  bool is_true(std::string_view name) const { return value(name) == "true"; }
  // Gives what stands between the commas, trimmed, and leaves out blank items.
  std::vector<std::string> list(std::string_view name) const;

  std::optional<std::uint64_t> count_if_given(std::string_view name) const {
    return text(name) ? std::optional(count(name)) : std::nullopt;
  }

 private:
  void check(const Option& option) const;

  std::span<const Option> options_;
  Given given_;
};

// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace nearjoin::engine
