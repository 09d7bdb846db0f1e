#pragma once

#include <functional>
#include <optional>

#include "base/strings.h"
#include "formats/row/value_parser.h"
#include "index/text/rewriter.h"
#include "index/text/tokenizer.h"

// The parsers that metrics for text are made from. Every method that returns false has set `problem`.
namespace nearjoin::index {

// Applies `ignore` and `synonyms`. By itself, it gives that string as the value.
class StringParser : public formats::ValueParser {
 public:
  StringParser(const TextRules& rules, bool gives_originals, Cut cut = Cut::none)
      : rewriter_(rules, cut), gives_originals_(gives_originals) {}

  formats::ParsedValue parse(formats::RawValue raw, std::string& problem) override;
  std::size_t check(formats::RawValue raw, std::string& problem) override;

 protected:
  // Whether parsing is sure to stay within the limits, so that checking need not parse.
  bool is_plainly_within_limits(formats::RawValue raw) const;
  // Blank text becomes empty. `room` is how many code points the value has left.
  static bool make_comparable(std::string_view& text, Rewriter& rewriter, std::size_t& room,
                              std::string& problem);
  std::string_view as_sent(formats::RawValue raw);

  Rewriter rewriter_;

 private:
  bool gives_originals_;
  std::string original_;
};

// Reads JSON arrays of strings and integers.
class ArrayReader {
 public:
  ArrayReader();
  ~ArrayReader();

  // Visits each element as text, until the visitor returns false. The JSON must be valid.
  bool for_each_element(std::string_view json, std::string& problem,
                        const std::function<bool(std::string_view)>& visit);

 private:
  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

// Also applies `tokens`, or takes an array's elements for tokens, and has `Tokens` make a value of them.
// That has clear(), add(token), value(), and the static bytes_for(count) to size a value.
template <typename Tokens>
class TokenParser final : public StringParser {
 public:
  TokenParser(const TextRules& rules, bool gives_originals)
      : StringParser(rules, gives_originals, rules.unit == TokenUnit::words ? Cut::into_words : Cut::none),
        tokenizer_(rules),
        bytes_a_token_(rules.unit == TokenUnit::chars ? 1 : kBytesOfAWord) {
    if (rules.unit == TokenUnit::words) of_elements_.emplace(rules, Cut::none);
  }

  formats::ParsedValue parse(formats::RawValue raw, std::string& problem) override {
    if (raw.kind == formats::RawValue::Kind::absent) return {};
    tokens_.clear();
    std::size_t room = kMaxValueSize;
    if (raw.kind == formats::RawValue::Kind::other) {
      const bool was_read = arrays_.for_each_element(raw.text, problem, [&](std::string_view token) {
        if (!make_comparable(token, of_elements_ ? *of_elements_ : rewriter_, room, problem)) return false;
        if (!token.empty()) tokens_.add(token);
        return true;
      });
      if (!was_read) return {};
    } else {
      std::string_view text = raw.text;
      if (!make_comparable(text, rewriter_, room, problem)) return {};
      tokenizer_.for_each_token(text, [&](std::string_view token) { tokens_.add(token); });
    }
    return {tokens_.value(), as_sent(raw)};
  }

  std::size_t check(formats::RawValue raw, std::string& problem) override {
    if (raw.kind == formats::RawValue::Kind::absent) return 0;
    if (!is_plainly_within_limits(raw)) return parse(raw, problem).value.size();
    if (raw.kind != formats::RawValue::Kind::other)
      return Tokens::bytes_for((raw.text.size() + bytes_a_token_ - 1) / bytes_a_token_);
    std::size_t count = 0;
    arrays_.for_each_element(raw.text, problem, [&](std::string_view) { return ++count > 0; });
    return Tokens::bytes_for(count);
  }

 private:
  static constexpr std::size_t kBytesOfAWord = 6;  // in prose, with its space

  Tokenizer tokenizer_;
  std::size_t bytes_a_token_;
  std::optional<Rewriter> of_elements_;  // which are never cut into words, as a text may be
  ArrayReader arrays_;
  Tokens tokens_;
};

}  // namespace nearjoin::index
