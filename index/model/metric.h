#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "formats/row/value_parser.h"

namespace nearjoin::index {

struct SchemeFactory;
struct Settings;
namespace keyed {
class Verifier;
}

// One setting of a metric, and its way in and out of JSON. Reading throws bad_request, and writing
// gives null for one that is not in force.
struct Setting {
  std::string_view name;
  void (*read)(const nlohmann::json& value, Settings& settings);
  nlohmann::json (*write)(const Settings& settings);
  std::string_view if_absent;  // what to ask for, if the setting is required
};

// All that the rest of the product knows of a way to compare values. It keeps three things apart:
//
// - Identity. The parser turns what users write into bytes. Records whose bytes are equal are indexed once.
// - Index keys. A scheme lists the keys under which a value is stored and those that a query probes, so that
//   every matching pair shares one. Keys decide the cost, and never the answer.
// - Score. The verifier measures a pair that shares a key. Values that differ may still be at distance zero.
struct Metric {
  std::string_view name;
  std::string_view summary;  // a few words, for the command's help and the console
  std::initializer_list<const Setting*> settings;

  formats::ValueKind values = formats::ValueKind::text;
  // Hashes need none.
  std::unique_ptr<formats::ValueParser> (*parser)(const Settings&, bool gives_originals) = nullptr;
  // Whether a text may mean one thing to some people and another to others, as 01/02/2024 does.
  bool has_conventions = false;

  // Without one, values are codes of `bits` bits. The index then holds them, and scores them by Hamming
  // distance as it reads them.
  std::unique_ptr<keyed::Verifier> (*verifier)(const Settings&) = nullptr;

  // The algorithms that fit, with `naive` first.
  std::vector<SchemeFactory> (*schemes)() = nullptr;

  // Tells the rare value that does not match its own copies. Each row with it is then a distinct value.
  bool (*is_solitary)(std::string_view value) = nullptr;

  bool takes(std::string_view setting) const {
    return std::ranges::any_of(settings, [&](const Setting* taken) { return taken->name == setting; });
  }
  bool has_codes() const { return verifier == nullptr; }
  // If not, every value counts as empty, and only links join records.
  bool compares_values() const { return values != formats::ValueKind::anything; }
  // If so, its values depend on our text rules and on the version of ICU.
  bool reads_text() const { return compares_values() && values != formats::ValueKind::hash; }
};

// The first in the registry.
const Metric* default_metric();

}  // namespace nearjoin::index
