#include "index/schemes/hamming/arrangement.h"

#include <algorithm>
#include <array>

#include "base/coding.h"

namespace nearjoin::index::hamming {
namespace {

constexpr unsigned kMostTabulatedWords = 4;

void set_bit(std::uint64_t* code, unsigned position) {
  code[position / 64] |= std::uint64_t{1} << (63 - position % 64);
}

}  // namespace

Arrangement::Arrangement(unsigned bits, const std::vector<std::uint16_t>& order)
    : words_(words_for(bits)), position_of_(std::size_t{words_} * 64) {
  if (!order.empty() && (order.size() != bits || std::ranges::max(order) >= bits)) throw_damaged();
  for (unsigned position = 0; position < bits; ++position) {
    position_of_[order.empty() ? bits - 1 - position : order[position]] = position;
  }
  if (words_ > kMostTabulatedWords) return;
  const unsigned lanes = std::bit_ceil(words_);
  byte_images_.resize(std::size_t{words_} * 8 * 256 * lanes);
  for (std::size_t byte = 0; byte < std::size_t{words_} * 8; ++byte) {
    std::uint64_t* images = &byte_images_[byte * 256 * lanes];
    for (std::size_t value = 1; value < 256; ++value) {
      std::copy_n(images + (value & (value - 1)) * lanes, lanes, images + value * lanes);
      set_bit(images + value * lanes, position_of_[byte * 8 + std::countr_zero(value)]);
    }
  }
}

template <unsigned Lanes>
void Arrangement::arrange_by_bytes(ValueSpan values, std::uint64_t* codes) const {
  for (const std::string_view value : values) {
    std::array<std::uint64_t, Lanes> code{};
    for (std::size_t byte = 0; byte < (Lanes == 1 ? 8 : value.size()); ++byte) {
      const std::uint64_t* image =
          &byte_images_[(byte * 256 + static_cast<unsigned char>(value[byte])) * Lanes];
      for (unsigned lane = 0; lane < Lanes; ++lane) code[lane] |= image[lane];
    }
    codes = std::copy_n(code.begin(), Lanes == 1 ? 1 : words_, codes);
  }
}

std::vector<std::uint64_t> Arrangement::arrange(ValueSpan values) const {
  std::vector<std::uint64_t> codes(values.size() * words_);
  arrange(values, codes.data());
  return codes;
}

void Arrangement::arrange(ValueSpan values, std::uint64_t* codes) const {
  if (words_ == 1) return arrange_by_bytes<1>(values, codes);
  if (words_ == 2) return arrange_by_bytes<2>(values, codes);
  if (words_ <= kMostTabulatedWords) return arrange_by_bytes<kMostTabulatedWords>(values, codes);
  std::fill_n(codes, values.size() * words_, 0);
  for (std::size_t at = 0; at < values.size() * words_; ++at) {
    std::uint64_t word = 0;
    std::memcpy(&word, values[at / words_].data() + at % words_ * 8, 8);
    const std::uint16_t* positions = &position_of_[at % words_ * 64];
    for (; word != 0; word &= word - 1) set_bit(&codes[at - at % words_], positions[std::countr_zero(word)]);
  }
}

void rotate_codes(std::span<const std::uint64_t> codes, unsigned words, unsigned offset, unsigned kept,
                  std::vector<std::uint64_t>& out) {
  out.resize(codes.size() / words * kept);
  if (words == 1) {
    std::ranges::transform(codes, out.begin(),
                           [offset](std::uint64_t code) { return word_at(&code, 1, offset); });
    return;
  }
  auto next = out.begin();
  for (std::size_t at = 0; at < codes.size(); at += words) {
    for (unsigned w = 0; w < kept; ++w) *next++ = word_at(&codes[at], words, offset + w * 64);
  }
}

}  // namespace nearjoin::index::hamming
