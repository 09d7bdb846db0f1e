#include "engine/kept_rows.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/bytes/charsets.h"

namespace nearjoin::engine {
namespace {

// Gives what keeps the rows of two files out of one, or nothing.
std::string_view difference(const Corpus::Part& one, const Corpus::Part& other) {
  const formats::Framing& a = one.framing;
  const formats::Framing& b = other.framing;
  if (a.charset != b.charset) return "charset";
  if (a.content_type != b.content_type || a.separator.empty() != b.separator.empty()) return "format";
  if (one.delimiter != other.delimiter) return "delimiter";
  return trimmed(without_mark(a.opening)) != trimmed(without_mark(b.opening)) ? "header" : "";
}

formats::Framing shared_framing(const std::vector<Corpus::Part>& parts) {
  const auto has_rows = [](const Corpus::Part& part) { return part.rows > 0; };
  const auto first = std::ranges::find_if(parts, has_rows);
  if (first == parts.end()) return parts.front().framing;
  for (const Corpus::Part& part : parts) {
    if (const auto cause = difference(*first, part); has_rows(part) && !cause.empty()) {
      refuse(
          fmt::format("{} and {} differ in their {}, so their rows cannot make one file; give ⟦output_dir⟧",
                      verbatim(first->name), verbatim(part.name), cause));
    }
  }
  return first->framing;
}

}  // namespace

KeptRows::KeptRows(Call& call, const std::vector<Corpus::Part>& parts)
    : call_(call), parts_(parts), are_apart_(call.options.text("output_dir").has_value()) {
  if (are_apart_) {
    begin(parts[0].framing, call.begin_kept_file(0));
    return;
  }
  formats::Framing framing = shared_framing(parts);
  call.begin_kept_rows(framing);
  begin(framing, [&call](std::string_view bytes) { call.out.append(bytes); });
}

void KeptRows::add(std::size_t part, std::string_view source) {
  if (part != part_) move_to(part);
  if (std::exchange(has_rows_, true) && !framing_.separator.empty()) write_(framing_.separator);
  write_(source);
  ends_line_ = source.ends_with('\n') || source.ends_with('\r');
}

void KeptRows::finish() {
  if (are_apart_) move_to(parts_.size() - 1);
  end();
}

void KeptRows::begin(const formats::Framing& framing, formats::ByteSink sink) {
  framing_ = framing;
  write_ = formats::encoder(framing.charset, std::move(sink));
  write_(framing.opening);
  has_rows_ = false;
}

void KeptRows::end() {
  write_(framing_.closing);
  write_({});
  write_ = nullptr;
  if (are_apart_) call_.end_kept_file();
}

void KeptRows::move_to(std::size_t part) {
  if (!are_apart_) {
    // A file's last row may lack its line end.
    if (!ends_line_ && framing_.separator.empty()) write_("\n");
    part_ = part;
  }
  while (part_ < part) {
    end();
    ++part_;
    begin(parts_[part_].framing, call_.begin_kept_file(part_));
  }
}

}  // namespace nearjoin::engine
