#include "storage/records/record_page.h"

#include "base/hashing.h"

namespace nearjoin::storage {
namespace {

// No value has this size. In the place of one, it says that the value's hash follows instead.
constexpr std::uint64_t kLeftOut = std::uint64_t{1} << 32;

// No id has this size. In the place of one, it says that the record's expiry comes first.
constexpr std::uint64_t kExpires = 0;

void encode_body(const index::Record& record, std::string& out) {
  if (leaves_out_value(record)) {
    put_number(out, kLeftOut);
    put_number(out, hash_bytes(record.value));
  } else {
    put_bytes(out, record.value);
  }
  put_bytes(out, record.original);
  out.append(record.meta);
}

}  // namespace

std::string PageWriter::write_cell(const StoredRecord& stored) {
  const index::Record& record = stored.record;
  const bool apart = is_large(record);
  put_number(out_, (stored.seq - stored.value_id) << 1 | (apart ? 1 : 0));
  if (record.expires_at != kNoExpiry) {
    put_number(out_, kExpires);
    put_number(out_, record.expires_at);
  }
  put_bytes(out_, record.id);
  std::string body;
  encode_body(record, apart ? body : out_);
  if (apart) put_number(out_, body.size());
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

DecodedRecord decode_cell(std::string_view cell, Seq seq) {
  Decoder decoder(cell);
  DecodedRecord decoded{{.seq = seq, .value_id = Seq(seq - (decoder.number() >> 1))}};
  decoded.record.id = decoder.bytes();
  if (decoded.record.id.size() == kExpires) {
    decoded.record.expires_at = decoder.number();
    decoded.record.id = decoder.bytes();
    if (decoded.record.id.empty()) throw_damaged();
  }
  if (!has_body_apart(cell)) {
    decode_body(decoder.rest(), decoded);
  } else if (!decoder.done()) {
    decoded.bytes_apart = decoder.number();
  }
  return decoded;
}

void decode_body(std::string_view body, DecodedRecord& decoded) {
  Decoder decoder(body);
  if (Decoder ahead = decoder; ahead.number() == kLeftOut) {
    decoded.hash_of_value = ahead.number();
    decoder = ahead;
  } else {
    decoded.record.value = decoder.bytes();
  }
  decoded.record.original = decoder.bytes();
  decoded.record.meta = decoder.rest();
}

}  // namespace nearjoin::storage
