#include "index/schemes/hamming/covering_code.h"

#include <bit>

#include "index/schemes/hamming/ball.h"
#include "index/tables/run.h"

namespace nearjoin::index::hamming {
namespace {

constexpr unsigned kGolayBits = 23;
constexpr unsigned kGolayCheckBits = 11;

// All these codes are cyclic; each is given by its generator polynomial, listed by degree.
constexpr std::uint32_t generator_of(unsigned check_bits) {
  switch (check_bits) {
    case 2:
      return 0b111;
    case 3:
      return 0b1011;
    case 4:
      return 0b10011;
    case 5:
      return 0b100101;
    case kGolayCheckBits:
      return 0b110001110101;
    default:
      return 1;
  }
}

}  // namespace

CoveringCode::Shape CoveringCode::shape_for(unsigned bits, unsigned query_radius) {
  if (bits >= kGolayBits && bits <= kGolayBits + 1 && query_radius >= 1) return {kGolayCheckBits, 3};
  if (bits < 3) return {};
  return {std::min<unsigned>(std::bit_width(bits + 1) - 1, 5), 1};
}

CoveringCode::CoveringCode(unsigned bits, unsigned query_radius)
    : bits_(bits),
      shape_(shape_for(bits, query_radius)),
      columns_(64),
      errors_(std::size_t{1} << shape_.check_bits) {
  // Counting from the string's last bit, column i is x^i modulo the generator, so the first columns are the
  // check bits.
  const unsigned length = shape_.check_bits == kGolayCheckBits ? kGolayBits : (1U << shape_.check_bits) - 1;
  std::uint32_t power = 1;
  for (unsigned i = 0; i < length; ++i) {
    columns_[64 - bits + i] = power;
    power <<= 1;
    if (power >> shape_.check_bits != 0) power ^= generator_of(shape_.check_bits);
  }
  for (const std::uint64_t error : flip_masks(bits, radius() + query_radius))
    errors_[syndrome_of(error)].push_back(error);
}

std::uint32_t CoveringCode::syndrome_of(std::uint64_t string) const {
  std::uint32_t syndrome = 0;
  for (; string != 0; string &= string - 1) syndrome ^= columns_[std::countr_zero(string)];
  return syndrome;
}

std::uint64_t CoveringCode::id_of(std::uint64_t anchor) const { return anchor & top_mask(id_bits()); }

std::uint64_t CoveringCode::anchor(std::uint64_t id) const {
  return id | std::uint64_t{syndrome_of(id)} << (64 - bits_);
}

}  // namespace nearjoin::index::hamming
