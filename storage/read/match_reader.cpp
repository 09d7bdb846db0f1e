#include "storage/read/match_reader.h"

#include <algorithm>

#include "base/cancellation.h"

namespace nearjoin::storage {

void MatchReader::fetch_from(std::size_t position) {
  stop_if_cancelled();
  std::vector<Seq> seqs(std::min(hits_.size() - position, kBatchRecords));
  for (std::size_t i = 0; i < seqs.size(); ++i) {
    const Seq seq(hits_[position + i].ref);
    seqs[i] = seq < version_.counters.next_seq ? seq : kNoSeq;
  }
  fetched_ = version_.fetch(seqs, Detail::id, context_);
  first_fetched_ = position;
}

const index::Match& MatchReader::at(std::size_t position) {
  const index::Hit& hit = hits_[position];
  const Seq first_newer = version_.counters.next_seq;
  if (hit.ref >= first_newer) return match_ = {newer_(hit.ref - first_newer), hit.distance};

  if (position < first_fetched_ || position - first_fetched_ >= fetched_.records.size()) fetch_from(position);
  const StoredRecord& stored = fetched_[position - first_fetched_];
  if (!stored.exists()) throw_damaged();
  // Whatever matches has a value, so a record that came without one is large.
  if (detail_ == Detail::id || !stored.record.value.empty()) return match_ = {stored.record, hit.distance};
  large_ = version_.fetch({&stored.seq, 1}, detail_, context_);
  return match_ = {large_[0].record, hit.distance};
}

}  // namespace nearjoin::storage
