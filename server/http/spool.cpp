#include "server/http/spool.h"

#include <algorithm>
#include <bit>

namespace nearjoin::server {
namespace {

constexpr std::size_t kMostInMemory = std::size_t{1} << 20;

}  // namespace

bool Spool::find_room_for(std::size_t bytes) {
  if (tail_.size() + bytes <= tail_.capacity()) return true;
  const std::size_t capacity = std::bit_ceil(tail_.size() + bytes);
  if (capacity > kMostInMemory || (capacity > kFreeBytes && !share_.resize(capacity))) return false;
  tail_.reserve(capacity);
  return true;
}

void Spool::append(std::string_view bytes) {
  if (!find_room_for(bytes.size())) {
    file_.append({tail_.data(), tail_.size()});
    tail_.clear();
    if (bytes.size() > tail_.capacity()) return file_.append(bytes);
  }
  tail_.insert(tail_.end(), bytes.begin(), bytes.end());
}

void Spool::clear() {
  file_.clear();
  tail_ = std::vector<char>();
  share_.resize(0);
}

std::size_t Spool::read_at(std::uint64_t offset, std::span<char> out) const {
  if (offset >= size()) return 0;
  const std::size_t done = file_.read_at(offset, out);
  if (done == out.size()) return done;
  return done + std::string_view(tail_.data(), tail_.size())
                    .copy(out.data() + done, out.size() - done, offset + done - file_.size());
}

}  // namespace nearjoin::server
