#include "engine/database/meta_fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "engine/selecting.h"
#include "index/meta/across.h"
#include "index/meta/field_search.h"

namespace nearjoin::engine {
namespace {

void read_metas(const storage::Snapshot& snapshot, const index::MetaVisitor& visit) {
  snapshot.records([&](const index::Record& record) { visit(record.meta); });
}

void require_field(const storage::Snapshot& snapshot, std::string_view field, std::string_view cause) {
  const auto others = index::fields_instead_of(field, std::bind_front(read_metas, std::cref(snapshot)));
  if (!others) return;
  refuse(fmt::format("'⟦filter⟧' is wrong at {}: {}; the fields of meta are {}", excerpt(field), cause,
                     *others));
}

}  // namespace

index::Filter filter_over(const storage::Snapshot& snapshot, const Parameters& parameters) {
  index::Filter filter = filter_from(parameters);
  for (const std::string_view field : filter.fields()) {
    if (field == "id" || field == "value" || std::ranges::count(snapshot.settings().rule.fields, field) > 0)
      require_field(snapshot, field, "a filter sees only meta, and this field makes the id or the value");
  }
  return filter;
}

index::Filter filter_to_delete_from(const storage::Snapshot& snapshot, const Parameters& parameters) {
  index::Filter filter = filter_over(snapshot, parameters);
  if (filter.empty())
    refuse("an empty '⟦filter⟧' would delete every record; to do that, delete the collection");
  for (const std::string_view field : filter.fields()) {
    if (filter.passes_without(field))
      require_field(snapshot, field, "no record has this field, so its condition would spare none");
  }
  return filter;
}

void require_across(const storage::Snapshot& snapshot, const storage::Snapshot* other,
                    std::string_view field) {
  index::require_across(field, [&](const index::MetaVisitor& visit) {
    read_metas(snapshot, visit);
    if (other != nullptr) read_metas(*other, visit);
  });
}

}  // namespace nearjoin::engine
