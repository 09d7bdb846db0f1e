#include "index/schemes/keyed/keyed_scheme.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/check.h"
#include "base/hashing.h"

namespace nearjoin::index::keyed {

KeyedScheme::KeyedScheme(const Settings& settings, Use use, MakeKeyGenerator make_generator)
    : metric_(settings.metric),
      sizer_(metric_->verifier()),
      planned_(settings.threshold),
      tables_{.keys = make_generator != nullptr, .scan_table = !make_generator || use == Use::stored},
      make_generator_(std::move(make_generator)),
      counter_(tables_.keys ? make_generator_() : nullptr) {}

std::vector<TableShape> KeyedScheme::tables() const {
  return std::vector(tables_.keys && tables_.scan_table ? 2 : 1, kShape);
}

double KeyedScheme::count_entries(std::string_view value) const {
  return tables_.keys && !value.empty() ? counter_->count_stored(sizer_->size_of(value)) : 1;
}

void KeyedScheme::post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const {
  if (values.empty()) return;
  const std::unique_ptr<Verifier> verifier = metric_->verifier();
  const std::unique_ptr<KeyGenerator> generator = tables_.is_scan_table(table) ? nullptr : make_generator_();
  std::vector<StoredKey> keys;
  for (std::size_t i = 0; i < values.size(); ++i) {
    stop_if_cancelled();
    prefetch_ahead(values, i);
    keys.clear();
    if (generator) {
      generator->add_stored(values[i], keys);
    } else {
      keys.push_back({key_of(hash_bytes(values[i]))});
    }
    const Sketch sketch = verifier->sketch(values[i]);
    DCHECK(!keys.empty() && sketch.size == sizer_->size_of(values[i]) && sketch.size <= kMaxValueSize);
    for (const auto [key, detail] : keys)
      out.put(first_word(key, sketch.size, detail), &sketch.signature, refs[i]);
  }
}

Stretch KeyedScheme::visitors(ValueSpan values, Stretch posted) const {
  const std::uint32_t most = sizer_->partners(rank_of(values[posted.end - 1]), planned_).most;
  const auto end = std::partition_point(values.begin(), values.end(),
                                        [&](std::string_view value) { return rank_of(value) <= most; });
  return {posted.begin, static_cast<std::size_t>(end - values.begin())};
}

LookupParts KeyedScheme::lookup_parts() const {
  return {.metric = metric_,
          .planned = planned_,
          .tables = tables_,
          .generator = tables_.keys ? make_generator_() : nullptr};
}

std::unique_ptr<Scheme> make_keyed_scheme(const Settings& settings, Use use,
                                          MakeKeyGenerator make_generator) {
  return std::make_unique<KeyedScheme>(settings, use, std::move(make_generator));
}

}  // namespace nearjoin::index::keyed
