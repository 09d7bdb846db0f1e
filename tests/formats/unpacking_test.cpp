#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/error.h"
#include "formats/bytes/archives.h"

namespace nearjoin::formats {
namespace {

using Members = std::map<std::string, std::string>;

constexpr std::array kCompressions{Compression::gzip, Compression::zstd, Compression::xz, Compression::bzip2};

ReadAt reader_of(const std::string& bytes) {
  return [&bytes](std::uint64_t offset, std::span<char> out) {
    return offset < bytes.size() ? bytes.copy(out.data(), out.size(), offset) : 0;
  };
}

std::string random_text(std::size_t size) {
  std::minstd_rand random(size);
  std::string text(size, 0);
  for (char& c : text) c = static_cast<char>('a' + random() % 26);
  return text;
}

std::string packed(std::string_view text, Compression compression) {
  std::string bytes;
  const Compressor out = compressor(compression, [&](std::string_view part) { bytes += part; });
  out.write(text);
  out.finish();
  return bytes;
}

std::string unpacked(const std::string& bytes, Compression compression) {
  std::string text;
  decompress(reader_of(bytes), bytes.size(), compression, [&](std::string_view part) { text += part; });
  return text;
}

std::string archived(const Members& members, Archive kind) {
  std::string bytes;
  ArchiveWriter writer(kind, [&](std::string_view part) { bytes += part; });
  for (const auto& [name, text] : members) writer.add(name, reader_of(text), text.size());
  writer.finish();
  return bytes;
}

Members members_of(const std::string& bytes, Archive kind) {
  Members members;
  std::string* text = nullptr;
  read_archive(
      reader_of(bytes), bytes.size(), kind, [&](const std::string& name) { text = &members[name]; },
      [&](std::string_view part) { *text += part; });
  return members;
}

TEST(Unpacking, StreamsPutEndToEndComeBackWhole) {
  for (const Compression compression : kCompressions) {
    for (const std::string& text : {std::string(), random_text(200'000), std::string(1 << 18, 'a')}) {
      const std::string bytes = packed(text, compression);
      EXPECT_EQ(compression_of(reader_of(bytes)), compression);
      EXPECT_TRUE(unpacked(bytes, compression) == text);
      EXPECT_TRUE(unpacked(bytes + bytes, compression) == text + text);
    }
  }
}

TEST(Unpacking, ACutWithinAnyStreamIsRefused) {
  for (const Compression compression : kCompressions) {
    const std::string one = packed(random_text(100), compression);
    for (std::size_t size = 1; size < 2 * one.size(); ++size) {
      if (size == one.size()) continue;
      EXPECT_THROW(unpacked((one + one).substr(0, size), compression), Error)
          << static_cast<int>(compression) << " at " << size;
    }
  }
}

TEST(Unpacking, AChangedByteIsRefused) {
  for (const Compression compression : kCompressions) {
    std::string bytes = packed(random_text(5000), compression);
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_THROW(unpacked(bytes, compression), Error);
  }
  std::string zip = archived({{"a", random_text(5000)}}, Archive::zip);
  zip[zip.size() / 2] ^= 1;
  EXPECT_THROW(members_of(zip, Archive::zip), Error);
}

TEST(Unpacking, TextThatLooksALittlePackedIsText) {
  for (const std::string& text : {std::string("BZh9 is a name\n"), std::string(256, 'a') + "mustard\n"}) {
    EXPECT_EQ(compression_of(reader_of(text)), Compression::none);
    EXPECT_EQ(archive_of(reader_of(text), text.size(), Compression::none), Archive::none);
  }
}

TEST(Unpacking, AnArchiveGivesAllItsMembersOrIsRefused) {
  const Members members{{"a.csv", random_text(600)}, {"b/ö.txt", ""}, {"c", random_text(512)}};
  for (const Archive kind : {Archive::zip, Archive::tar}) {
    const std::string bytes = archived(members, kind);
    EXPECT_EQ(archive_of(reader_of(bytes), bytes.size(), Compression::none), kind);
    EXPECT_EQ(members_of(bytes, kind), members);
    // A tar ends in two blocks of zeros, of which one will do.
    const std::size_t needed = kind == Archive::tar ? bytes.size() - 512 : bytes.size();
    for (std::size_t size = 16; size < needed; size += 16)
      EXPECT_THROW(members_of(bytes.substr(0, size), kind), Error) << size;
  }
}

TEST(Unpacking, ATarWithAHeaderWipedOutIsRefused) {
  std::string tar = archived({{"a", "x"}, {"b", "y"}}, Archive::tar);
  tar.replace(1024, 512, 512, '\0');
  EXPECT_THROW(members_of(tar, Archive::tar), Error);
}

}  // namespace
}  // namespace nearjoin::formats
