// An input is read at least twice. The first pass checks every row and draws a sample, so that a bad row is
// found before anything is stored, and the planner has values to look at. It starts again if it finds that it
// assumed too narrow a hash, or a row a line where there is none, or that some values can be read only in the
// light of the others. Each later pass hands the good rows over in batches.

#include "formats/input.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/cancellation.h"
#include "base/check.h"
#include "base/memory_claim.h"
#include "base/text.h"
#include "formats/batch_sizes.h"
#include "formats/bytes/charsets.h"
#include "formats/bytes/window.h"
#include "formats/hash/hash_doubts.h"
#include "formats/hash/hash_parser.h"
#include "formats/json/json_row.h"
#include "formats/layouts.h"
#include "formats/pictures/picture_value.h"
#include "formats/reservoir.h"
#include "formats/row/faults.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kLongRow = std::size_t{16} << 10;

// What a long row takes on its way to the disk and the answer, and what its text takes besides while it is
// normalised, cut into keys and compared.
constexpr std::size_t kBytesForAByte = 12;
constexpr std::size_t kBytesForAByteOfText = 28;

std::size_t batch_bytes(std::size_t batch_rows) {
  return std::clamp<std::size_t>(batch_rows, 1 << 11, 1 << 17) * kBatchBytesForARow;
}

// A metric of hashes has a parser if it takes pictures, whose values say more than a hash.
bool has_variants(std::string_view text) { return text.find(kVariantMark) != std::string_view::npos; }

// All that it takes to read an input, with the same result every time.
struct Reading {
  ReadAt bytes;
  InputOptions options;
  Layout layout;
  ValueFormat values;
  MakeParser make_parser;
  bool bits_known = true;             // if not, the first hash sets the width
  std::optional<std::string> habits;  // for the parser to follow
};

// One pass over an input: a splitter, and the parser of its values.
struct Pass {
  explicit Pass(const Reading& reading)
      : splitter(make_splitter(reading.bytes, reading.layout)),
        hashes(reading.bits_known ? std::optional(reading.values.bits) : std::nullopt,
               reading.options.encoding),
        are_lines(reading.layout.format == Format::lines),
        doubts(reading.options.infer_bits ? std::nullopt : std::optional(reading.values.bits),
               reading.options.encoding, are_lines),
        ids_from_lines(reading.options.ids_from_lines) {
    if (reading.make_parser)
      (reading.values.is_hash() ? pictures : texts) =
          reading.make_parser(!reading.options.one_shot || reading.options.keep_originals);
    if (texts) texts->presume_nothing_in(reading.options.doubted_columns);
    if (reading.habits) texts->follow(*reading.habits);
  }

  // Moves to the next row, good or bad. Its value is yet to be read.
  bool next() {
    if (!splitter->next(row)) return false;
    if (row.source.size() > kLongRow || row.value.text.size() > kLongRow) prepare_for_long_row();
    if (row.problem.empty()) check_id(row.id, row.problem);
    if (ids_from_lines && row.id.text.empty()) {
      row.id.text = {line_digits.begin(),
                     std::to_chars(line_digits.begin(), line_digits.end(), row.line).ptr};
    }
    return true;
  }

  void prepare_for_long_row() const {
    stop_if_cancelled();
    if (!row.problem.empty()) return;
    claim_memory(kBytesForAByte * std::max(row.source.size(), row.meta.size()) +
                 (texts ? kBytesForAByteOfText * row.value.text.size() : 0));
  }

  ParsedValue parse(const RawValue& value) {
    if (pictures && has_variants(value.text)) return pictures->parse(value, row.problem);
    return texts ? texts->parse(value, row.problem) : ParsedValue{hashes.parse(value, row.problem), {}};
  }

