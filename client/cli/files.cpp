#include "client/cli/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/spill.h"
#include "base/text.h"
#include "client/cpp/file_format.h"
#include "client/cpp/names.h"
#include "engine/reading.h"
#include "formats/bytes/charsets.h"

namespace nearjoin::cli {
namespace {

constexpr std::size_t kPartBytes = std::size_t{256} << 10;

class OpenFile {
 public:
  // Takes the result of a call that opens a file.
  OpenFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
    checked(descriptor, "open");
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  // Gives 0 unless it is a regular file that nobody has begun to read.
  std::uint64_t size() const {
    struct stat status{};
    checked(fstat(descriptor_, &status), "read");
    return S_ISREG(status.st_mode) && lseek(descriptor_, 0, SEEK_CUR) == 0 ? status.st_size : 0;
  }

  std::size_t read_next(std::span<char> out) const {
    return checked(read(descriptor_, out.data(), out.size()), "read");
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const {
    std::size_t done = 0;
    for (std::size_t count = 1; count > 0 && done < out.size(); done += count)
      count = checked(pread(descriptor_, &out[done], out.size() - done, static_cast<off_t>(offset + done)),
                      "read");
    return done;
  }

 private:
  std::size_t checked(ssize_t result, std::string_view verb) const {
    if (result >= 0) return result;
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, fmt::format("cannot {} {}", verb, name_));
  }

  int descriptor_;
  std::string name_;
};

}  // namespace

std::optional<formats::Format> format_of(const std::string& path, const formats::InputOptions& given) {
  if (given.format) return given.format;
  static_assert(formats::kFormatNames == client::kFormatNames);
  const auto format =
      client::format_of(path, given.value_field || given.id_field || given.header || given.escape);
  return format ? std::optional(static_cast<formats::Format>(*format)) : std::nullopt;
}

engine::Source open_bytes(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto file = std::make_shared<OpenFile>(
      path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC), name);
  engine::Source source{
      .bytes = std::bind_front(&OpenFile::read_at, file), .size = file->size(), .name = name};
  if (source.size == 0) {
    const engine::Scratch copy = temporary_scratch();
    std::string part(kPartBytes, 0);
    for (; const std::size_t count = file->read_next(part); source.size += count)
      copy.append({part.data(), count});
    source.bytes = copy.read_at;
  }
  return source;
}

engine::Source open_file(const std::string& path, const formats::InputOptions& given, Terminal& terminal) {
  // A bar would run over what is being typed.
  if (path != "-" || isatty(STDIN_FILENO) == 0) terminal.stage("reading");
  engine::Source source = open_bytes(path);
  source.format = format_of(path, given);
  std::array<char, 2> start{};
  source.gzip = std::string_view(start.data(), source.bytes(0, start)) == "\x1F\x8B";
  return source;
}

std::string rule_in(const std::string& path) {
  if (trimmed(path).starts_with('{')) return path;
  const OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  std::string rule;
  std::string part(kPartBytes, 0);
  while (const std::size_t count = file.read_next(part)) {
    rule.append(part, 0, count);
    if (rule.size() > engine::kMostRuleBytes) refuse("⟦rule⟧ is over 16 MiB");
  }
  const auto bytes = [&](std::uint64_t offset, std::span<char> out) {
    return offset < rule.size() ? rule.copy(out.data(), out.size(), offset) : 0;
  };
  std::string text;
  return formats::decode(bytes, {}, [&](std::string_view decoded) { text += decoded; }) ? text : rule;
}

engine::Scratch temporary_scratch() {
  const auto spill = std::make_shared<SpilledBytes>(2 * kPartBytes);
  return {std::bind_front(&SpilledBytes::append, spill), std::bind_front(&SpilledBytes::read_at, spill)};
}

}  // namespace nearjoin::cli
