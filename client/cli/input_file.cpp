#include "client/cli/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/names.h"
#include "client/cpp/file_format.h"
#include "client/cpp/names.h"
#include "engine/inspect.h"
#include "formats/bytes/charsets.h"
#include "formats/layouts.h"
#include "formats/row/splitter.h"

namespace nearjoin::cli {
namespace {

class OpenFile {
 public:
  // Takes the result of a call that opens a file.
  OpenFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
    checked(descriptor, "open");
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  // 0 unless it is a regular file that nobody has begun to read.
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

std::shared_ptr<OpenFile> copy_of(const OpenFile& file) {
  auto copy = temporary_file();
  std::string part(std::size_t{1} << 20, 0);
  while (const std::size_t count = file.read_next(part)) copy->append({part.data(), count});
  return copy;
}

formats::ReadAt with_progress(formats::ReadAt bytes, std::uint64_t size, Terminal& terminal) {
  return [bytes = std::move(bytes), size, &terminal](std::uint64_t offset, std::span<char> out) {
    const std::size_t count = bytes(offset, out);
    if (size > 0) terminal.progress(static_cast<double>(offset + count) / static_cast<double>(size));
    return count;
  };
}

}  // namespace

std::optional<formats::Format> format_of(const std::string& path, const formats::InputOptions& options) {
  if (options.format) return options.format;
  static_assert(formats::kFormatNames == client::kFormatNames);
  const auto format =
      client::format_of(path, options.value_field || options.id_field || options.header || options.escape);
  return format ? std::optional(static_cast<formats::Format>(*format)) : std::nullopt;
}

InputFile::InputFile(const std::string& path, const engine::Parameters& options, Terminal& terminal)
    : terminal_(terminal),
      name_(path == "-" ? "standard input" : path),
      format_(format_of(path, engine::input_options_from(options))),
      charset_(options.text("charset").value_or("")) {
  auto file = std::make_shared<OpenFile>(
      path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC), name_);
  // A bar would run over what is being typed.
  if (path != "-" || isatty(STDIN_FILENO) == 0) terminal.stage("reading");
  if (file->size() == 0) file = copy_of(*file);
  size_ = file->size();
  bytes_ = std::bind_front(&OpenFile::read_at, file);
}

bool InputFile::is_gzip() const {
  std::array<char, 2> start{};
  return std::string_view(start.data(), bytes_(0, start)) == "\x1F\x8B";
}

void InputFile::unpack() {
  std::shared_ptr<OpenFile> file;
  formats::OutputBuffer text([&](std::string_view part) {
    if (!file) file = temporary_file();
    file->append(part);
  });
  terminal_.stage("unpacking");
  const formats::Packing packing{.gzip = is_gzip(), .charset = charset_};
  const auto found = formats::decode(with_progress(bytes_, size_, terminal_), packing,
                                     [&](std::string_view part) { text.append(part); });
  charset_ = found.value_or("");
  if (found) {
    text.drain();
    size_ = file->size();
    bytes_ = std::bind_front(&OpenFile::read_at, file);
  }
  is_unpacked_ = true;
}

index::Input InputFile::check(engine::JoinInput reading) try {
  if (!is_unpacked_) unpack();
  reading.options.format = format_;
  reading.options.charset = charset_;
  terminal_.stage("checking");
  // The rows are read again during the work, which reports its own progress.
  const auto source = std::make_shared<formats::ReadAt>(with_progress(bytes_, size_, terminal_));
  index::Input input =
      reading.check([source](std::uint64_t offset, std::span<char> out) { return (*source)(offset, out); });
  *source = bytes_;
  return input;
} catch (const Error& error) {
  refuse(error);
}

void InputFile::inspect(formats::InputOptions options) try {
  if (!is_unpacked_) unpack();
  // A .txt file may hold a table, whose columns are yet to be named.
  if (format_ != formats::Format::lines || formats::starts_as_json(bytes_)) options.format = format_;
  terminal_.stage("inspecting");
  nearjoin::engine::inspect(with_progress(bytes_, size_, terminal_), options, terminal_.out());
} catch (const Error& error) {
  refuse(error);
}

void InputFile::refuse(const Error& cause) const {
  throw Error(ErrorCode::bad_value, fmt::format("{}: {}", name_, cause.what()), cause.rows());
}

}  // namespace nearjoin::cli
