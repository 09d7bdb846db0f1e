#include "index/rows/text_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>

#include "index/metrics/jaccard.h"
#include "index/metrics/simhash.h"
#include "index/strings.h"
#include "index/text/basics.h"
#include "index/text/distinct_hashes.h"
#include "index/text/rewriter.h"
#include "index/text/tokenizer.h"
#include "index/text/unicode.h"

namespace nearjoin {
namespace {

using Kind = RawValue::Kind;

constexpr std::size_t kBytesOfAWord = 6;  // in prose, with its space

bool is_integer(std::string_view json) {
  return std::ranges::all_of(json, [](char c) { return is_digit(c) || c == '-'; });
}

Cut cut_of_strings(const Settings& settings) {
  return !counts_edits(settings.metric) && settings.text.unit == TokenUnit::words ? Cut::into_words
                                                                                  : Cut::none;
}

template <typename T>
std::string_view bytes_of(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

}  // namespace

// Every method that returns false has set `problem`.
class TextParser::Reader {
 public:
  Reader(const Settings& settings, bool gives_originals)
      : metric_(settings.metric),
        gives_originals_(gives_originals),
        bytes_a_token_(settings.text.unit == TokenUnit::chars ? 1 : kBytesOfAWord),
        of_strings_(settings.text, cut_of_strings(settings)),
        tokenizer_(settings.text) {
    if (cut_of_strings(settings) != Cut::none) of_elements_.emplace(settings.text, Cut::none);
  }

  Parsed parse(RawValue raw, std::string& problem) {
    if (raw.kind == Kind::absent) return {};
    if (metric_ == Metric::none) return {.original = as_sent(raw)};
    room_ = kMaxValueSize;
    token_hashes_.clear();
    hashes_.clear();
    if (raw.kind == Kind::other) {
      const bool read = for_each_element(raw.text, problem, [&](std::string_view token) {
        if (!make_comparable(token, of_elements_ ? *of_elements_ : of_strings_, problem)) return false;
        if (!token.empty()) add(token);
        return true;
      });
      return read ? Parsed{set_value(), original_} : Parsed{};
    }
    std::string_view value = raw.text;
    if (!make_comparable(value, of_strings_, problem)) return {};
    if (!counts_edits(metric_)) {
      tokenizer_.for_each_token(value, [&](std::string_view token) { add(token); });
      value = set_value();
    } else if (raw.kind == Kind::text && !value.empty() && value == raw.text) {
      return {.value = value};
    }
    return {value, as_sent(raw)};
  }

  std::size_t check(RawValue raw, std::string& problem) {
    if (raw.kind == Kind::absent || metric_ == Metric::none) return 0;
    if (!plainly_within_limits(raw)) return parse(raw, problem).value.size();
    std::size_t tokens = (raw.text.size() + bytes_a_token_ - 1) / bytes_a_token_;
    if (raw.kind == Kind::other) {
      tokens = 0;
      for_each_element(raw.text, problem, [&](std::string_view) {
        ++tokens;
        return true;
      });
    }
    if (counts_edits(metric_)) return raw.text.size();
    return metric_ == Metric::simhash ? sizeof(std::uint64_t) : tokens * sizeof(TokenHash);
  }

 private:
  std::string_view as_sent(RawValue raw) {
    if (raw.kind != Kind::text) return raw.text;
    original_.clear();
    if (gives_originals_) append_json_string(original_, raw.text);
    return original_;
  }

  bool plainly_within_limits(RawValue raw) const {
    if (raw.text.size() > kMaxValueSize / kMaxGrowth) return false;
    const bool may_hide_marks = raw.kind == Kind::other && raw.text.find("\\u") != std::string_view::npos;
    return !may_hide_marks && of_strings_.surely_accepts(raw.text);
  }

  // `json` is valid, and is left in `original_`.
  template <typename Visit>
  bool for_each_element(std::string_view json, std::string& problem, const Visit& visit) {
    if (counts_edits(metric_)) {
      problem = fmt::format("a value of {} is a string, not {}{}", name_of(metric_), excerpt(json),
                            json.starts_with('[') ? "; to compare arrays, use metric=jaccard" : "");
      return false;
    }
    if (!json.starts_with('[')) {
      problem = fmt::format("a value of {} is a string or an array, not {}", name_of(metric_), excerpt(json));
      return false;
    }
    original_.reserve(json.size() + simdjson::SIMDJSON_PADDING);
    original_ = json;
    simdjson::ondemand::document document = json_parser_.iterate(original_, original_.capacity());
    std::size_t position = 0;
    for (simdjson::ondemand::value element : document.get_array()) {
      ++position;
      std::string_view token = trimmed(element.raw_json_token());
      if (token.starts_with('"')) {
        token = element.get_string();
      } else if (!is_integer(token)) {
        problem = fmt::format(
            "an array holds strings and integers, but its element {} is {}; send it as a string", position,
            token == "["   ? "an array"
            : token == "{" ? "an object"
                           : excerpt(token));
        return false;
      }
      if (!visit(token)) return false;
    }
    return true;
  }

  // Applies `ignore` and `synonyms`. Blank text becomes empty.
  bool make_comparable(std::string_view& text, Rewriter& rewriter, std::string& problem) {
    const Rewriter::Result result = rewriter.rewrite(text);
    if (result == Rewriter::Result::too_long) return too_long(problem);
    if (result == Rewriter::Result::too_many_marks) {
      problem =
          fmt::format("the text has more than {} combining marks in a row; remove them", kMaxMarksInARow);
      return false;
    }
    if (is_blank(text)) text = {};
    const std::size_t size = count_code_points(text);
    if (size > room_) return too_long(problem);
    room_ -= size;
    return true;
  }

  static bool too_long(std::string& problem) {
    problem = fmt::format("the value has more than {} characters once normalised; cut it into several rows",
                          kMaxValueSize);
    return false;
  }

  void add(std::string_view token) {
    if (metric_ == Metric::simhash) {
      hashes_.add(XXH3_64bits(token.data(), token.size()));
    } else {
      const XXH128_hash_t hash = XXH3_128bits(token.data(), token.size());
      token_hashes_.add({hash.high64, hash.low64});
    }
  }

  std::string_view set_value() {
    if (metric_ == Metric::jaccard) return bytes_of(token_hashes_.sorted());
    const std::span<const std::uint64_t> hashes = hashes_.sorted();
    if (hashes.empty()) return {};
    code_ = simhash(hashes);
    return bytes_of(std::span(&code_, 1));
  }

  Metric metric_;
  bool gives_originals_;
  std::size_t bytes_a_token_;
  Rewriter of_strings_;
  std::optional<Rewriter>
      of_elements_;  // where strings are cut into words, which an array's elements never are
  Tokenizer tokenizer_;
  simdjson::ondemand::parser json_parser_;

  std::size_t room_ = 0;  // code points left to the value; a token takes one at least
  DistinctHashes<TokenHash> token_hashes_;
  DistinctHashes<std::uint64_t> hashes_;
  std::uint64_t code_ = 0;
  std::string original_;
};

TextParser::TextParser(const Settings& settings, bool gives_originals)
    : reader_(std::make_unique<Reader>(settings, gives_originals)) {}
TextParser::~TextParser() = default;

TextParser::Parsed TextParser::parse(RawValue raw, std::string& problem) {
  return reader_->parse(raw, problem);
}
std::size_t TextParser::check(RawValue raw, std::string& problem) { return reader_->check(raw, problem); }

}  // namespace nearjoin
