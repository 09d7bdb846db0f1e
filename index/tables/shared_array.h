#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

namespace nearjoin::index {

// An array whose copies share all that neither has changed. Copies may be read on any thread.
template <typename T>
class SharedArray {
  static constexpr std::size_t kChunk = 32;
  using Chunk = std::shared_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays): the first one grows to its size

 public:
  // Lasts until the array changes.
  struct Reader {
    const Chunk* chunks;

    const T& operator[](std::size_t i) const { return chunks[i / kChunk].get()[i % kChunk]; }
  };
  Reader reader() const { return {chunks_->data()}; }

  std::size_t size() const { return size_; }
  const T& operator[](std::size_t i) const { return reader()[i]; }

  // The reference lasts until this array is copied or grows.
  T& edit(std::size_t i) {
    Chunk& chunk = own_chunks()[i / kChunk];
    if (chunk.use_count() > 1) chunk = copy_of(chunk, room_for(size_), room_for(size_));
    return chunk.get()[i % kChunk];
  }

  void push_back(T item) {
    std::vector<Chunk>& chunks = own_chunks();
    if (size_ % kChunk == 0) {
      chunks.push_back(copy_of({}, 0, room_for(size_ + 1)));
    } else if (size_ == room_for(size_)) {
      chunks[0] = copy_of(chunks[0], size_, room_for(size_ + 1));
    }
    edit(size_++) = std::move(item);
  }

 private:
  // Returns how many items each chunk has room for. A short array stays small.
  static std::size_t room_for(std::size_t size) { return std::min(std::bit_ceil(size), kChunk); }

  static Chunk copy_of(const Chunk& chunk, std::size_t count, std::size_t room) {
    Chunk copy = std::make_shared<T[]>(room);  // NOLINT(modernize-avoid-c-arrays)
    std::copy_n(chunk.get(), count, copy.get());
    return copy;
  }

  std::vector<Chunk>& own_chunks() {
    if (chunks_.use_count() > 1) chunks_ = std::make_shared<std::vector<Chunk>>(*chunks_);
    return *chunks_;
  }

  std::shared_ptr<std::vector<Chunk>> chunks_ = std::make_shared<std::vector<Chunk>>();
  std::size_t size_ = 0;
};

}  // namespace nearjoin::index
