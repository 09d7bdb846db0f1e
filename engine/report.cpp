#include "engine/report.h"

#include <fmt/format.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <nlohmann/json.hpp>

#include "base/cancellation.h"
#include "base/memory_claim.h"
#include "engine/answers.h"
#include "engine/differences.h"
#include "formats/json/json_view.h"
#include "index/metrics/registry.h"

namespace nearjoin::engine {
namespace {

constexpr std::size_t kComparedBytes = std::size_t{256} << 10;  // of each text
constexpr std::size_t kShownBytes = 6000;                       // of a pair's texts, about
constexpr std::size_t kContextBytes = 120;                      // at each end of a long stretch

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Duplicates found by nearjoin</title>
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 78rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; }
section { display: flex; flex-wrap: wrap; gap: .5rem 1rem; padding: 1rem 0; border-top: 1px solid #8885; }
article { width: 100%; overflow-wrap: anywhere; }
article.picture { width: 12rem; }
img { display: block; width: 12rem; height: 9rem; object-fit: contain; background: #8882; margin-bottom: .4rem; }
b { padding: 0 .4rem; border-radius: .25rem; color: #fff; font-size: .8rem; }
.kept b { background: #17753a; }
.dropped b { background: #b3372b; }
small, i { opacity: .7; }
.picture small { display: block; }
.texts { display: grid; grid-template-columns: 1fr 1fr; gap: .5rem; margin-top: .25rem; max-height: 24rem; overflow: auto; }
.texts p { margin: 0; padding: .3rem .6rem; background: #8881; white-space: pre-wrap; }
del { background: #2ea04355; text-decoration: none; }
ins { background: #f8514955; text-decoration: none; }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' && c != '\r') {
      html += fmt::format("&#{};", 0x2400 + c);  // Unicode's picture of the control character
    } else {
      html += c;
    }
  }
  return html;
}

// The start of the character that lies at this byte, or the text's end.
std::size_t boundary(std::string_view text, std::size_t at) {
  if (at >= text.size()) return text.size();
  while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
  return at;
}

std::string abridged(std::string_view text) {
  if (text.size() <= 3 * kContextBytes) return escaped(text);
  return escaped(text.substr(0, boundary(text, kContextBytes))) + "<i> […] </i>" +
         escaped(text.substr(boundary(text, text.size() - kContextBytes)));
}

std::string side_by_side(std::string_view kept, std::string_view dropped) {
  constexpr std::size_t kBytesToCompare = std::size_t{12} << 20;
  if (kept == dropped)
    return fmt::format(R"(<div class="texts"><p dir="auto">{}</p><p><i>the same text</i></p></div>)",
                       abridged(kept));
  claim_memory(kBytesToCompare);
  bool is_cut = std::max(kept.size(), dropped.size()) > kComparedBytes;
  std::string left;
  std::string right;
  for (const Difference& difference : differences(kept.substr(0, boundary(kept, kComparedBytes)),
                                                  dropped.substr(0, boundary(dropped, kComparedBytes)))) {
    if (left.size() + right.size() > kShownBytes) {
      is_cut = true;
      break;
    }
    const std::string shared = abridged(difference.shared);
    left +=
        shared + (difference.only_left.empty() ? "" : "<del>" + abridged(difference.only_left) + "</del>");
    right +=
        shared + (difference.only_right.empty() ? "" : "<ins>" + abridged(difference.only_right) + "</ins>");
  }
  return fmt::format(R"(<div class="texts"><p dir="auto">{0}{2}</p><p dir="auto">{1}{2}</p></div>)", left,
                     right, is_cut ? "<i> [the rest is not shown]</i>" : "");
}

std::string base64_of(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Digit = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return std::string(Digit(bytes.begin()), Digit(bytes.end())).append((3 - bytes.size() % 3) % 3, '=');
}

// The verdict is "kept" or "dropped", and `more` is HTML.
std::string article_for(const Report::Item& item, std::string_view verdict, std::string_view more) {
  const bool is_picture = !item.thumbnail.empty();
  return fmt::format(
      R"(<article class="{0}{1}">{2}<b>{0}</b> <bdi>{3}</bdi> <small><bdi>{4}</bdi></small> {5}</article>)"
      "\n",
      verdict, is_picture ? " picture" : "",
      is_picture ? R"(<img alt="" src="data:image/jpeg;base64,)" + base64_of(item.thumbnail) + R"(">)" : "",
      escaped(item.name), abridged(item.details), more);
}

std::string terms_of(const index::Settings& settings) {
  const nlohmann::json all = index::settings_to_json(settings);
  std::string terms = fmt::format("the metric {}", settings.metric->name);
  for (const char* threshold : {"radius", "similarity"}) {
    if (all.contains(threshold)) terms += fmt::format(", with {} {}", threshold, all[threshold].dump());
  }
  return terms;
}

}  // namespace

void Report::add(const std::string& key, const Item& kept, const Item& dropped, double distance) {
  const auto [group, is_new] = group_of_.emplace(key, groups_.size());
  if (is_new) groups_.push_back({set_aside(article_for(kept, "kept", ""))});
  std::string why = settings_.has_similarity() ? fmt::format("<small>similarity {:.4g}</small>", 1 - distance)
                                               : fmt::format("<small>distance {:.6g}</small>", distance);
  if (kept.text && dropped.text) why += side_by_side(*kept.text, *dropped.text);
  groups_[group->second].push_back(set_aside(article_for(dropped, "dropped", why)));
  ++shown_;
}

Report::Piece Report::set_aside(std::string_view html) {
  scratch_.append(html);
  size_ += html.size();
  return {size_ - html.size(), html.size()};
}

void Report::write(formats::OutputBuffer& out, std::uint64_t items, std::uint64_t dropped) const {
  out.append(kHead);
  out.append(fmt::format("<h1>{} of {} would be dropped</h1>\n<p>Compared by {}. ",
                         fmt::group_digits(dropped), counted(items, noun_), escaped(terms_of(settings_))));
  if (dropped > 0)
    out.append(fmt::format("Each group starts with the {} that is kept, which the others match. ", noun_));
  if (dropped > shown_) out.append(fmt::format("Only the first {} are shown.", fmt::group_digits(shown_)));
  out.append("</p>\n");
  for (const std::vector<Piece>& group : groups_) {
    stop_if_cancelled();
    out.append("<section>\n");
    for (const Piece& piece : group) {
      char* const room = out.room(piece.size);
      out.written(room + scratch_.read_at(piece.offset, {room, piece.size}));
    }
    out.append("</section>\n");
  }
  out.append("</html>\n");
}

Report::Item item_of_record(std::string_view json) {
  const auto text_of = [&](std::string_view field) {
    std::string buffer;
    return std::string(formats::JsonView(json).find(field).value_or(formats::JsonView()).text(buffer));
  };
  Report::Item item{.name = text_of("id"), .text = text_of("value")};
  if (std::string meta = text_of("meta"); meta != "{}") item.details = std::move(meta);
  return item;
}

}  // namespace nearjoin::engine
