#include "formats/bytes/gunzip.h"

#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <new>

#include "base/cancellation.h"
#include "base/error.h"

namespace nearjoin::formats {
namespace {

constexpr unsigned kPartBytes = 64 << 10;
constexpr int kGzipOnly = 16 + MAX_WBITS;  // This is zlib's way to ask for a gzip header and no other.

[[noreturn]] void refuse_broken(const z_stream& stream, std::uint64_t at) {
  if (at <= 2) {
    refuse("the bytes are not gzip; " + remedy(Remedy::compress_with_gzip));
  }
  refuse(fmt::format("the gzip data is corrupt near byte {} ({}); {}", at,
                     stream.msg != nullptr ? stream.msg : "no cause given",
                     remedy(Remedy::send_bytes_unchanged)));
}

}  // namespace

void gunzip(const ReadAt& bytes, std::uint64_t max_bytes, const ByteSink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
  std::string in(kPartBytes, 0);
  std::string out(kPartBytes, 0);
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  bool within_member = false;
  while (true) {
    stop_if_cancelled();
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(in.data());
      stream.avail_in = static_cast<uInt>(bytes(offset, in));
      offset += stream.avail_in;
      if (stream.avail_in == 0) break;
    }
    // Tape archivers pad a file with zeros after its last member.
    if (!within_member && *stream.next_in == 0) {
      ++stream.next_in;
      --stream.avail_in;
      continue;
    }
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = kPartBytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) refuse_broken(stream, offset - stream.avail_in);
    total += kPartBytes - stream.avail_out;
    if (total > max_bytes) {
      throw Error(ErrorCode::too_large, fmt::format("decompressed, the input is larger than {} bytes; {}",
                                                    max_bytes, remedy(Remedy::allow_larger_input)));
    }
    sink({out.data(), kPartBytes - stream.avail_out});
    within_member = status == Z_OK;
    if (!within_member) inflateReset(&stream);
  }
  if (within_member) {
    refuse("the gzip data is truncated; give the whole file, and " + remedy(Remedy::send_bytes_unchanged));
  }
}

}  // namespace nearjoin::formats