  // Finds the row's problem, and returns about how many bytes its value takes.
  std::size_t check() {
    if (texts) return texts->check(row.value, row.problem);
    if (pictures && has_variants(row.value.text)) return pictures->check(row.value, row.problem);
    const std::size_t bytes = hashes.parse(row.value, row.problem).size();
    if (row.problem.empty() || std::ranges::all_of(row.value.text, is_digit)) {
      doubts.see(row);
    } else if (const auto later = hash_among(row.id.text); are_lines && !later.empty()) {
      row.problem += "; or " + hash_comes_first(later);
    }
    return bytes;
  }

  std::unique_ptr<Splitter> splitter;
  HashParser hashes;
  bool are_lines;
  HashDoubts doubts;
  std::unique_ptr<ValueParser> texts;     // in place of `hashes`
  std::unique_ptr<ValueParser> pictures;  // beside them
  bool ids_from_lines;
  RawRow row;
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
    const auto [value, original] = pass.parse(row.value);
    if (!row.problem.empty()) continue;
    const std::string_view source = reading.options.keep_sources ? row.source : std::string_view();
    rows.lines.push_back(row.line);
    rows.ids.push_back(row.id.text);
    rows.values.push_back(value);
    rows.originals.push_back(original);
    rows.metas.push_back(row.meta);
    rows.sources.push_back(source);
    bytes += row.id.text.size() + value.size() + original.size() + row.meta.size() + source.size();
    if (rows.size() < batch_rows && bytes < batch_bytes(batch_rows)) continue;
    DCHECK(rows.ids.size() == rows.size() && rows.values.size() == rows.size());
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
  constexpr std::size_t kLostZeros = 2;
  std::size_t run = 0;
  for (const unsigned char c : id) {
    if ((c == ' ' || c == '\t') && run > 0 && run + kLostZeros >= digits) return true;
    run = std::isxdigit(c) != 0 ? run + 1 : 0;
  }
  return false;
}

// Whether the input's only line may be many run together. Only for hashes can that be ruled out.
bool may_be_many_lines(const Reading& reading, bool is_bad) {
  if (!reading.values.is_hash()) return true;
  const std::size_t digits =
      digits_for(reading.values.bits, reading.options.encoding.value_or(Encoding::hex));
  std::array<char, 1> next{};
  if (is_bad && reading.bytes(digits, next) > 0) return true;
  Pass pass(reading);
  return pass.next() && holds_a_hash(pass.row.id.text, pass.row.value.text.size());
}

void refuse_if_flattened(const Reading& reading, const CheckedRows& input, const Faults& faults) {
  // A header alone is suspect whatever it was sent as.
  const bool is_bare_header = reading.layout.header && input.rows.count + faults.count == 0;
  if ((!reading.options.form_encoded && !is_bare_header) || is_json(reading.layout.format)) return;
  if (input.rows.count + faults.count > 1 || !lacks_line_ends(reading.bytes)) return;
  const bool is_blank = !reading.layout.header && input.rows.count + faults.count == 0;
  if (is_blank) return;
  if (reading.layout.header || reading.options.one_shot || may_be_many_lines(reading, faults.count > 0))
    refuse_flattened(faults);
}

// False if the width that the pass assumed proves wrong.
bool settle_bits(Reading& reading, const HashParser& hashes) {
  reading.bits_known = true;
  if (hashes.bits_needed() > 0) reading.values.bits = hashes.bits_needed();
  return hashes.bits_needed() == hashes.bits();
}

Values sample_of(const Reservoir& reservoir, Pass& pass) {
  Values sample;
  for (const Reservoir::Kept& kept : reservoir.kept()) {
    stop_if_cancelled();
    pass.row.problem.clear();
    const std::string_view value = pass.parse({kept.kind, kept.text, kept.read_as}).value;
    if (!value.empty()) sample.push_back(value);
  }
  return sample;
}

