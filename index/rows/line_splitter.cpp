#include <algorithm>

#include "index/rows/splitter.h"
#include "index/rows/text.h"
#include "index/rows/window.h"

namespace nearjoin {
namespace {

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
      const std::string_view text = trimmed(line.text);
      if (text.empty()) continue;
      row.source = line.text;
      if (!line.ascii && !is_utf8(text)) row.problem = kNotUtf8;
      const auto value_end = layout_.ids_follow_values
                                 ? std::find_if(text.begin(), text.end(), [](char c) { return is_space(c); })
                                 : text.end();
      row.value = {RawValue::Kind::text, {text.begin(), value_end}};
      row.id = {RawValue::Kind::text, trimmed({value_end, text.end()})};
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

}  // namespace nearjoin
