#include "index/tables/run.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace nearjoin::index {
namespace {

// The number of leading positions below `count` at which `before` holds.
template <typename Before>
std::size_t count_leading(std::size_t count, Before before) {
  std::size_t low = 0;
  while (low < count) {
    const std::size_t middle = (low + count) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// How far a merge has come in each run.
struct Merged {
  std::size_t older = 0;
  std::size_t newer = 0;
  std::size_t out = 0;
};

// Goes on merging entries of one word, until both runs have the same word or one is near its end. Which run
// comes next cannot be predicted, so each step writes a stretch of older entries and a newer one, and then
// keeps those that are in order.
Merged merge_distinct_words(Run older, Run newer, Tombstones tombstones, RunSpace out, Merged done) {
  constexpr std::size_t kStretch = 8;
  older.width = newer.width = 1;  // for the compiler to know
  const std::size_t drops = tombstones == Tombstones::drop ? 1 : 0;
  while (done.older + kStretch < older.count && done.newer + 1 < newer.count) {
    const std::uint64_t word = newer.first_word(done.newer);
    std::size_t before = 0;
    for (std::size_t i = 0; i < kStretch; ++i) before += older.first_word(done.older + i) < word ? 1 : 0;
    std::memcpy(out.words + done.out * 8, older.words + done.older * 8, kStretch * 8);
    std::memcpy(out.tags + done.out * kTagBytes, older.tags + done.older * kTagBytes, kStretch * kTagBytes);
    done.older += before;
    done.out += before;
    if (older.first_word(done.older) == word) break;
    std::memcpy(out.words + done.out * 8, &word, 8);
    std::memcpy(out.tags + done.out * kTagBytes, newer.tags + done.newer * kTagBytes, kTagBytes);
    const std::size_t is_next = before < kStretch ? 1 : 0;
    done.out += is_next & ~(drops & static_cast<std::size_t>(newer.is_tombstone(done.newer)));
    done.newer += is_next;
  }
  return done;
}

}  // namespace

Run Run::take_through(std::uint64_t last) {
  const std::size_t end = count_leading(count, [&](std::size_t i) { return first_word(i) <= last; });
  const Run taken = slice(0, end);
  *this = slice(end, count);
  return taken;
}

bool Run::contains(std::uint64_t word, Ref wanted) const {
  const std::pair entry(word, wanted);
  const std::size_t at =
      count_leading(count, [&](std::size_t i) { return std::pair(first_word(i), ref(i)) < entry; });
  return at < count && first_word(at) == word && ref(at) == wanted;
}

std::size_t Run::tombstones() const {
  std::size_t found = 0;
  for (std::size_t i = 0; i < count; ++i) found += is_tombstone(i) ? 1 : 0;
  return found;
}

void merge_runs(Run older, Run newer, Tombstones tombstones, RunBuffer& out) {
  const std::size_t stride = std::size_t{newer.width} * 8;
  out.width = newer.width;
  out.words.resize((older.count + newer.count) * stride);
  out.tags.resize((older.count + newer.count) * kTagBytes);
  const std::size_t size = merge_runs(older, newer, tombstones, RunSpace{out.words.data(), out.tags.data()});
  out.words.resize(size * stride);
  out.tags.resize(size * kTagBytes);
}

std::size_t merge_runs(Run older, Run newer, Tombstones tombstones, RunSpace out) {
  const std::size_t stride = std::size_t{newer.width} * 8;
  Merged done;
  const auto copy = [&](const Run& from, std::size_t i) {
    std::memcpy(out.words + done.out * stride, from.words + i * stride, stride);
    std::memcpy(out.tags + done.out++ * kTagBytes, from.tags + i * kTagBytes, kTagBytes);
  };
  for (; done.newer < newer.count; ++done.newer) {
    if (newer.width == 1) done = merge_distinct_words(older, newer, tombstones, out, done);
    const std::uint64_t word = newer.first_word(done.newer);
    const Ref ref = newer.ref(done.newer);
    std::size_t& at = done.older;
    while (at < older.count && older.first_word(at) < word) copy(older, at++);
    for (; at < older.count && older.first_word(at) == word && older.ref(at) <= ref; ++at) {
      if (older.ref(at) != ref) copy(older, at);
    }
    if (tombstones == Tombstones::keep || !newer.is_tombstone(done.newer)) copy(newer, done.newer);
  }
  const Run rest = older.slice(done.older, older.count);
  std::copy_n(rest.words, rest.count * stride, out.words + done.out * stride);
  std::copy_n(rest.tags, rest.count * kTagBytes, out.tags + done.out * kTagBytes);
  return done.out + rest.count;
}

void encode_run(Run run, std::string& out) {
  out.reserve(out.size() + run.count * entry_bytes(run.width) + 2);
  out.append(run.words, run.count * run.width * 8);
  out.append(run.tags, run.count * kTagBytes);
  out.push_back(static_cast<char>(run.width & 0xff));
  out.push_back(static_cast<char>(run.width >> 8));
}

Run decode_run(std::string_view bytes) {
  std::uint16_t width = 0;
  if (bytes.size() >= 2) std::memcpy(&width, bytes.data() + bytes.size() - 2, 2);
  if (width == 0 || (bytes.size() - 2) % entry_bytes(width) != 0) {
    throw Error(ErrorCode::internal, "a stored page of the index is damaged");
  }
  const std::size_t count = (bytes.size() - 2) / entry_bytes(width);
  return {bytes.data(), bytes.data() + count * width * 8, count, width};
}

}  // namespace nearjoin::index
