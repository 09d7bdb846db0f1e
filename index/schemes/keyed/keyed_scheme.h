#pragma once

#include "index/schemes/keyed/entry.h"

namespace nearjoin::index::keyed {

// The one scheme for strings and sets; a KeyGenerator makes it one algorithm or another. In a self-join a
// value looks only for those before it, which are no larger.
class KeyedScheme : public Scheme {
 public:
  KeyedScheme(const Settings& settings, Use use, MakeKeyGenerator make_generator);

  std::vector<TableShape> tables() const override;
  double count_entries(std::string_view value) const override;
  std::string_view fallback_for(std::string_view value) const override {
    return counter_ ? counter_->fallback_for(sizer_->size_of(value)) : "";
  }
  void post(unsigned table, ValueSpan values, std::span<const Ref> refs, Entries& out) const override;
  std::uint32_t rank_of(std::string_view value) const override { return sizer_->size_of(value); }
  Stretch visitors(ValueSpan values, Stretch posted) const override;
  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    return make_keyed_lookup(lookup_parts(), spec);
  }

  LookupParts lookup_parts() const;

 private:
  const Metric* metric_;
  std::unique_ptr<const Verifier> sizer_;
  Distance planned_;
  Tables tables_;
  MakeKeyGenerator make_generator_;
  std::unique_ptr<const KeyGenerator> counter_;
};

}  // namespace nearjoin::index::keyed
