#pragma once

#include <array>
#include <memory>
#include <vector>

namespace nearjoin::index {

// An array whose copies share all that neither has changed. Copies may be read on any thread.
template <typename T>
class SharedArray {
  static constexpr std::size_t kChunk = 32;
  using Chunk = std::array<T, kChunk>;

 public:
  // Lasts until the array changes.
  struct Reader {
    const std::shared_ptr<Chunk>* chunks;

    const T& operator[](std::size_t i) const { return (*chunks[i / kChunk])[i % kChunk]; }
  };
  Reader reader() const { return {chunks_->data()}; }

  std::size_t size() const { return size_; }
  const T& operator[](std::size_t i) const { return reader()[i]; }

  // The reference lasts until this array is copied.
  T& edit(std::size_t i) { return own(own(chunks_)[i / kChunk])[i % kChunk]; }

  void push_back(T item) {
    if (size_ % kChunk == 0) own(chunks_).push_back(std::make_shared<Chunk>());
    edit(size_++) = std::move(item);
  }

 private:
  template <typename Part>
  static Part& own(std::shared_ptr<Part>& part) {
    if (part.use_count() > 1) part = std::make_shared<Part>(*part);
    return *part;
  }

  std::shared_ptr<std::vector<std::shared_ptr<Chunk>>> chunks_ =
      std::make_shared<std::vector<std::shared_ptr<Chunk>>>();
  std::size_t size_ = 0;
};

}  // namespace nearjoin::index
