#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "formats/input.h"
#include "index/model/values.h"

// What the tests of the row readers share.
namespace nearjoin::formats::reading {

inline ReadAt bytes_of(std::string text) {
  return
      [shared = std::make_shared<std::string>(std::move(text))](std::uint64_t offset, std::span<char> out) {
        return shared->copy(out.data(), out.size(), std::min<std::size_t>(offset, shared->size()));
      };
}

inline index::Input check(std::string text, const InputOptions& options = {}, unsigned bits = 8) {
  return index::check_input(bytes_of(std::move(text)), {.bits = bits}, options);
}

inline std::string hex_of(std::string_view value, const index::Settings& settings) {
  std::string json;
  append_value_json(json, value, {}, settings.value_format());
  std::erase(json, '"');
  return json;
}

// Each row as "line|id|value|meta".
inline std::vector<std::string> shown(const index::Input& input) {
  std::vector<std::string> out;
  input.rows.read(1000, [&](const Rows& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      out.push_back(std::to_string(rows.lines[i]) + '|' + std::string(rows.ids[i]) + '|' +
                    hex_of(rows.values[i], input.settings) + '|' + std::string(rows.metas[i]));
    }
  });
  EXPECT_EQ(out.size(), input.rows.count);
  return out;
}

template <typename Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

inline std::string refusal(const std::string& text, const InputOptions& options = {}, unsigned bits = 8) {
  return refusal_of([&] { check(text, options, bits); });
}

}  // namespace nearjoin::formats::reading
