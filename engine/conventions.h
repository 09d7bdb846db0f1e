#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "engine/options.h"
#include "formats/write/json_writer.h"
#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::engine {

// A collection's settings, with the `date_order` and `decimal` that one call gives for its own values.
index::Settings with_conventions(index::Settings settings, const Parameters& given);

// Moves a `date_order` or `decimal` that stands beside a rule into those of its clauses that have none.
void move_conventions_into_rule(nlohmann::json& settings);

// Tells what records need under `read_as`, so that they mean the same when they are stored again.
class ReadAsFinder {
 public:
  explicit ReadAsFinder(const index::Settings& settings);

  // Gives JSON, or the empty text for a record that needs nothing.
  std::string of(const index::Record& record) const;
  // Adds the field to an object, if the record needs it.
  void write(formats::JsonWriter& json, const index::Record& record) const;

 private:
  std::unique_ptr<formats::ValueParser> parser_;
};

}  // namespace nearjoin::engine
