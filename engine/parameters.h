#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/input.h"
#include "index/metrics/registry.h"
#include "index/model/settings.h"

// Choices that users write as text, in a URL's query or as a command's options. Every function here reports a
// mistake by throwing bad_request.
namespace nearjoin::engine {

// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

class Parameters {
 public:
  // Refuses a name that comes twice.
  void add(std::string name, std::string value);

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
  std::vector<std::pair<std::string, std::string>> given_;
};

// The settings that are among the parameters, for settings_from_json to check.
nlohmann::json settings_json_from(const Parameters& parameters);

// The settings of a join whose rows are not stored.
index::Settings settings_from(const Parameters& parameters, unsigned default_bits);

std::optional<formats::Encoding> encoding_from(const Parameters& parameters);
formats::InputOptions input_options_from(const Parameters& parameters);

}  // namespace nearjoin::engine
