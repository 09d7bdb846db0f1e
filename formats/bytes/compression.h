#pragma once

#include <cstdint>
#include <string>

#include "formats/bytes/read_at.h"

namespace nearjoin::formats {

enum class Compression : std::uint8_t { none, gzip, zstd, xz, bzip2 };

// Goes by the first bytes.
Compression compression_of(const ReadAt& bytes);

// Hands over all that the bytes hold, from one frame or stream after another. Throws if they are cut or
// damaged.
void decompress(const ReadAt& bytes, std::uint64_t size, Compression compression, const ByteSink& sink);

// Gives the first `count` bytes of that, or all if there are fewer.
std::string decompressed_start(const ReadAt& bytes, std::uint64_t size, Compression compression,
                               std::size_t count);

// Its output is whole only after `finish`.
struct Compressor {
  ByteSink write;
  std::function<void()> finish;
};

Compressor compressor(Compression compression, ByteSink sink);

}  // namespace nearjoin::formats
