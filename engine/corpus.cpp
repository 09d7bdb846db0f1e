#include "engine/corpus.h"

#include <fmt/format.h>

#include <map>
#include <random>

#include "base/text.h"
#include "formats/batch_sizes.h"
#include "formats/bytes/charsets.h"
#include "formats/layouts.h"

namespace nearjoin::engine {
namespace {

constexpr std::size_t kListedErrors = 100;

// Ids are UTF-8, which a file's name need not be.
std::string as_text(const std::string& name) {
  if (is_utf8(name)) return name;
  std::string text;
  for (const unsigned char c : name)
    text += c < 0x80 ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  return text;
}

// Draws one even sample from the samples of several files. A file's values get the lots that the first of all
// its rows would have drawn, and the lowest lots stay.
class MergedSample {
 public:
  void add(const Values& sample, std::uint64_t rows) {
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const double place = static_cast<double>(i) + std::uniform_real_distribution()(random_);
      by_lot_.emplace(place / static_cast<double>(rows), sample[i]);
      bytes_ += sample[i].size();
    }
    shrink_to(formats::kSampleBytes);
  }

  Values take(std::uint64_t bytes) {
    shrink_to(bytes);
    Values sample;
    for (const auto& [lot, value] : by_lot_) sample.push_back(value);
    return sample;
  }

 private:
  void shrink_to(std::uint64_t bytes) {
    while (by_lot_.size() > formats::kSampleSize ||
           (!by_lot_.empty() && bytes_ - by_lot_.rbegin()->second.size() >= bytes))
      bytes_ -= by_lot_.extract(std::prev(by_lot_.end())).mapped().size();
  }

  std::minstd_rand random_;
  std::multimap<double, std::string> by_lot_;
  std::uint64_t bytes_ = 0;
};

struct NamedRows {
  std::string name;
  formats::RowSet rows;
};

// A batch may span files, so that many small ones cost no more than one that is large.
void read_in_turn(const std::vector<NamedRows>& files, std::size_t batch_rows,
                  const std::function<void(const formats::Rows&)>& visit) {
  const std::size_t most_bytes = std::min<std::size_t>(batch_rows, 1 << 17) * formats::kBatchBytesForARow;
  formats::Rows batch;
  std::size_t bytes = 0;
  for (const NamedRows& file : files) {
    std::uint64_t count = 0;
    const auto require_same = [&](bool is_same) {
      if (!is_same) throw Error(ErrorCode::bad_value, verbatim(file.name) + ": it changed while it was read");
    };
    file.rows.read(batch_rows, [&](const formats::Rows& rows) {
      count += rows.size();
      require_same(count <= file.rows.count);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        batch.lines.push_back(rows.lines[row]);
        if (rows.ids[row].empty()) {
          batch.ids.push_back(fmt::format("{}:{}", file.name, rows.lines[row]));
        } else {
          batch.ids.push_back(rows.ids[row]);
        }
        bytes += batch.ids[batch.size() - 1].size();
        using formats::Rows;
        for (const auto column : {&Rows::values, &Rows::originals, &Rows::metas, &Rows::sources}) {
          (batch.*column).push_back((rows.*column)[row]);
          bytes += (rows.*column)[row].size();
        }
        if (batch.size() < batch_rows && bytes < most_bytes) continue;
        visit(std::exchange(batch, {}));
        bytes = 0;
      }
    });
    require_same(count == file.rows.count);
  }
  if (batch.size() > 0) visit(batch);
}

char bare_delimiter(const Text& text, const index::Settings& settings) {
  if (text.options.header != formats::kNoHeader) return 0;
  const formats::Layout layout = formats::layout_of(text.source.bytes, text.options, settings.value_format());
  return layout.header ? layout.header->delimiter : '\0';
}

struct Checked {
  index::Input input;
  char delimiter = 0;
};

