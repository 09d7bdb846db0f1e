#include "formats/bytes/compression.h"

#include <zstd.h>

#include <array>

#include "base/cancellation.h"
#include "base/error.h"
#include "formats/bytes/gunzip.h"
#include "formats/bytes/libarchive.h"

namespace nearjoin::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPartBytes = 128 << 10;

void copy(const ReadAt& bytes, const ByteSink& sink) {
  std::string part(kPartBytes, 0);
  for (std::uint64_t offset = 0; const std::size_t count = bytes(offset, part); offset += count)
    sink({part.data(), count});
}

// libarchive would refuse the large windows of zstd --long.
void unzstd(const ReadAt& bytes, const ByteSink& sink) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  std::string text(kPartBytes, 0);
  std::size_t awaited = 0;  // is 0 between frames
  copy(bytes, [&](std::string_view part) {
    // The last byte of a frame is taken only once all of the frame has come out.
    for (ZSTD_inBuffer in{part.data(), part.size(), 0}; in.pos < in.size;) {
      stop_if_cancelled();
      ZSTD_outBuffer out{text.data(), text.size(), 0};
      awaited = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(awaited) != 0) refuse_damaged("zstd", ZSTD_getErrorName(awaited));
      sink({text.data(), out.pos});
    }
  });
  if (awaited != 0) refuse_damaged("zstd", "it ends within a frame");
}

void unfilter(const ReadAt& bytes, std::uint64_t size, Compression compression, const ByteSink& sink) {
  const bool is_xz = compression == Compression::xz;
  const std::string_view kind = is_xz ? "xz" : "bzip2";
  LibarchiveReader reader(bytes, size, kind);
  (is_xz ? LIBARCHIVE(read_support_filter_xz) : LIBARCHIVE(read_support_filter_bzip2))(reader.handle());
  LIBARCHIVE(read_support_format_empty)(reader.handle());
  LIBARCHIVE(read_support_format_raw)(reader.handle());
  reader.open();
  if (LIBARCHIVE(filter_count)(reader.handle()) < 2) refuse_damaged(kind, "it ends within its header");
  if (reader.next() != nullptr) reader.copy_entry(sink);
  // libarchive stops without a word where a further stream has a broken start.
  if (static_cast<std::uint64_t>(LIBARCHIVE(filter_bytes)(reader.handle(), -1)) != size)
    refuse_damaged(kind, "other bytes follow the end of a stream");
}

Compressor zstd_compressor(ByteSink sink) {
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const auto packed = std::make_shared<std::string>(kPartBytes, 0);
  const auto feed = [context, packed, sink = std::move(sink)](ZSTD_EndDirective step, std::string_view part) {
    ZSTD_inBuffer in{part.data(), part.size(), 0};
    for (std::size_t held = 1; step == ZSTD_e_end ? held > 0 : in.pos < in.size;) {
      ZSTD_outBuffer out{packed->data(), packed->size(), 0};
      held = ZSTD_compressStream2(context.get(), &out, &in, step);
      if (ZSTD_isError(held) != 0) throw Error(ErrorCode::internal, ZSTD_getErrorName(held));
      sink({packed->data(), out.pos});
    }
  };
  return {std::bind_front(feed, ZSTD_e_continue), std::bind_front(feed, ZSTD_e_end, ""sv)};
}

}  // namespace

Compression compression_of(const ReadAt& bytes) {
  std::array<char, 10> first{};
  const std::string_view start(first.data(), bytes(0, first));
  if (start.starts_with("\x1F\x8B")) return Compression::gzip;
  if (start.starts_with("\xFD\x37zXZ")) return Compression::xz;
  // pzstd begins with a frame that is to be skipped.
  const bool is_skippable = start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "*M\x18";
  if (start.starts_with("\x28\xB5\x2F\xFD") || is_skippable) return Compression::zstd;
  // Text may start with BZh too, so a block or the end of the stream must follow.
  if (start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90")))
    return Compression::bzip2;
  return Compression::none;
}

void decompress(const ReadAt& bytes, std::uint64_t size, Compression compression, const ByteSink& sink) {
  if (compression == Compression::none) return copy(bytes, sink);
  if (compression == Compression::gzip) return gunzip(bytes, UINT64_MAX, sink);
  if (compression == Compression::zstd) return unzstd(bytes, sink);
  unfilter(bytes, size, compression, sink);
}

std::string decompressed_start(const ReadAt& bytes, std::uint64_t size, Compression compression,
                               std::size_t count) {
  struct Enough {};
  std::string start;
  try {
    decompress(bytes, size, compression, [&](std::string_view part) {
      start += part.substr(0, count - start.size());
      if (start.size() == count) throw Enough{};
    });
  } catch (const Enough&) {
    return start;
  }
  return start;
}

Compressor compressor(Compression compression, ByteSink sink) {
  if (compression == Compression::none) return {std::move(sink), [] {}};
  if (compression == Compression::zstd) return zstd_compressor(std::move(sink));
  int filter = ARCHIVE_FILTER_GZIP;
  if (compression == Compression::xz) filter = ARCHIVE_FILTER_XZ;
  if (compression == Compression::bzip2) filter = ARCHIVE_FILTER_BZIP2;
  const auto writer = std::make_shared<LibarchiveWriter>(ARCHIVE_FORMAT_RAW, filter, std::move(sink));
  writer->begin_entry("rows", 0);
  return {std::bind_front(&LibarchiveWriter::write, writer),
          std::bind_front(&LibarchiveWriter::finish, writer)};
}

}  // namespace nearjoin::formats
