#include "index/schemes/keyed/keyed_scheme.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/check.h"
#include "base/hashing.h"

namespace nearjoin::index::keyed {

Parts Parts::of(const Settings& settings, Use use, MakeKeyGenerator make_generator) {
  const Tables tables{.keys = make_generator != nullptr, .scan_table = !make_generator || use == Use::stored};
  const auto kept = std::make_shared<Settings>(settings);
  kept->text = {};  // no verifier reads them, and synonyms can be large
  return {[kept] { return kept->metric->verifier(*kept); }, std::move(make_generator), settings.threshold,
          tables};
}

KeyedScheme::KeyedScheme(Parts parts)
    : parts_(std::move(parts)),
      sizer_(parts_.make_verifier()),
      counter_(parts_.tables.keys ? parts_.make_generator() : nullptr) {}

std::vector<TableShape> KeyedScheme::tables() const {
  return std::vector(parts_.tables.keys && parts_.tables.scan_table ? 2 : 1, kShape);
}

double KeyedScheme::count_entries(std::string_view value) const {
  return parts_.tables.keys && !value.empty() ? counter_->count_stored(sizer_->size_of(value)) : 1;
}

void KeyedScheme::post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const {
  if (values.empty()) return;
  const std::unique_ptr<Verifier> verifier = parts_.make_verifier();
  const std::unique_ptr<KeyGenerator> generator =
      parts_.tables.is_scan_table(table) ? nullptr : parts_.make_generator();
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
    DCHECK(sketch.size == sizer_->size_of(values[i]) && sketch.size <= kMaxValueSize);
    for (const auto [key, detail] : keys)
      out.put(first_word(key, sketch.size, detail), &sketch.signature, refs[i]);
  }
}

Stretch KeyedScheme::visitors(ValueSpan values, Stretch posted) const {
  const std::uint32_t most = sizer_->partners(rank_of(values[posted.end - 1]), parts_.planned).most;
  const auto end = std::partition_point(values.begin(), values.end(),
                                        [&](std::string_view value) { return rank_of(value) <= most; });
  return {posted.begin, static_cast<std::size_t>(end - values.begin())};
}

std::unique_ptr<Scheme> make_keyed_scheme(const Settings& settings, Use use,
                                          MakeKeyGenerator make_generator) {
  return std::make_unique<KeyedScheme>(Parts::of(settings, use, std::move(make_generator)));
}

}  // namespace nearjoin::index::keyed
