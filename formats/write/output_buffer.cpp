#include "formats/write/output_buffer.h"

#include <bit>

namespace nearjoin::formats {

void OutputBuffer::replace(std::string_view bytes) {
  end_ = bytes_.get();
  grow_for(bytes.size());
  append(bytes);
}

void OutputBuffer::make_room(std::size_t bytes) {
  if (!view().empty() && view().size() + bytes > kDrainBytes) drain();
  grow_for(bytes);
}

void OutputBuffer::grow_for(std::size_t bytes) {
  constexpr std::size_t kFirstBytes = 1024;
  if (bytes <= static_cast<std::size_t>(limit_ - end_)) return;
  const std::size_t capacity = std::bit_ceil(std::max(view().size() + bytes, kFirstBytes));
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  end_ = std::ranges::copy(view(), larger.get()).out;
  limit_ = larger.get() + capacity;
  bytes_ = std::move(larger);
}

}  // namespace nearjoin::formats
