#include "base/text.h"
#include "formats/bytes/window.h"
#include "formats/layouts.h"
#include "formats/row/cell_screen.h"

namespace nearjoin::formats {
namespace {

std::size_t find_space(std::string_view text) {
  for (std::size_t at = 0;; ++at) {
    at = find_marked(text, at, [](auto word) { return bytes_below(word, ' ' + 1); });
    if (at == text.size() || is_space(text[at])) return at;
  }
}

class LineSplitter final : public Splitter {
 public:
  LineSplitter(const ReadAt& bytes, const Layout& layout) : window_(bytes), layout_(layout) {}

  bool next(RawRow& row) override {
    row.problem.clear();
    while (true) {
      row.line = window_.line();
      const Window::Line line = window_.peek_line();
      if (line.text.empty()) return false;
      window_.consume_line(line);
      if (line.too_long) {
        row.source = {};
        row.problem = kRowTooLong;
        return true;
      }
      const std::string_view text = line.ascii ? trimmed(line.text) : fully_trimmed(without_mark(line.text));
      if (text.empty()) continue;
      row.source = line.text;
      if (!line.ascii && !is_utf8(text)) row.problem = kNotUtf8;
      const std::size_t value_size = layout_.ids_follow_values ? find_space(text) : text.size();
      row.value = {RawValue::Kind::text, text.substr(0, value_size)};
      row.id = {RawValue::Kind::text, trimmed(text.substr(value_size))};
      if (layout_.missing && is_among(*layout_.missing, row.value.text)) row.value.text = {};
      if (layout_.screens_cells && !layout_.ids_follow_values) check_not_rounded(row.value.text, row.problem);
      return true;
    }
  }

  Framing framing() const override { return {.content_type = "text/plain; charset=utf-8"}; }

 private:
  Window window_;
  const Layout& layout_;
};

}  // namespace

std::unique_ptr<Splitter> split_lines(const ReadAt& bytes, const Layout& layout) {
  return std::make_unique<LineSplitter>(bytes, layout);
}

}  // namespace nearjoin::formats
