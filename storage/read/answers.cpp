#include "storage/read/answers.h"

#include <algorithm>

#include "index/parallel.h"

namespace nearjoin {

std::span<const Match> MatchReader::next(std::size_t count) {
  if (given_ + count > matches_.size()) {
    fetch(hits_.first(std::min(hits_.size(), std::max(count, fetch_size(detail_)))));
    given_ = 0;
  }
  hits_ = hits_.subspan(count);
  return std::span(matches_).subspan(std::exchange(given_, given_ + count), count);
}

void MatchReader::fetch(std::span<const Hit> hits) {
  constexpr std::size_t kWorthAThread = 1024;
  const std::size_t slices = std::clamp<std::size_t>(hits.size() / kWorthAThread, 1, thread_count());
  const Seq first_newer = version_.counters.next_seq;
  fetched_.resize(slices);
  matches_.resize(hits.size());
  parallel_for(slices, [&](std::size_t slice) {
    const std::size_t begin = hits.size() * slice / slices;
    std::vector<Seq> seqs(hits.size() * (slice + 1) / slices - begin);
    for (std::size_t i = 0; i < seqs.size(); ++i)
      seqs[i] = hits[begin + i].ref < first_newer ? hits[begin + i].ref : kNoSeq;
    const FetchedRecords& fetched = fetched_[slice] = version_.fetch(seqs, detail_, traffic_);
    for (std::size_t i = 0; i < seqs.size(); ++i) {
      const Hit& hit = hits[begin + i];
      if (seqs[i] != kNoSeq && !fetched[i].exists()) throw_damaged();
      matches_[begin + i] = {seqs[i] == kNoSeq ? newer_[hit.ref - first_newer] : fetched[i].record,
                             hit.distance};
    }
  });
}

}  // namespace nearjoin
