#include "client/cli/folder_rows.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "client/cli/decoding_memory.h"
#include "client/cli/files.h"
#include "client/cli/hash_cache.h"
#include "client/cli/ranking.h"
#include "engine/answers.h"
#include "formats/bytes/charsets.h"
#include "formats/bytes/window.h"
#include "index/model/values.h"

namespace nearjoin::cli {
namespace {

constexpr std::size_t kFirstBytes = 4096;
constexpr std::uint64_t kMostPictureBytes = std::uint64_t{1} << 30;

[[noreturn]] void reject(const std::string& reason) { throw Error(ErrorCode::bad_value, reason); }

std::string start_of(const std::string& path) { return Descriptor(path, O_RDONLY).read(0, kFirstBytes); }

formats::ReadAt reader_of(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::span<char> out) {
    return offset < bytes.size() ? bytes.copy(out.data(), out.size(), offset) : 0;
  };
}

std::string ending_of(const std::string& path) {
  return ascii_lower(std::filesystem::path(path).extension().native());
}

// These start as a TIFF does, but what can be decoded is a small preview, which would lose to any JPEG.
bool is_named_as_raw(const std::string& path) {
  constexpr std::array kEndings{".3fr", ".arw", ".cr2", ".dcr", ".dng", ".erf", ".fff",
                                ".gpr", ".iiq", ".kdc", ".mef", ".mos", ".nef", ".nrw",
                                ".orf", ".pef", ".raw", ".rw2", ".sr2", ".srf", ".srw"};
  return std::ranges::count(kEndings, ending_of(path)) > 0;
}

bool is_named_as_a_picture(const std::string& path) {
  constexpr std::array kEndings{".jpg", ".jpeg", ".png", ".webp", ".gif", ".tif", ".tiff", ".heic", ".avif"};
  return std::ranges::count(kEndings, ending_of(path)) > 0;
}

// Runs the reading of one file. A failure that is the file's own marks it as broken, and is said.
void try_to_read(FileRow& file, Terminal& terminal, const std::function<void()>& read) {
  std::string reason;
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_value && error.code() != ErrorCode::too_large) throw;
    reason = error.rows().empty() ? error.what() : worded(error.rows().front().message);
  } catch (const std::system_error& failure) {
    reason = failure.code().message();
  }
  file.is_broken = true;
  terminal.warn(fmt::format("{} cannot be read, and is left as it is: {}", id_of(file.path), reason));
}

formats::Picture picture_in(const File& file, formats::PictureHash kind) {
  if (is_named_as_raw(file.path) || !formats::looks_like_a_picture(start_of(file.path))) {
    if (file.path == file.root || is_named_as_a_picture(file.path))
      reject("it is not a picture of a known format");
    return {};
  }
  if (file.stamp.size > kMostPictureBytes) reject("it is over 1 GiB");
  DecodingShare share;  // NOLINT(misc-const-correctness): claims change it.
  claim_memory(file.stamp.size);
  return formats::read_picture(bytes_of(file), kind);
}

// Its fields have the names that the options give, which are meant for a file beside the folder.
std::string row_for(const File& file, std::string_view value, const formats::InputOptions& given) {
  std::string row = "{";
  append_json_string(row, given.id_field.value_or("id"));
  append_json_string(row += ':', id_of(file.path));
  append_json_string(row += ',', given.value_field.value_or("value"));
  append_json_string(row += ':', value);
  return row + "}\n";
}

std::vector<FileRow> read_texts(const std::vector<File>& files, const index::Settings& settings,
                                const formats::InputOptions& given, Terminal& terminal,
                                const formats::ByteSink& write) {
  const formats::InputOptions as_rows{
      .format = formats::Format::ndjson, .id_field = given.id_field, .value_field = given.value_field};
  terminal.stage("reading");
  std::vector<FileRow> texts;
  for (std::size_t done = 0; done < files.size(); ++done) {
    FileRow file{files[done]};
    std::string row;
    try_to_read(file, terminal, [&] {
      const auto text = text_of(file, given.charset);
      if (!text) return;
      row = row_for(file, *text, given);
      // One text that the metric refuses must not fail the whole folder.
      index::check_input(reader_of(row), settings, as_rows);
    });
    if (!file.is_broken) write(row);
    if (file.is_broken || !row.empty()) texts.push_back(std::move(file));
    terminal.progress(static_cast<double>(done + 1) / static_cast<double>(files.size()));
  }
  return texts;
}

}  // namespace

