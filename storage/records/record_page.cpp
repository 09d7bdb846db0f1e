#include "storage/records/record_page.h"

namespace nearjoin::storage {
namespace {

void encode_body(const index::Record& record, std::string& out) {
  put_bytes(out, record.value);
  put_bytes(out, record.original);
  out.append(record.meta);
}

}  // namespace

std::string PageWriter::write_cell(const StoredRecord& stored) {
  const index::Record& record = stored.record;
  const bool apart = is_large(record);
  put_number(out_, (stored.seq - stored.value_id) << 1 | (apart ? 1 : 0));
  put_bytes(out_, record.id);
  std::string body;
  encode_body(record, apart ? body : out_);
  end_cell();
  return body;
}

void PageWriter::end_cell() {
  const auto end = static_cast<std::uint16_t>(out_.size() - start_ - kPageRecords * 2);
  std::memcpy(&out_[start_ + 2 * cells_++], &end, 2);
}

std::string_view PageWriter::finish() {
  if (out_.size() == start_ + kPageRecords * 2) out_.resize(start_);
  return std::string_view(out_).substr(start_);
}

StoredRecord decode_cell(std::string_view cell, Seq seq) {
  Decoder decoder(cell);
  StoredRecord stored{.seq = seq, .value_id = Seq(seq - (decoder.number() >> 1))};
  stored.record.id = decoder.bytes();
  if (!has_body_apart(cell)) decode_body(decoder.rest(), stored.record);
  return stored;
}

void decode_body(std::string_view body, index::Record& record) {
  Decoder decoder(body);
  record.value = decoder.bytes();
  record.original = decoder.bytes();
  record.meta = decoder.rest();
}

}  // namespace nearjoin::storage
