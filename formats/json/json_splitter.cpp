#include "formats/json/json_splitter.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/bytes/window.h"
#include "formats/json/json_row.h"
#include "formats/json/json_text.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

using End = JsonExtent::End;

// Room after a row in which to find the end of its line.
constexpr std::size_t kLookAhead = 1024;

constexpr std::string_view kIfLines = " (if the text is not JSON, set ⟦format=lines⟧ or ⟦format=csv⟧)";

// What an array of rows and a sequence of rows have in common.
class JsonSplitter : public Splitter {
 public:
  JsonSplitter(Window window, const Layout& layout) : window_(std::move(window)), parser_(layout) {}

 protected:
  // Parses the row at the start of the window, and consumes nothing. False if the syntax is broken.
  bool parse_row(RawRow& row) { return parse_row(row, parser_); }
  bool parse_row(RawRow& row, JsonRowParser& parser) {
    row.problem.clear();
    row.source = {};
    do {
      extent_ = json_extent(window_.pending());
    } while (extent_.size + kLookAhead > window_.pending().size() && window_.read_more());
    const std::string_view text = window_.pending().substr(0, extent_.size);
    if (text.size() > kMaxRowBytes) {
      row.problem = kRowTooLong;
      return false;
    }
    const bool is_last_word = extent_.end == End::cut_short && text.find_first_of("{[\"") != 0;
    if ((extent_.end == End::closed || is_last_word) && parser.parse(text, row)) {
      row.json = text;
      row.source = text;
      return true;
    }
    row.problem =
        fmt::format("{}: {}", extent_.end == End::closed ? "not valid JSON" : "the JSON is not closed",
                    excerpt(window_.pending().substr(0, std::max<std::size_t>(text.size(), 1))));
    if (position_ == 1) row.problem += kIfLines;
    return false;
  }

  // For a fault after which the next row cannot be found.
  [[noreturn]] void refuse(std::uint64_t line, std::string_view problem) const {
    const bool may_be_lines = window_.line() <= 2 && !problem.ends_with(kIfLines);
    const std::string message = fmt::format("{}{}; the rows cannot be told apart from line {} of the text on",
                                            problem, may_be_lines ? kIfLines : "", window_.line());
    throw Error(ErrorCode::bad_value, fmt::format("row {}: {}", position_, message), {{line, message}});
  }

  Window window_;
  JsonRowParser parser_;
  JsonExtent extent_;
  std::uint64_t position_ = 0;
};

// The rows within one array, or within one object that has each under its id.
class ContainerSplitter final : public JsonSplitter {
 public:
  ContainerSplitter(Window window, const Layout& layout)
      : JsonSplitter(std::move(window), layout),
        takes_arrays_(layout.takes_arrays),
        is_keyed_(window_.pending().starts_with('{')),
        kind_(is_keyed_ ? "object" : "array"),
        closer_(is_keyed_ ? '}' : ']'),
        framing_{.content_type = "application/json", .opening = is_keyed_ ? "{" : "[", .separator = ","} {}

  bool next(RawRow& row) override {
    row.line = ++position_;
    if (position_ == 1) window_.consume(1, 0);
    std::string spaces;
    skip_spaces(&spaces);
    if (window_.pending().starts_with(closer_)) return finish(spaces);
    if (position_ == 1) {
      framing_.opening += spaces;
    } else {
      if (!window_.pending().starts_with(','))
        refuse(position_, fmt::format("a comma is missing in the JSON {}", kind_));
      window_.consume(1, 0);
      skip_spaces(position_ == 2 ? &framing_.separator : nullptr);
      if (window_.pending().starts_with(closer_))
        refuse(position_, fmt::format("the JSON {} has a comma after its last row", kind_));
    }
    if (is_keyed_) read_key(row);
    if (!parse_row(row)) refuse(position_, row.problem);
    window_.consume(extent_.size, extent_.line_ends);
    if (is_keyed_) {
      if (row.id.text.empty()) row.id = {RawValue::Kind::text, key_};
      row.source = member_.append(row.source);
    }
    return true;
  }

  Framing framing() const override { return framing_; }

 private:
  void skip_spaces(std::string* kept) {
    if (!window_.skip_spaces(kept)) refuse(position_, fmt::format("the JSON {} is not closed", kind_));
  }

  // Consumes a member's name and colon.
  void read_key(RawRow& row) {
    const bool is_string =
        window_.pending().starts_with('"') && parse_row(row, key_parser_) && row.problem.empty();
    if (!is_string) refuse(position_, "a name in the JSON object is not a valid string");
    key_ = row.value.text;
    member_ = row.source;
    window_.consume(extent_.size, 0);
    skip_spaces(&member_);
    if (!window_.pending().starts_with(':')) refuse(position_, "a colon is missing in the JSON object");
    member_ += ':';
    window_.consume(1, 0);
    skip_spaces(&member_);
  }

