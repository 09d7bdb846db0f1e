#include "server/routes/upload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/memory_claim.h"
#include "base/text.h"
#include "engine/reading.h"
#include "formats/bytes/charsets.h"

namespace nearjoin::server {
namespace {

using formats::Format;

constexpr std::array<std::pair<std::string_view, Format>, 7> kFormatOfMediaType{{
    {"application/json", Format::json},
    {"application/x-ndjson", Format::ndjson},
    {"application/ndjson", Format::ndjson},
    {"application/jsonl", Format::ndjson},
    {"application/x-jsonlines", Format::ndjson},
    {"text/csv", Format::csv},
    {"text/tab-separated-values", Format::tsv},
}};

constexpr std::array<std::pair<std::string_view, Format>, 6> kFormatOfExtension{{
    {".csv", Format::csv},
    {".tsv", Format::tsv},
    {".tab", Format::tsv},
    {".json", Format::json},
    {".ndjson", Format::ndjson},
    {".jsonl", Format::ndjson},
}};

std::optional<Format> format_of_type(std::string_view content_type) {
  for (const auto& [type, format] : kFormatOfMediaType) {
    if (type == bare_value(content_type)) return format;
  }
  return std::nullopt;
}

// A file's name says the same as it does to the command.
std::optional<Format> format_of(const FormPart& part, const formats::InputOptions& given) {
  std::string name = ascii_lower(part.file_name);
  if (name.ends_with(".gz")) name.resize(name.rfind('.'));
  for (const auto& [extension, format] : kFormatOfExtension) {
    if (name.ends_with(extension)) return format;
  }
  const bool names_a_field = given.value_field || given.id_field || given.header || given.escape;
  return name.ends_with(".txt") && !names_a_field ? Format::lines : format_of_type(part.content_type);
}

bool is_gzip(std::string_view content_encoding) {
  const std::string coding = bare_value(content_encoding);
  if (coding == "gzip" || coding == "x-gzip") return true;
  if (coding.empty() || coding == "identity") return false;
  refuse(fmt::format("Content-Encoding {} is not supported; send the body as gzip or uncompressed",
                     excerpt(content_encoding)));
}

}  // namespace

Upload::Upload(const Request& request, std::span<const std::string_view> files, std::uint64_t max_bytes)
    : request_(request), files_(files), max_bytes_(max_bytes) {
  if (files.empty() || !is_form(request.header("Content-Type"))) return;
  if (is_gzip(request.header("Content-Encoding")))
    refuse("a form cannot be compressed as a whole; compress its files");
  parts_ = parts_of_form(request.body, request.header("Content-Type"));
  if (!has_part("file")) refuse("the form needs a part named file, as from curl -F file=@FILE");
  for (const FormPart& part : parts_) {
    if (find(part.name) != &part) refuse(fmt::format("the form has two parts named {}", excerpt(part.name)));
  }
}

engine::Parameters Upload::complete(const engine::Parameters& given, const engine::Options& options) const {
  engine::Parameters::Given all;
  for (const engine::Option& option : options) {
    auto text = given.text(option.name);
    if (text && has_part(option.name))
      refuse(fmt::format("'⟦{}⟧' is both in the query and in the form; give it once", option.name));
    if (text) all.emplace_back(option.name, std::move(*text));
  }
  for (const FormPart& part : parts_) {
    if (std::ranges::count(files_, part.name) > 0) continue;
    if (std::ranges::count(options, part.name, &engine::Option::name) == 0) {
      refuse(fmt::format("the form has a part named {}, but this route takes only {} and its parameters",
                         excerpt(part.name), fmt::join(files_, ", ")));
    }
    all.emplace_back(part.name, text_of(part));
  }
  return {options, std::move(all)};
}

engine::Source Upload::open(std::string_view name, const formats::InputOptions& given) const {
  if (const FormPart* part = find(name)) {
    engine::Source source = source_of(*part);
    source.format = format_of(*part, given);
    return source;
  }
  const std::string_view type = request_.header("Content-Type");
  if (is_form(type))
    refuse("the body is a multipart form; send the file itself, with curl --data-binary @FILE and not -F");
  return {.bytes = std::bind_front(&Spool::read_at, &request_.body),
          .size = request_.body.size(),
          .gzip = is_gzip(request_.header("Content-Encoding")),
          .charset = ascii_lower(parameter_in(type, "charset")),
          .format = format_of_type(type),
          .form_encoded = bare_value(type) == "application/x-www-form-urlencoded",
          .max_bytes = max_bytes_};
}

const FormPart* Upload::find(std::string_view name) const {
  const auto found = std::ranges::find(parts_, name, &FormPart::name);
  return found == parts_.end() ? nullptr : &*found;
}

engine::Source Upload::source_of(const FormPart& part) const {
  const auto read_at = [&body = request_.body, start = part.offset, size = part.size](std::uint64_t offset,
                                                                                      std::span<char> out) {
    return offset < size ? body.read_at(start + offset, out.first(std::min(out.size(), size - offset))) : 0;
  };
  std::array<char, 2> start{};
  return {.bytes = read_at,
          .size = part.size,
          .gzip = std::string_view(start.data(), read_at(0, start)) == "\x1F\x8B",
          .charset = ascii_lower(parameter_in(part.content_type, "charset")),
          .max_bytes = max_bytes_,
          .name = part.name};
}

// A rule may be saved in any way that a table may.
std::string Upload::text_of(const FormPart& part) const {
  constexpr std::size_t kMostOfAnOption = std::size_t{16} << 10;
  constexpr std::size_t kCopiesOfAText = 4;
  const bool is_rule = part.name == "rule";
  std::string text;
  const auto grow_to = [&](std::uint64_t size) {
    if (size > (is_rule ? engine::kMostRuleBytes : kMostOfAnOption))
      refuse(fmt::format("⟦{}⟧ is over {}", part.name, is_rule ? "16 MiB" : "16 KiB"));
    claim_memory(kCopiesOfAText * size);
  };
  const auto append = [&](std::string_view decoded) {
    grow_to(text.size() + decoded.size());
    text += decoded;
  };
  const engine::Source source = source_of(part);
  if (is_rule && formats::decode(source.bytes, {source.gzip, source.charset, source.max_bytes}, append))
    return text;
  grow_to(source.size);
  text.resize(source.size);
  source.bytes(0, text);
  return text;
}

}  // namespace nearjoin::server
