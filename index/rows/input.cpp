#include "index/rows/input.h"

#include <array>
#include <charconv>

#include "index/rows/faults.h"
#include "index/rows/hash_parser.h"
#include "index/rows/names.h"
#include "index/rows/reservoir.h"
#include "index/rows/splitter.h"

namespace nearjoin {
namespace {

// A caller that asks for few rows has little memory, so large rows come fewer still.
std::size_t batch_bytes(std::size_t batch_rows) {
  return std::clamp<std::size_t>(batch_rows, 1 << 11, 1 << 17) * 128;
}

// All that it takes to read an input, with the same result every time.
struct Reading {
  ReadAt bytes;
  InputOptions options;
  Layout layout;
  std::optional<unsigned> bits;
};

// One pass over an input: a splitter, and the parser of its values.
struct Pass {
  explicit Pass(const Reading& reading)
      : splitter(split(reading.bytes, reading.layout)),
        hashes(reading.bits, reading.options.encoding),
        ids_from_lines(reading.options.ids_from_lines) {}

  // Moves to the next row, good or bad.
  bool next() {
    if (!splitter->next(row)) return false;
    if (row.problem.empty()) check_id(row.id, row.problem);
    if (row.problem.empty()) value = hashes.parse(row.value, row.problem);
    if (ids_from_lines && row.id.text.empty()) {
      row.id.text = {line_digits.begin(),
                     std::to_chars(line_digits.begin(), line_digits.end(), row.line).ptr};
    }
    return true;
  }

  std::unique_ptr<Splitter> splitter;
  HashParser hashes;
  bool ids_from_lines;
  RawRow row;
  std::string_view value;
  std::array<char, 20> line_digits{};
};

void read_batches(const Reading& reading, std::size_t batch_rows,
                  const std::function<void(const Rows&)>& visit) {
  Rows rows;
  std::size_t bytes = 0;
  Pass pass(reading);
  while (pass.next()) {
    const RawRow& row = pass.row;
    if (!row.problem.empty()) continue;
    const std::string_view source = reading.options.keep_sources ? row.source : std::string_view();
    rows.lines.push_back(row.line);
    rows.ids.push_back(row.id.text);
    rows.values.push_back(pass.value);
    rows.originals.push_back({});
    rows.metas.push_back(row.meta);
    rows.sources.push_back(source);
    bytes += row.id.text.size() + pass.value.size() + row.meta.size() + source.size();
    if (rows.size() < batch_rows && bytes < batch_bytes(batch_rows)) continue;
    visit(rows);
    rows.lines.clear();
    for (Strings* column : {&rows.ids, &rows.values, &rows.originals, &rows.metas, &rows.sources})
      column->clear();
    bytes = 0;
  }
  if (rows.size() > 0) visit(rows);
}

// Whether the text holds what looks like another row's hash and the space after it.
bool holds_a_hash(std::string_view id, std::size_t digits) {
  std::size_t run = 0;
  for (const unsigned char c : id) {
    if ((c == ' ' || c == '\t') && run >= std::max<std::size_t>(digits, 8)) return true;
    run = std::isxdigit(c) != 0 ? run + 1 : 0;
  }
  return false;
}

// A single line is most likely many run together if it is bad and longer than a hash, or has hashes in its
// id.
void refuse_if_flattened(const Reading& reading, const Input& input, const Faults& faults) {
  const InputOptions& options = reading.options;
  if (!options.form_encoded || reading.layout.format != Format::lines) return;
  if (input.rows.count + faults.count != 1 || !lacks_line_ends(reading.bytes)) return;
  const std::size_t digits = digits_for(input.settings.bits, options.encoding.value_or(Encoding::hex));
  std::array<char, 1> past_a_hash{};
  Pass pass(reading);
  if (options.one_shot || (faults.count > 0 && reading.bytes(digits, past_a_hash) > 0) ||
      (pass.next() && holds_a_hash(pass.row.id.text, digits))) {
    refuse_flattened(faults);
  }
}

// The first pass assumes a row a line, and that the first hash is as wide as any. If either proves wrong,
// this corrects `reading` and returns nothing.
std::optional<Input> try_check(Reading& reading, const Settings& settings) {
  Input input{.settings = settings};
  Faults faults;
  Reservoir reservoir;
  Pass pass(reading);
  while (pass.next()) {
    if (pass.splitter->misnumbered()) {
      reading.layout.row_a_line = false;
      return std::nullopt;
    }
    if (!pass.row.problem.empty()) {
      faults.add(pass.row);
      continue;
    }
    ++input.rows.count;
    input.rows.bytes += pass.row.id.text.size() + pass.value.size();
    if (!pass.value.empty()) reservoir.offer(pass.value);
  }

  refuse_if_flattened(reading, input, faults);
  if (!reading.bits) {
    if (!reading.options.encoding && pass.hashes.looks_decimal()) {
      throw Error(ErrorCode::bad_value,
                  "the values hold only decimal digits, and some more than 16; say how they are written with "
                  "encoding=decimal, encoding=binary or encoding=hex");
    }
    reading.bits = pass.hashes.bits_needed() == 0 ? settings.bits : pass.hashes.bits_needed();
    if (pass.hashes.bits_needed() != pass.hashes.bits()) return std::nullopt;
  }
  if (faults.count > 0 && !reading.options.skip_errors) faults.refuse();

  input.settings.bits = *reading.bits;
  input.rows.sample = reservoir.values();
  input.failed = faults.count;
  input.errors = std::move(faults.listed);
  input.framing = pass.splitter->framing();
  return input;
}

}  // namespace

Input check_input(const ReadAt& bytes, const Settings& settings, const InputOptions& options) {
  Reading reading{bytes, options, layout_of(bytes, options)};
  if (!options.infer_bits) reading.bits = settings.bits;
  std::optional<Input> input;
  while (!input) input = try_check(reading, settings);
  input->rows.read = std::bind_front(read_batches, std::move(reading));
  return std::move(*input);
}

std::string parse_value(std::string_view text, const Settings& settings, std::optional<Encoding> encoding) {
  std::string problem;
  HashParser hashes(settings.bits, encoding);
  const std::string_view code = hashes.parse({RawValue::Kind::text, text}, problem);
  if (!problem.empty()) throw Error(ErrorCode::bad_value, problem);
  return std::string(code);
}

void append_value_json(std::string& out, std::string_view value, std::string_view original,
                       const Settings& settings) {
  if (!original.empty()) {
    out += original;
  } else if (value.empty()) {
    out += "null";
  } else {
    out += '"';
    append_hex(out, value, settings.bits);
    out += '"';
  }
}

Format format_named(std::string_view name) { return choice_named<Format>("format", kFormatNames, name); }

Encoding encoding_named(std::string_view name) {
  return choice_named<Encoding>("encoding", kEncodingNames, name);
}

}  // namespace nearjoin