// Checks a file and closes it. Each pass over its rows opens and unpacks it again.
Checked check_and_close(Call& call, const File& file, Text text, const index::Settings& settings) {
  const auto bytes = std::make_shared<formats::ReadAt>(std::move(text.source.bytes));
  text.source.bytes = [bytes](std::uint64_t offset, std::span<char> out) { return (*bytes)(offset, out); };
  index::Input input = text.check(settings);
  const char delimiter = bare_delimiter(text, settings);
  *bytes = nullptr;
  input.rows.read = [&call, file, bytes, charset = text.options.charset, read = std::move(input.rows.read)](
                        std::size_t batch_rows, const std::function<void(const formats::Rows&)>& visit) {
    const Source source = file.open();
    const Scratch decoded = call.scratch();
    *bytes = formats::decode(source.bytes, {source.gzip, charset}, decoded.append) ? decoded.read_at
                                                                                   : source.bytes;
    read(batch_rows, visit);
    *bytes = nullptr;
  };
  return {std::move(input), delimiter};
}

}  // namespace

Corpus::Corpus(Call& call, std::vector<File> files, formats::InputOptions options, std::size_t place)
    : names_files(files.size() > 1),
      call_(call),
      files_(std::move(files)),
      options_(std::move(options)),
      prefix_(place > 0 ? "other_" : "") {}

void Corpus::check(const index::Settings& settings) { check_alike({this, 1}, settings); }

void Corpus::check_alike(std::span<Corpus> corpora, const index::Settings& settings) {
  index::Settings widest = settings;
  widest.bits = 0;
  for (Corpus& corpus : corpora) widest.bits = std::max(widest.bits, corpus.check_each(settings));
  for (Corpus& corpus : corpora) {
    if (widest.bits == 0 || (corpus.narrowest_ == widest.bits && corpus.input.bits == widest.bits)) continue;
    corpus.options_.infer_bits = false;
    corpus.check_each(widest);
  }

  // What one file shows of a column is a reason to presume nothing of it in the others.
  formats::ColumnSet unusual = 0;
  for (const Corpus& corpus : corpora) unusual |= corpus.input.unusual_columns;
  for (Corpus& corpus : corpora) {
    if (unusual == 0 || (!corpus.names_files && corpus.input.unusual_columns == unusual)) continue;
    corpus.doubt(unusual);
    corpus.check_each(corpus.input.settings);
  }
}

unsigned Corpus::check_each(const index::Settings& settings) {
  if (names_files) options_.ids_from_lines = false;
  if (files_.size() == 1 && !only_) only_.emplace(call_, options_, files_[0].open(), prefix_);
  if (only_) {
    only_->options.infer_bits = options_.infer_bits;
    only_->options.doubted_columns = options_.doubted_columns;
  }
  if (!names_files) {
    input = only_->check(settings);
    parts = {{files_[0].name, input.rows.count, input.framing}};
    narrowest_ = input.bits;
    return input.rows.sample.empty() ? 0 : input.bits;
  }

  input = {{}, settings};
  parts.clear();
  narrowest_ = UINT_MAX;
  unsigned widest = 0;
  MergedSample sample;
  const auto named = std::make_shared<std::vector<NamedRows>>();
  for (const File& file : files_) {
    auto [one, delimiter] =
        only_ ? Checked{only_->check(settings)}
              : check_and_close(call_, file, {call_, options_, file.open(), prefix_}, settings);
    const std::string name = as_text(file.name);
    if (!one.rows.sample.empty()) {
      widest = std::max(widest, one.bits);
      narrowest_ = std::min(narrowest_, one.bits);
    }
    sample.add(one.rows.sample, one.rows.count);
    input.rows.count += one.rows.count;
    input.rows.bytes += one.rows.bytes + one.rows.count * name.size();
    input.failed += one.failed;
    input.unusual_columns |= one.unusual_columns;
    for (const RowError& error : one.errors) {
      if (input.errors.size() < kListedErrors)
        input.errors.push_back({error.line, verbatim(name) + ": " + error.message});
    }
    parts.push_back({name, one.rows.count, one.framing, delimiter});
    if (one.rows.count > 0) named->push_back({name, {std::move(one.rows.read), one.rows.count}});
  }
  input.bits = input.settings.bits = widest > 0 ? widest : settings.bits;
  input.rows.sample = sample.take(formats::sample_bytes(input.rows.bytes));
  input.rows.read = [named](std::size_t batch_rows, const std::function<void(const formats::Rows&)>& visit) {
    read_in_turn(*named, batch_rows, visit);
  };
  return widest;
}

}  // namespace nearjoin::engine
