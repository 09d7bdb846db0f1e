#include "client/cpp/file_format.h"

#include <array>
#include <cctype>

namespace nearjoin::client {
namespace {

constexpr std::array<std::pair<std::string_view, Format>, 6> kFormatOfExtension{{
    {".csv", Format::csv},
    {".tsv", Format::tsv},
    {".tab", Format::tsv},
    {".json", Format::json},
    {".ndjson", Format::ndjson},
    {".jsonl", Format::ndjson},
}};

}  // namespace

std::optional<Format> format_of(std::string path, bool names_a_field) {
  for (char& c : path) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const std::string_view packing : {".gz", ".zst", ".zstd", ".xz", ".bz2"}) {
    if (path.ends_with(packing)) path.resize(path.size() - packing.size());
  }
  for (const auto& [extension, format] : kFormatOfExtension) {
    if (path.ends_with(extension)) return format;
  }
  // Spreadsheets save tables under this name too.
  if (path.ends_with(".txt") && !names_a_field) return Format::lines;
  return std::nullopt;
}

}  // namespace nearjoin::client