std::optional<formats::PictureHash> picture_hash_named(std::string_view metric) {
  if (metric == "pdq") return formats::PictureHash::pdq;
  if (metric == "phash") return formats::PictureHash::phash;
  return std::nullopt;
}

bool is_picture(const std::string& path) try {
  return std::filesystem::is_regular_file(path) && formats::looks_like_a_picture(start_of(path));
} catch (const std::system_error&) {
  return false;
}

std::vector<FileRow> hash_pictures(const std::vector<File>& files, formats::PictureHash kind,
                                   Terminal& terminal) {
  terminal.stage("hashing");
  std::map<std::string_view, HashCache> caches;
  for (auto first = files.begin(); first != files.end();) {
    const auto end =
        std::find_if(first, files.end(), [&](const File& file) { return file.root != first->root; });
    caches.try_emplace(first->root, std::string(first->root), kind).first->second.prune({first, end});
    first = end;
  }
  std::vector<FileRow> rows(files.size());
  std::atomic<std::size_t> done = 0;
  parallel_for(files.size(), [&](std::size_t i) {
    FileRow& row = rows[i] = {files[i]};
    try_to_read(row, terminal, [&] {
      const HashCache& cache = caches.at(row.root);
      const auto known = cache.find(row);
      row.picture = known ? *known : picture_in(row, kind);
      if (!known) cache.add(row, row.picture);
    });
    terminal.progress(static_cast<double>(++done) / static_cast<double>(files.size()));
  });
  std::erase_if(rows, [](const FileRow& row) { return row.picture.hash.empty() && !row.is_broken; });
  return rows;
}

std::string bytes_of(const File& file) {
  const Descriptor opened(file.path, O_RDONLY);
  std::string bytes = opened.read(0, file.stamp.size);
  if (Stamp::of(opened.status()) != file.stamp) reject("it changed while the folder was being read");
  return bytes;
}

std::optional<std::string> text_of(const File& file, const std::string& charset) {
  const std::string start = start_of(file.path);
  const bool may_be_wide = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
                           ascii_lower(charset).starts_with("utf-16");
  if (!may_be_wide && start.find('\0') != std::string::npos) return std::nullopt;
  if (file.stamp.size > formats::kMaxRowBytes) reject("it is over the 16 MiB that a row may have");
  std::string bytes = bytes_of(file);
  std::string decoded;
  if (formats::decode(reader_of(bytes), {.charset = charset},
                      [&](std::string_view part) { decoded += part; }))
    bytes = std::move(decoded);
  if (!is_utf8(bytes)) reject("it is not UTF-8; --charset names another character set");
  return std::string(without_mark(bytes));
}

FolderRows read_rows(const std::vector<File>& files, const index::Settings& settings,
                     const formats::InputOptions& given, Terminal& terminal) {
  const auto kind = picture_hash_named(settings.metric->name);
  if (!kind && (!settings.metric->reads_text() || settings.metric->takes("rule")))
    refuse("pictures need the metric pdq or phash, and a folder one of those or a metric for text");
  const engine::Scratch scratch = temporary_scratch();
  FolderRows rows{.source = {.bytes = scratch.read_at, .format = formats::Format::ndjson}};
  const auto write = [&](std::string_view row) {
    scratch.append(row);
    rows.source.size += row.size();
  };
  if (kind) {
    rows.files = hash_pictures(files, *kind, terminal);
    for (const FileRow* file : best_first(rows.files)) write(row_for(*file, file->picture.value, given));
  } else {
    // The mark overrules the charset, which is for the files and not for these rows.
    if (!given.charset.empty()) write(kByteOrderMark);
    rows.files = read_texts(files, settings, given, terminal, write);
  }
  if (rows.files.empty() && !files.empty()) {
    terminal.warn(fmt::format("found {}, but no {}", engine::counted(files.size(), "file"),
                              kind ? "picture; to compare text, give a --metric such as jaccard" : "text"));
  }
  return rows;
}

}  // namespace nearjoin::cli
