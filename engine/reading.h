#pragma once

#include "engine/call.h"
#include "index/model/values.h"

// From a call's options to settings, and from its inputs to checked rows. Mistakes in the options are thrown
// as bad_request.
namespace nearjoin::engine {

// The most JSON that a rule may take, and so the settings that hold one.
inline constexpr std::size_t kMostRuleBytes = std::size_t{16} << 20;

// The settings that are among the parameters, for index::settings_from_json to check.
nlohmann::json settings_json_from(const Parameters& parameters);
// The same, where `like` lends a collection's settings for those that are not given.
nlohmann::json given_or_borrowed_settings(Call& call);
// The settings of a join whose rows are not stored.
index::Settings settings_from(const Parameters& parameters, unsigned default_bits = index::Settings{}.bits);
// For the second input, an option that starts with `other_` overrules the one that does not.
formats::InputOptions input_options_from(const Parameters& parameters, std::size_t input = 0);

// How the rows of a one-shot join are read. A row without an id goes by its line, and without `bits` the
// hashes set the width.
struct JoinReading {
  explicit JoinReading(const Parameters& parameters, std::size_t input = 0);
  // With `like`, a collection's settings stand in for those that are not given.
  explicit JoinReading(Call& call, std::size_t input = 0);

  index::Settings settings;
  formats::InputOptions options;

 private:
  JoinReading(const nlohmann::json& given, const Parameters& parameters, std::size_t input);
};

// One of a call's inputs, unpacked and decoded to UTF-8.
class Text {
 public:
  Text(Call& call, const formats::InputOptions& given, std::size_t input = 0);
  explicit Text(Call& call) : Text(call, input_options_from(call.options)) {}
  // Advice on a failure names the options that start with the prefix.
  Text(Call& call, const formats::InputOptions& given, Source opened, std::string prefix);
  // The table that an option gives. Its charset is in the option that ends in `_charset`.
  static Text attached(Call& call, const std::string& option);

  // Hands the bytes to the reader as a stage of the work, and names the input if the reader fails.
  void read(std::string_view stage, const std::function<void(const formats::ReadAt&)>& reader) const;
  // The rows stay readable after this object has gone.
  index::Input check(const index::Settings& settings) const;
  // Throws bad_request, with the example, unless the text is a small JSON object.
  nlohmann::json settings_object(std::string_view example) const;

  formats::InputOptions options;  // completed by what the source tells
  Source source;

 private:
  Call& call_;
  std::string prefix_;  // of its options
};

// Writes, as a JSON object, how the rows are read, what their columns hold, and settings that would suit
// them. It needs no field to be named. Throws bad_value if a row cannot be read.
void inspect_rows(const formats::ReadAt& bytes, const formats::InputOptions& options,
                  formats::OutputBuffer& out);

}  // namespace nearjoin::engine