  bool finish(const std::string& spaces) {
    window_.consume(1, 0);
    framing_.closing = spaces + closer_;
    if (window_.skip_spaces(&framing_.closing)) {
      const bool may_be_sets = takes_arrays_ && window_.pending().starts_with('[');
      refuse(position_,
             fmt::format("more text follows the JSON {}{}{}", kind_,
                         may_be_sets ? R"(; if each array is a set, write it as {"value": [...]})" : "",
                         kIfLines));
    }
    parser_.require_fields();
    return false;
  }

  bool takes_arrays_;
  bool is_keyed_;
  std::string_view kind_;
  char closer_;
  Framing framing_;
  Layout plain_layout_;
  JsonRowParser key_parser_{plain_layout_};
  std::string key_;
  std::string member_;  // the source of a keyed row
};

// Rows one after another, with or without line ends between them.
class SequenceSplitter final : public JsonSplitter {
 public:
  SequenceSplitter(Window window, const Layout& layout)
      : JsonSplitter(std::move(window), layout),
        row_a_line_(layout.row_a_line),
        objects_only_(window_.pending().starts_with('{')) {}

  bool next(RawRow& row) override {
    if (!skip_to_row()) {
      if (any_taken_) require_fields();
      return false;
    }
    ++position_;
    row.line = row_a_line_ ? window_.line() : position_;
    if (parse_row(row) && take_row(row)) return true;
    if (position_ == 1) broken_start_ = {row.line, row.problem};
    drop_line(row);
    return true;
  }

  bool misnumbered() const override { return row_a_line_ && irregular_; }

  Framing framing() const override {
    return {.content_type = row_a_line_ ? "application/x-ndjson" : "application/json"};
  }

 private:
  // After a broken start, what seem to be rows may be anything, so that is the likelier cause.
  void require_fields() const try { parser_.require_fields(); } catch (const Error&) {
    if (broken_start_) refuse_line(broken_start_->line, broken_start_->message);
    throw;
  }

  // False at the end of the text. Files that were put end to end may each have a byte-order mark.
  bool skip_to_row() {
    while (window_.skip_spaces()) {
      if (window_.pending().size() < kByteOrderMark.size()) window_.read_more();
      if (!window_.pending().starts_with(kByteOrderMark)) return true;
      window_.consume(kByteOrderMark.size(), 0);
    }
    return false;
  }

  // Consumes the row with the end of its line. False if what follows it on the line is no row.
  bool take_row(RawRow& row) {
    const std::string_view text = window_.pending();
    std::size_t end = extent_.size;
    while (end < text.size() && is_space(text[end]) && !is_line_end(text[end])) ++end;
    const bool ends_line = end < text.size() && is_line_end(text[end]);
    if (ends_line) {
      end += text.substr(end).starts_with("\r\n") ? 2 : 1;
    } else if (end < text.size()) {
      if (text[end] != '{') {
        row.problem = "not valid JSON: the row is followed by " + excerpt(text.substr(end, 1));
        if (position_ == 1) row.problem += kIfLines;
        return false;
      }
      irregular_ = true;
    }
    if (extent_.line_ends > 0) irregular_ = true;
    if (objects_only_ && text[0] != '{') row.problem = "the row is not a JSON object: " + excerpt(row.source);
    row.source = text.substr(0, end);
    window_.consume(end, extent_.line_ends + (ends_line ? 1 : 0));
    any_taken_ = true;
    return true;
  }

  // Gives up the line of a broken row, unless other rows may share it or the row goes on below it.
  void drop_line(RawRow& row) {
    row.source = {};
    const Window::Line line = window_.peek_line();
    if (line.text.find("}{") != std::string_view::npos || line.text.find("} {") != std::string_view::npos) {
      refuse(row.line, row.problem);
    }
    window_.consume_line(line);
    if (extent_.line_ends > 0 && window_.skip_spaces() &&
        window_.pending().substr(0, 1).find_first_of("\"}],") == 0) {
      refuse(row.line, row.problem);
    }
  }

  bool row_a_line_;
  bool objects_only_;
  std::optional<RowError> broken_start_;
  bool irregular_ = false;
  bool any_taken_ = false;  // if not, the syntax is at fault and not the fields
};

}  // namespace

std::unique_ptr<Splitter> split_json(const ReadAt& bytes, const Layout& layout) {
  Window window(bytes);
  window.skip_spaces();
  if (layout.is_keyed || window.pending().starts_with('['))
    return std::make_unique<ContainerSplitter>(std::move(window), layout);
  return std::make_unique<SequenceSplitter>(std::move(window), layout);
}

}  // namespace nearjoin::formats
