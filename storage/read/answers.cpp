#include "storage/read/answers.h"

#include <algorithm>

namespace nearjoin {

std::span<const Match> MatchReader::next(std::size_t count) {
  if (given_ + count > matches_.size()) {
    const std::span<const Hit> hits =
        hits_.first(std::min(hits_.size(), std::max(count, fetch_size(detail_))));
    const Seq first_newer = version_.counters.next_seq;
    std::vector<Seq> seqs(hits.size());
    for (std::size_t i = 0; i < hits.size(); ++i) seqs[i] = hits[i].ref < first_newer ? hits[i].ref : kNoSeq;
    fetched_ = version_.fetch(seqs, detail_, traffic_);
    matches_.clear();
    for (std::size_t i = 0; i < hits.size(); ++i) {
      if (seqs[i] != kNoSeq && !fetched_[i].exists()) throw_damaged();
      matches_.push_back(
          {seqs[i] == kNoSeq ? newer_[hits[i].ref - first_newer] : fetched_[i].record, hits[i].distance});
    }
    given_ = 0;
  }
  hits_ = hits_.subspan(count);
  return std::span(matches_).subspan(std::exchange(given_, given_ + count), count);
}

}  // namespace nearjoin
