#pragma once

#include "formats/input.h"
#include "index/model/settings.h"

// Reads rows and single values with the parser of the settings' metric. formats/input.h has the contracts.
namespace nearjoin::index {

struct Input : formats::CheckedRows {
  Settings settings;  // as given, with the inferred width
};

inline formats::MakeParser parser_for(const Settings& settings) {
  if (settings.metric->parser == nullptr) return nullptr;
  return [settings](bool gives_originals) { return settings.metric->parser(settings, gives_originals); };
}

inline Input check_input(const formats::ReadAt& bytes, const Settings& settings,
                         const formats::InputOptions& options) {
  Input input{formats::check_rows(bytes, settings.value_format(), parser_for(settings), options), settings};
  input.settings.bits = input.bits;
  return input;
}

inline std::string parse_value(std::string_view text, const Settings& settings,
                               std::optional<formats::Encoding> encoding,
                               formats::ColumnSet doubted_columns = 0) {
  const auto make_parser = [&](bool gives_originals) {
    auto parser = settings.metric->parser(settings, gives_originals);
    parser->presume_nothing_in(doubted_columns);
    return parser;
  };
  return formats::read_value(text, settings.value_format(),
                             settings.metric->parser != nullptr ? make_parser : formats::MakeParser(),
                             encoding);
}

}  // namespace nearjoin::index
