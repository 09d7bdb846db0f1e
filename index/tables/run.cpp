#include "index/tables/run.h"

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
  char* const words = out.words;
  char* const tags = out.tags;
  std::size_t size = 0;
  const auto copy = [&](const Run& from, std::size_t i) {
    if (stride == 8) {
      std::memcpy(words + size * 8, from.words + i * 8, 8);
    } else {
      std::memcpy(words + size * stride, from.words + i * stride, stride);
    }
    std::memcpy(tags + size * kTagBytes, from.tags + i * kTagBytes, kTagBytes);
    ++size;
  };

  // A large run gets few changes, so its entries go over in stretches.
  constexpr std::size_t kStretch = 8;
  std::size_t at = 0;
  for (std::size_t i = 0; i < newer.count; ++i) {
    const std::uint64_t word = newer.first_word(i);
    while (stride == 8 && at + kStretch <= older.count) {
      std::size_t before = 0;
      for (std::size_t ahead = 0; ahead < kStretch; ++ahead)
        before += older.first_word(at + ahead) < word ? 1 : 0;
      std::memcpy(words + size * 8, older.words + at * 8, kStretch * 8);
      std::memcpy(tags + size * kTagBytes, older.tags + at * kTagBytes, kStretch * kTagBytes);
      size += before;
      at += before;
      if (before < kStretch) break;
    }
    while (at < older.count && older.first_word(at) < word) copy(older, at++);
    for (; at < older.count && older.first_word(at) == word && older.ref(at) <= newer.ref(i); ++at) {
      if (older.ref(at) != newer.ref(i)) copy(older, at);
    }
    if (tombstones == Tombstones::keep || !newer.is_tombstone(i)) copy(newer, i);
  }
  while (at < older.count) copy(older, at++);
  return size;
}

void encode_run(Run run, std::string& out) {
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
