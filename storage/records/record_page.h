#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "base/strong_id.h"
#include "index/model/answers.h"
#include "index/tables/run.h"

namespace nearjoin::storage {

// A place in a collection's history. Each stored record and each removal takes the next one, so a smaller seq
// is older.
using Seq = StrongId<struct SeqTag>;
inline constexpr Seq kNoSeq{index::kMaxRef};

// A collection's commits are numbered from 0.
using CommitNumber = StrongId<struct CommitNumberTag>;

// A time, in milliseconds since 1970.
using UnixMillis = std::uint64_t;
inline constexpr UnixMillis kNoExpiry = 0;

constexpr bool has_come(UnixMillis time, UnixMillis now) { return time != kNoExpiry && time <= now; }
constexpr UnixMillis earlier_of(UnixMillis a, UnixMillis b) {
  return b == kNoExpiry || has_come(a, b) ? a : b;
}
// Returns when a record that is stored now expires, if it is to last so many seconds.
constexpr UnixMillis expiry_after(std::uint64_t ttl, UnixMillis now) {
  return ttl == 0 ? kNoExpiry : now + ttl * 1000;
}

struct StoredRecord {
  index::Record record;
  Seq seq = kNoSeq;
  Seq value_id = kNoSeq;  // names its distinct value: the seq of the first record that had that value

  bool exists() const { return seq != kNoSeq; }
};

inline constexpr std::size_t kPageRecords = 64;

// A page holds 64 cells, one for each seq: first where each ends, in two bytes, then their bytes. The cell of
// a seq that has no record is empty, and a page of empty cells is the empty string.
inline std::string_view cell_of(std::string_view page, Seq seq) {
  constexpr std::size_t kHeader = kPageRecords * 2;
  if (page.empty()) return {};
  if (page.size() < kHeader) throw_damaged();
  const std::size_t slot = seq % kPageRecords;
  std::uint16_t begin = 0;
  std::uint16_t end = 0;
  if (slot > 0) std::memcpy(&begin, page.data() + slot * 2 - 2, 2);
  std::memcpy(&end, page.data() + slot * 2, 2);
  if (begin > end || kHeader + end > page.size()) throw_damaged();
  return {page.data() + kHeader + begin, static_cast<std::size_t>(end - begin)};
}

// Builds a page at the end of a string, a cell after another.
class PageWriter {
 public:
  explicit PageWriter(std::string& out) : out_(out), start_(out.size()) { out.append(kPageRecords * 2, 0); }

  void copy_cell(std::string_view cell) {
    out_.append(cell);
    end_cell();
  }
  // Returns the record's body if it is too large for the cell, and must be stored apart.
  std::string write_cell(const StoredRecord& stored);
  // Call it after all 64 cells. The view lasts until the string changes.
  std::string_view finish();

 private:
  void end_cell();

  std::string& out_;
  std::size_t start_;
  std::size_t cells_ = 0;
};

// A cell of more bytes has its body stored apart. 64 cells of this size, or of the longest id alone, still
// end within two bytes.
inline constexpr std::size_t kLargestCell = 768;

// A set takes 16 bytes for each token, which is several times its text. A value that would make its record
// large, and is longer than what was sent, is therefore left out, and derived again when it is read. A short
// value or a rule's object always stays: a date or a number may have been read by the habits of its column,
// which its own text cannot tell again.
inline bool leaves_out_value(const index::Record& record) {
  constexpr std::size_t kLongestShortValue = 256;
  return record.value.size() > kLongestShortValue && !record.original.empty() &&
         !record.original.starts_with('{') && record.value.size() > record.original.size() &&
         record.id.size() + record.value.size() + record.original.size() + record.meta.size() > kLargestCell;
}

// About how many bytes the record takes on disk.
inline std::size_t bytes_of(const index::Record& record) {
  return record.id.size() + (leaves_out_value(record) ? sizeof(std::uint64_t) : record.value.size()) +
         record.original.size() + record.meta.size();
}
inline bool is_large(const index::Record& record) { return bytes_of(record) > kLargestCell; }

// The cell must not be empty.
inline bool has_body_apart(std::string_view cell) { return (cell[0] & 1) != 0; }

// A record as a cell or a body holds it.
struct DecodedRecord : StoredRecord {
  std::optional<std::uint64_t> hash_of_value;  // set if the value was left out
  std::uint64_t bytes_apart = 0;               // of a body that is stored apart; format 1 does not tell
};

// Leaves the value, original and meta empty if the body is stored apart.
DecodedRecord decode_cell(std::string_view cell, Seq seq);
void decode_body(std::string_view body, DecodedRecord& decoded);

}  // namespace nearjoin::storage