// The first pass assumes a row a line, that the first hash is as wide as any, and that no value's reading
// depends on the others. If any of that proves wrong, this corrects `reading` and returns nothing.
std::optional<CheckedRows> try_check(Reading& reading) {
  CheckedRows input;
  Faults faults;
  Reservoir reservoir;
  Pass pass(reading);
  while (pass.next()) {
    if (pass.splitter->misnumbered()) {
      reading.layout.row_a_line = false;
      return std::nullopt;
    }
    const RawRow& row = pass.row;
    const std::size_t bytes = row.problem.empty() ? pass.check() : 0;
    if (!row.problem.empty()) {
      faults.add(row);
      continue;
    }
    ++input.rows.count;
    input.rows.bytes += row.id.text.size() + bytes;
    if (bytes > 0) reservoir.offer(row.value, std::max(bytes, row.value.text.size()));
  }

  refuse_if_flattened(reading, input, faults);
  if (!reading.bits_known && !settle_bits(reading, pass.hashes)) return std::nullopt;
  if (pass.texts && !reading.habits) {
    reading.habits = pass.texts->habits();
    if (reading.habits) return std::nullopt;
  }
  if (const auto doubt = pass.doubts.misreading()) refuse_line(doubt->line, doubt->message);
  if (faults.count > 0 && !reading.options.skip_errors) faults.refuse();

  input.bits = reading.values.bits;
  reservoir.shrink_to(sample_bytes(input.rows.bytes));
  input.rows.sample = sample_of(reservoir, pass);
  input.failed = faults.count;
  if (pass.texts) input.unusual_columns = pass.texts->unusual_columns();
  input.errors = std::move(faults.listed);
  input.framing = in_charset(pass.splitter->framing(), reading.bytes, reading.options.charset);
  return input;
}

}  // namespace

CheckedRows check_rows(const ReadAt& bytes, ValueFormat format, MakeParser make_parser,
                       const InputOptions& options) {
  const bool infers_bits = format.is_hash() && options.infer_bits;
  Reading reading{bytes,       options, layout_of(bytes, options, format), format, std::move(make_parser),
                  !infers_bits};
  std::optional<CheckedRows> input;
  while (!input) input = try_check(reading);
  input->rows.read = std::bind_front(read_batches, std::move(reading));
  return std::move(*input);
}

std::string read_value(std::string_view text, ValueFormat format, const MakeParser& make_parser,
                       std::optional<Encoding> encoding) {
  std::string problem;
  std::string value;
  if (format.is_hash() && !(make_parser && has_variants(text))) {
    const RawRow row{.line = 1, .value = {RawValue::Kind::text, text}};
    value = HashParser(format.bits, encoding).parse(row.value, problem);
    HashDoubts doubts(format.bits, encoding, /*are_lines=*/false);
    doubts.see(row);
    if (const auto doubt = doubts.misreading(); doubt && problem.empty()) problem = doubt->message;
  } else if (!is_utf8(text)) {
    problem = "the value is not valid UTF-8";
  } else if (format.kind == ValueKind::object) {
    ObjectReader reader(format.fields);
    RawRow row;
    reader.read(text, "{}", row);
    problem = row.problem;
    if (problem.empty()) reader.require_fields();
    if (problem.empty()) value = make_parser(/*gives_originals=*/false)->parse(row.value, problem).value;
  } else {
    std::string array;
    const bool is_array =
        format.takes_arrays() && trimmed(text).starts_with('[') && read_json_container(trimmed(text), array);
    const RawValue raw =
        is_array ? RawValue{RawValue::Kind::other, array} : RawValue{RawValue::Kind::text, text};
    value = make_parser(/*gives_originals=*/false)->parse(raw, problem).value;
  }
  if (!problem.empty()) throw Error(ErrorCode::bad_value, problem);
  return value;
}

void append_value_json(std::string& out, std::string_view value, std::string_view original,
                       ValueFormat format) {
  if (!original.empty()) {
    out += original;
  } else if (value.empty()) {
    out += "null";
  } else if (!format.is_hash()) {
    append_json_string(out, value);
  } else {
    out += '"';
    append_hex(out, value, format.bits);
    out += '"';
  }
}

}  // namespace nearjoin::formats
