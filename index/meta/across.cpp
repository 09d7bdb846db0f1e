#include "index/meta/across.h"

#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/coding.h"
#include "base/text.h"
#include "index/meta/compare.h"

namespace nearjoin::index {
namespace {

using formats::JsonView;

bool differ(std::string_view one, std::string_view other) {
  if (one == other) return false;
  const auto is_plain_string = [](std::string_view json) {
    return json.starts_with('"') && json.find('\\') == std::string_view::npos;
  };
  return (is_plain_string(one) && is_plain_string(other)) ||
         !std::is_eq(compare(Comparand(JsonView(one)), Comparand(JsonView(other))));
}

}  // namespace

formats::RowSet with_field_in_ids(formats::RowSet rows, std::string field) {
  constexpr std::uint64_t kUsualFieldBytes = 12;
  rows.bytes += rows.count * kUsualFieldBytes;
  rows.read = [read = std::move(rows.read), field = std::move(field)](std::size_t batch_rows,
                                                                      const auto& visit) {
    read(batch_rows, [&](formats::Rows batch) {
      Strings ids;
      std::string id;
      for (std::size_t row = 0; row < batch.size(); ++row) {
        id.clear();
        put_bytes(id, JsonView(batch.metas[row]).find(field).value_or(JsonView()).json());
        ids.push_back(id.append(batch.ids[row]));
      }
      batch.ids = std::move(ids);
      visit(batch);
    });
  };
  return rows;
}

std::string_view field_in_id(std::string_view id) { return Decoder(id).bytes(); }

PairSink only_across(PairSink sink) {
  return [sink = std::move(sink)](std::string_view older, std::string_view newer, Distance distance) {
    Decoder one(older);
    Decoder other(newer);
    if (differ(one.bytes(), other.bytes())) sink(one.rest(), other.rest(), distance);
  };
}

void require_across(std::string_view field, const std::function<void(const MetaVisitor&)>& read) {
  if (const auto others = fields_instead_of(field, read)) {
    refuse(fmt::format("no row has the field {} beside its id and value; set ⟦across⟧ to one of: {}",
                       excerpt(field), *others));
  }
}

void require_across(std::string_view field, const formats::RowSet& rows) {
  constexpr std::size_t kBatchRows = 256;
  require_across(field, [&](const MetaVisitor& visit) {
    rows.read(kBatchRows, [&](const formats::Rows& batch) {
      stop_if_cancelled();
      for (std::size_t row = 0; row < batch.size(); ++row) visit(batch.metas[row]);
    });
  });
}

}  // namespace nearjoin::index
