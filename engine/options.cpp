#include "engine/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/text.h"

namespace nearjoin::engine {
namespace {

// Gives `otherwise` for a number that is too large to hold, and nothing for what is no number.
template <typename Number>
std::optional<Number> parsed(std::string_view text, Number otherwise) {
  const char* const end = text.data() + text.size();
  if (text.empty() || std::from_chars(text.data(), end, otherwise).ptr != end) return std::nullopt;
  return otherwise;
}

constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

}  // namespace

std::string_view Option::type_name() const {
  constexpr std::array kNames{"string", "integer", "number", "boolean", "array", "object"};
  return kNames.at(static_cast<std::size_t>(type));
}

Options operator+(Options left, const Options& right) {
  for (const Option& option : right) {
    if (std::ranges::count(left, option.name, &Option::name) == 0) left.push_back(option);
  }
  return left;
}

Parameters::Parameters(const Options& options, Given given) : options_(options), given_(std::move(given)) {
  for (const auto& [name, value] : given_) {
    if (std::ranges::count(options, name, &Option::name) == 0)
      refuse(fmt::format("there is no option '{}'", verbatim(name)));
    if (std::ranges::count(given_, name, &Given::value_type::first) > 1)
      refuse(fmt::format("'⟦{}⟧' is repeated; give it once", name));
  }
  for (const Option& option : options) check(option);
}

void Parameters::check(const Option& option) const {
  using Type = Option::Type;
  const std::optional<std::string> given = text(option.name);
  if (!given && option.required) refuse(fmt::format("'⟦{}⟧' is required{}", option.name, option.hint));
  if (!given) return;
  const auto refuse_value = [&](std::string_view wrong, std::string_view wanted) {
    refuse(fmt::format("'⟦{}⟧' must be {}, not '{}'{}", option.name, wanted, verbatim(wrong), option.hint));
  };
  if (option.type == Type::count && !(parsed(*given, kLargest) >= option.least))
    refuse_value(*given, fmt::format("a whole number, {} or more", option.least));
  if (option.type == Type::number && !(parsed(*given, kNotANumber) >= static_cast<double>(option.least)))
    refuse_value(*given, fmt::format("a number, {} or more", option.least));
  if (option.type == Type::flag && given != "true" && given != "false") refuse_value(*given, "true or false");
  if (option.choices.empty()) return;
  for (const std::string& item : option.type == Type::list ? list(option.name) : std::vector{*given}) {
    if (std::ranges::count(option.choices, item) == 0) {
      refuse_value(item, fmt::format("{} of {}", option.type == Type::list ? "any" : "one",
                                     fmt::join(option.choices, ", ")));
    }
  }
}

std::optional<std::string> Parameters::text(std::string_view name) const {
  const auto found = std::ranges::find(given_, name, &Given::value_type::first);
  return found == given_.end() ? std::nullopt : std::optional(found->second);
}

std::string Parameters::value(std::string_view name) const {
  if (auto given = text(name)) return std::move(*given);
  const auto option = std::ranges::find(options_, name, &Option::name);
  return std::string(option == options_.end() ? "" : option->by_default);
}

std::uint64_t Parameters::count(std::string_view name) const {
  return parsed(value(name), kLargest).value_or(0);
}

double Parameters::number(std::string_view name) const { return parsed(value(name), 0.0).value_or(0); }

std::vector<std::string> Parameters::list(std::string_view name) const {
  const std::string whole = value(name);
  std::vector<std::string> items;
  for (const std::string_view piece : split(whole, ',')) {
    if (const std::string_view item = trimmed(piece); !item.empty()) items.emplace_back(item);
  }
  return items;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1)
    pieces.push_back(text.substr(begin, text.find(separator, begin) - begin));
  return pieces;
}

}  // namespace nearjoin::engine
