#include "index/numbers/decimal.h"

#include <boost/multiprecision/cpp_int.hpp>

#include "base/coding.h"

namespace nearjoin::index {
namespace {

using Big =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

constexpr std::uint64_t kLargestTerm = 10'000'000'000'000'000'000U;

template <typename Whole>
Whole magnitude(const Whole& number) {
  return number < 0 ? -number : number;
}

std::uint64_t power_of_ten(int exponent) {
  std::uint64_t power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

Big big(Decimal number, int exponent) {
  const __int128_t digits = magnitude(number.digits);
  const Big whole =
      (Big(static_cast<std::uint64_t>(digits >> 64)) << 64) + static_cast<std::uint64_t>(digits);
  return (number.digits < 0 ? -whole : whole) *
         pow(Big(10), static_cast<unsigned>(number.exponent - exponent));
}

// Calls work(a, b, exponent) with both numbers as multiples of one power of ten, in 128 bits if they fit.
template <typename Work>
auto aligned(Decimal one, Decimal other, Work work) {
  const int exponent = std::min(one.exponent, other.exponent);
  const auto fits = [&](Decimal number) {
    return magnitude(number.digits) <= INT64_MAX && number.exponent - exponent <= 18;
  };
  if (!fits(one) || !fits(other)) return work(big(one, exponent), big(other, exponent), exponent);
  return work(one.digits * power_of_ten(one.exponent - exponent),
              other.digits * power_of_ten(other.exponent - exponent), exponent);
}

}  // namespace

Decimal reduced(Decimal number) {
  if (number.digits == 0) return {};
  for (; number.digits % 10 == 0; ++number.exponent) number.digits /= 10;
  return number;
}

// A varint holds the exponent and both signs. The digits follow in binary, lowest byte first.
void write_decimal(Decimal number, std::string& value) {
  const auto [digits, exponent] = reduced(number);
  value.clear();
  put_number(value, 4 * magnitude(exponent) + (exponent < 0 ? 2 : 0) + (digits < 0 ? 1 : 0));
  for (__int128_t rest = magnitude(digits); rest != 0; rest >>= 8) value += static_cast<char>(rest);
}

Decimal decimal_in(std::string_view value) {
  Decoder decoder(value);
  const auto head = static_cast<int>(decoder.number());
  __uint128_t bits = 0;
  for (auto byte = decoder.rest().rbegin(); byte != decoder.rest().rend(); ++byte)
    bits = bits << 8 | static_cast<unsigned char>(*byte);
  return {static_cast<__int128_t>((head & 1) != 0 ? -bits : bits), (head & 2) != 0 ? -head / 4 : head / 4};
}

Distance difference(Decimal one, Decimal other) {
  return aligned(one, other, []<typename Whole>(const Whole& a, const Whole& b, int exponent) {
    Whole gap = magnitude<Whole>(a - b);
    for (; exponent > 0 && gap <= kLargestTerm; --exponent) gap *= 10;
    for (; exponent < 0 && (gap > kLargestTerm || exponent < -kDecimalsOfADistance); ++exponent)
      gap = (gap + 9) / 10;
    return gap > kLargestTerm ? kAnyDistance
                              : Distance{static_cast<std::uint64_t>(gap), power_of_ten(-exponent)};
  });
}

Distance relative_difference(Decimal one, Decimal other) {
  if (one.digits == 0 || other.digits == 0) return {one.digits == other.digits ? 0U : 1U};
  if ((one.digits < 0) != (other.digits < 0)) return {1};
  const Distance exact = aligned(one, other, []<typename Whole>(const Whole& a, const Whole& b, int) {
    const Whole larger = std::max(magnitude(a), magnitude(b));
    if (larger > UINT64_MAX) return kAnyDistance;
    return Distance{static_cast<std::uint64_t>(magnitude<Whole>(a - b)), static_cast<std::uint64_t>(larger)};
  });
  if (exact != kAnyDistance) return exact;
  const int exponent = std::min(one.exponent, other.exponent);
  const Big a = magnitude(big(one, exponent));
  const Big b = magnitude(big(other, exponent));
  const Big& larger = std::max(a, b);
  return {static_cast<std::uint64_t>((magnitude<Big>(a - b) * kLargestTerm + larger - 1) / larger),
          kLargestTerm};
}

std::uint64_t quotient_modulo(Decimal number, Decimal unit, std::uint64_t modulus) {
  return aligned(number, unit, [&]<typename Whole>(const Whole& a, const Whole& b, int) {
    const Whole rest = (a < 0 ? a - b + 1 : a) / b % modulus;
    return static_cast<std::uint64_t>(rest < 0 ? rest + modulus : rest);
  });
}

double approximately(Decimal number) {
  auto result = static_cast<double>(number.digits);
  for (int left = magnitude(number.exponent); left > 0; left -= kDecimalsOfADistance) {
    const auto power = static_cast<double>(power_of_ten(std::min(left, kDecimalsOfADistance)));
    result = number.exponent < 0 ? result / power : result * power;
  }
  return result;
}

}  // namespace nearjoin::index
