#include "client/cli/folder_verdicts.h"

#include <fmt/format.h>

#include <map>

#include "base/parallel.h"
#include "client/cli/decoding_memory.h"
#include "client/cli/files.h"
#include "engine/report.h"
#include "formats/json/json_view.h"

namespace nearjoin::cli {
namespace {

using Item = engine::Report::Item;

std::unordered_map<std::string, const FileRow*> by_id(const std::vector<FileRow>& files) {
  std::unordered_map<std::string, const FileRow*> found;
  for (const FileRow& file : files) found.emplace(id_of(file.path), &file);
  return found;
}

std::string size_in_words(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} bytes", bytes);
  const auto size = static_cast<double>(bytes);
  return bytes < 1'000'000 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

Item item_for(const FileRow& file, const std::string& charset) {
  constexpr unsigned kThumbnailSide = 240;
  Item item{.name = id_of(file.path), .details = size_in_words(file.stamp.size)};
  try {
    if (file.picture.hash.empty()) {
      item.text = text_of(file, charset);
    } else {
      item.details = fmt::format("{} × {}, {}", file.picture.width, file.picture.height, item.details);
      DecodingShare share;  // NOLINT(misc-const-correctness): claims change it.
      claim_memory(file.stamp.size);
      item.thumbnail = formats::thumbnail_of(bytes_of(file), kThumbnailSide);
    }
  } catch (const std::runtime_error&) {
    item.details += "; it can no longer be read as it was";
  }
  return item;
}

}  // namespace

std::vector<Verdict> verdicts_in(std::string_view dropped, const std::vector<FileRow>& files,
                                 const std::vector<FileRow>& others) {
  const auto own = by_id(files);
  const auto other = by_id(others);
  std::vector<Verdict> verdicts;
  for (const std::string_view line : engine::split(dropped, '\n')) {
    if (line.empty()) continue;
    const auto field = [&](std::string_view name) {
      std::string buffer;
      return std::string(formats::JsonView(line).find(name).value_or(formats::JsonView()).text(buffer));
    };
    const std::string partner = field("duplicate_of");
    const auto& side = field("against") == "true" ? other : own;
    verdicts.push_back({own.at(field("id")), side.empty() ? nullptr : side.at(partner), partner,
                        std::stod(field("distance"))});
  }
  return verdicts;
}

void write_kept(const std::vector<Verdict>& verdicts, const std::vector<FileRow>& files, Terminal& terminal) {
  std::vector<bool> is_dropped(files.size());
  for (const Verdict& verdict : verdicts) is_dropped[verdict.file - files.data()] = true;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!is_dropped[i]) terminal.out().append(line_of(files[i].path));
  }
}

void write_report(const std::vector<Verdict>& verdicts, std::size_t files, const index::Settings& settings,
                  const std::string& charset, Terminal& terminal) {
  terminal.stage("making the report");
  std::vector<Verdict> shown(
      verdicts.begin(),
      verdicts.begin() + std::min<std::ptrdiff_t>(std::ssize(verdicts), engine::Report::kMostDropped));
  std::ranges::stable_sort(shown, {}, &Verdict::partner_id);
  engine::Report report(settings, "file", temporary_scratch());
  const std::size_t batch_size = std::size_t{4} * thread_count();
  std::map<const FileRow*, Item> items;
  for (std::size_t first = 0; first < shown.size(); first += batch_size) {
    const auto batch = std::span(shown).subspan(first, std::min(batch_size, shown.size() - first));
    // A group may go on from the last batch.
    std::erase_if(items, [&](const auto& item) { return item.first != batch.front().partner; });
    std::vector<const FileRow*> unread;
    for (const Verdict& verdict : batch) {
      for (const FileRow* file : {verdict.partner, verdict.file}) {
        if (file != nullptr && items.try_emplace(file).second) unread.push_back(file);
      }
    }
    parallel_for(unread.size(), [&](std::size_t i) { items.at(unread[i]) = item_for(*unread[i], charset); });
    for (const Verdict& verdict : batch) {
      const Item row{.name = verdict.partner_id};
      report.add(verdict.partner_id, verdict.partner == nullptr ? row : items.at(verdict.partner),
                 items.at(verdict.file), verdict.distance);
    }
    terminal.progress(static_cast<double>(first + batch.size()) / static_cast<double>(shown.size()));
  }
  report.write(terminal.out(), files, verdicts.size());
}

}  // namespace nearjoin::cli
