#include "storage/state/commit.h"

#include "base/hashing.h"
#include "index/metrics/registry.h"
#include "storage/state/stored_json.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kEncoding = 1;
constexpr std::size_t kChecksumBytes = 8;

constexpr std::array kSeqLists{&Commit::removed, &Commit::relinked, &Commit::values_with_gains};

std::string checksum_of(std::string_view body) {
  std::string checksum(kChecksumBytes, '\0');
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(checksum.data()), hash_bytes(body));
  return checksum;
}

// A string that grows as it is filled takes fresh pages each time, which costs more than the encoding.
std::size_t usual_bytes_of(std::span<const StoredRecord> records) {
  constexpr std::size_t kNumberBytes = 24;
  std::size_t bytes = 1024;
  for (const auto& [record, seq, value_id] : records)
    bytes +=
        kNumberBytes + record.id.size() + record.value.size() + record.original.size() + record.meta.size();
  return bytes;
}

Seq seq_before(Seq end, Decoder& in) {
  const Seq seq(in.number());
  if (seq >= end) throw_damaged();
  return seq;
}

}  // namespace

std::string Commit::encode() const {
  const std::string journal = entry.encode();
  std::string body;
  body.reserve(journal.size() + usual_bytes_of(records));
  put_number(body, kEncoding);
  put_bytes(body, counters.encode());
  put_bytes(body, journal);
  put_number(body, erased_bytes);
  put_number(body, records.size());
  for (const StoredRecord& stored : records) put_record(body, stored);
  put_number(body, old_expiries.size());
  for (const Expiry& expiry : old_expiries) {
    put_number(body, expiry.seq);
    put_number(body, expiry.expires_at);
  }
  put_number(body, removals.size());
  for (const Removal& removal : removals) {
    put_number(body, removal.seq);
    put_bytes(body, removal.id);
  }
  for (const auto list : kSeqLists) {
    put_number(body, (this->*list).size());
    for (const Seq seq : this->*list) put_number(body, seq);
  }
  put_bytes(body, settings ? index::settings_to_json(*settings).dump() : "");
  put_bytes(body, step);
  put_number(body, time);
  put_number(body, receipts.size());
  for (const auto& [key, bytes] : receipts) {
    put_number(body, key);
    put_bytes(body, bytes);
  }
  return std::move(body.append(checksum_of(body)));
}

Commit Commit::decode(std::string bytes) {
  const auto backing = std::make_shared<const std::string>(std::move(bytes));
  const std::string_view body(backing->data(), backing->size() - std::min(backing->size(), kChecksumBytes));
  Decoder in(body);
  if (backing->substr(body.size()) != checksum_of(body) || in.number() != kEncoding) throw_damaged();
  Commit commit{.counters = Counters::decode(in.bytes()),
                .entry = JournalEntry::decode(in.bytes()),
                .erased_bytes = in.number(),
                .backing = backing};
  const Seq end = commit.counters.next_seq;
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const StoredRecord stored = record_in(in);
    if (stored.seq >= end || (!commit.records.empty() && stored.seq <= commit.records.back().seq))
      throw_damaged();
    commit.records.push_back(stored);
  }
  for (std::uint64_t left = in.number(); left > 0; --left)
    commit.old_expiries.push_back({seq_before(end, in), in.number()});
  for (std::uint64_t left = in.number(); left > 0; --left)
    commit.removals.push_back({seq_before(end, in), in.bytes()});
  for (const auto list : kSeqLists) {
    for (std::uint64_t left = in.number(); left > 0; --left) (commit.*list).push_back(seq_before(end, in));
  }
  if (const std::string_view json = in.bytes(); !json.empty())
    commit.settings = index::settings_from_json(stored_json(json));
  commit.step = in.bytes();
  commit.time = in.number();
  for (std::uint64_t left = in.number(); left > 0; --left)
    commit.receipts.push_back({in.number(), std::string(in.bytes())});
  if (!in.done()) throw_damaged();
  return commit;
}

}  // namespace nearjoin::storage
