#include "index/schemes/hamming/arrangement.h"

namespace nearjoin::hamming {
namespace {

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;

}  // namespace

Arrangement::Arrangement(unsigned bits, const std::vector<std::uint16_t>& order)
    : words_(words_for(bits)), position_of_(std::size_t{words_} * 64) {
  for (unsigned position = 0; position < bits; ++position) {
    position_of_[order.empty() ? bits - 1 - position : order[position]] = position;
  }
  if (words_ > 1) return;
  byte_images_.resize(8);
  for (unsigned byte = 0; byte < 8; ++byte) {
    auto& image = byte_images_[byte];
    for (unsigned value = 1; value < 256; ++value) {
      image[value] = image[value & (value - 1)] | kTopBit >> position_of_[byte * 8 + std::countr_zero(value)];
    }
  }
}

std::vector<std::uint64_t> Arrangement::arrange(ValueSpan values) const {
  std::vector<std::uint64_t> codes(values.size() * words_);
  std::uint64_t* code = codes.data();
  for (const std::string_view value : values) {
    for (std::size_t w = 0; w < words_; ++w) {
      std::uint64_t word = 0;
      std::memcpy(&word, value.data() + w * 8, 8);
      if (words_ == 1) {
        std::uint64_t arranged = 0;
        for (unsigned byte = 0; byte < 8; ++byte) arranged |= byte_images_[byte][word >> byte * 8 & 0xff];
        *code = arranged;
        continue;
      }
      for (; word != 0; word &= word - 1) {
        const unsigned position = position_of_[w * 64 + std::countr_zero(word)];
        code[position / 64] |= kTopBit >> position % 64;
      }
    }
    code += words_;
  }
  return codes;
}

void rotate_codes(const std::vector<std::uint64_t>& codes, unsigned words, unsigned offset,
                  std::vector<std::uint64_t>& out) {
  out.resize(codes.size());
  for (std::size_t at = 0; at < codes.size(); at += words) {
    for (unsigned w = 0; w < words; ++w) out[at + w] = word_at(&codes[at], words, offset + w * 64);
  }
}

}  // namespace nearjoin::hamming
