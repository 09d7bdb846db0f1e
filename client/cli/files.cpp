#include "client/cli/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "client/cpp/file_format.h"
#include "client/cpp/names.h"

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

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t count = checked(pwrite(descriptor_, bytes.data(), bytes.size(), end_), "write");
      bytes.remove_prefix(count);
      end_ += static_cast<off_t>(count);
    }
  }

 private:
  std::size_t checked(ssize_t result, std::string_view verb) const {
    if (result >= 0) return result;
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, fmt::format("cannot {} {}", verb, name_));
  }

  int descriptor_;
  std::string name_;
  off_t end_ = 0;
};

std::shared_ptr<OpenFile> temporary_file() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  std::string name = fmt::format("a temporary file in {} (TMPDIR chooses the folder)", folder.native());
  std::string path = folder / "nearjoin-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  auto file = std::make_shared<OpenFile>(descriptor, std::move(name));
  unlink(path.c_str());
  return file;
}

class Spill {
 public:
  void append(std::string_view bytes) {
    tail_ += bytes;
    if (tail_.size() < kPartBytes) return;
    if (!file_) file_ = temporary_file();
    file_->append(tail_);
    file_bytes_ += tail_.size();
    tail_.clear();
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const {
    const std::size_t count = offset < file_bytes_ ? file_->read_at(offset, out) : 0;
    if (count == out.size()) return count;
    return count +
           tail_.copy(&out[count], out.size() - count, std::min(offset + count - file_bytes_, tail_.size()));
  }

 private:
  std::shared_ptr<OpenFile> file_;
  std::uint64_t file_bytes_ = 0;
  std::string tail_;  // what follows the file's bytes
};

}  // namespace

std::optional<formats::Format> format_of(const std::string& path, const formats::InputOptions& given) {
  if (given.format) return given.format;
  static_assert(formats::kFormatNames == client::kFormatNames);
  const auto format =
      client::format_of(path, given.value_field || given.id_field || given.header || given.escape);
  return format ? std::optional(static_cast<formats::Format>(*format)) : std::nullopt;
}

engine::Source open_file(const std::string& path, const formats::InputOptions& given, Terminal& terminal) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto file = std::make_shared<OpenFile>(
      path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC), name);
  // A bar would run over what is being typed.
  if (path != "-" || isatty(STDIN_FILENO) == 0) terminal.stage("reading");
  engine::Source source{.bytes = std::bind_front(&OpenFile::read_at, file),
                        .size = file->size(),
                        .format = format_of(path, given),
                        .name = name};
  if (source.size == 0) {
    const engine::Scratch copy = temporary_scratch();
    std::string part(kPartBytes, 0);
    for (; const std::size_t count = file->read_next(part); source.size += count)
      copy.append({part.data(), count});
    source.bytes = copy.read_at;
  }
  std::array<char, 2> start{};
  source.gzip = std::string_view(start.data(), source.bytes(0, start)) == "\x1F\x8B";
  return source;
}

engine::Scratch temporary_scratch() {
  const auto spill = std::make_shared<Spill>();
  return {std::bind_front(&Spill::append, spill), std::bind_front(&Spill::read_at, spill)};
}

}  // namespace nearjoin::cli
