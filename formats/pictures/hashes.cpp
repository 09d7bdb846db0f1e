// Every step before the median is linear and treats rows and columns apart, so each is a matrix of weights.

#include "formats/pictures/hashes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace nearjoin::formats {
namespace {

using std::numbers::pi;

constexpr std::size_t kPdqSide = 64;
constexpr std::size_t kPhashSide = 32;

// Weighs the columns by `down` and the rows by `across`.
Grey filtered(const Grey& grey, const Grey& down, const Grey& across) {
  return transposed(across * transposed(down * grey));
}

// The rows of the cosine transform for `count` frequencies from the `first`.
Grey cosines(std::size_t side, std::size_t first, std::size_t count) {
  Grey weights(side, count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < side; ++j) {
      const double turns = static_cast<double>((first + i) * (2 * j + 1)) / static_cast<double>(2 * side);
      weights.at(i, j) = static_cast<float>(std::cos(pi * turns));
    }
  }
  return weights;
}

// PDQ blurs a line twice with a box of half a cell, and takes the pixel in the middle of each cell.
Grey tent_weights(std::size_t length) {
  const std::size_t box = (length + 2 * kPdqSide - 1) / (2 * kPdqSide);
  const auto spread = [&](std::size_t at, float weight, const auto& take) {
    const std::size_t begin = at - std::min(at, (box - 1) / 2);
    const std::size_t end = std::min(at + box / 2 + 1, length);
    for (std::size_t i = begin; i < end; ++i) take(i, weight / static_cast<float>(end - begin));
  };
  Grey weights(length, kPdqSide);
  for (std::size_t cell = 0; cell < kPdqSide; ++cell) {
    spread((2 * cell + 1) * length / (2 * kPdqSide), 1, [&](std::size_t at, float share) {
      spread(at, share, [&](std::size_t pixel, float weight) { weights.at(cell, pixel) += weight; });
    });
  }
  return weights;
}

Grey lanczos_weights(std::size_t length) {
  constexpr double kLobes = 3;
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
  const double scale = static_cast<double>(length) / kPhashSide;
  Grey weights(length, kPhashSide);
  for (std::size_t cell = 0; cell < kPhashSide; ++cell) {
    const double middle = (static_cast<double>(cell) + 0.5) * scale;
    float sum = 0;
    for (std::size_t pixel = 0; pixel < length; ++pixel) {
      const double x = (static_cast<double>(pixel) + 0.5 - middle) / std::max(scale, 1.0);
      if (std::abs(x) < kLobes)
        sum += weights.at(cell, pixel) = static_cast<float>(sinc(x) * sinc(x / kLobes));
    }
    for (std::size_t pixel = 0; pixel < length; ++pixel) weights.at(cell, pixel) /= sum;
  }
  return weights;
}

// The first of the numbers gives the highest bit.
std::string bits_above_median(const std::vector<float>& numbers) {
  std::vector<float> sorted = numbers;
  std::ranges::sort(sorted);
  const float median = sorted[sorted.size() / 2 - 1];
  std::string hex;
  for (std::size_t at = 0; at < numbers.size(); at += 4) {
    unsigned digit = 0;
    for (std::size_t i = at; i < at + 4; ++i) digit = 2 * digit + (numbers[i] > median ? 1 : 0);
    hex += "0123456789abcdef"[digit];
  }
  return hex;
}

}  // namespace

std::string phash_of(const Grey& grey) {
  static const Grey transform = cosines(kPhashSide, 0, 8);
  Grey small = filtered(grey, lanczos_weights(grey.height), lanczos_weights(grey.width));
  for (float& cell : small.cells) cell = std::clamp(std::round(cell), 0.0F, 255.0F);
  return bits_above_median(filtered(small, transform, transform).cells);
}

// The blur is a little off centre. Mirroring its weights, and not its result, gives just the hash that the
// mirrored picture has.
std::vector<std::string> pdq_of(const Grey& grey) {
  static const Grey transform = cosines(kPdqSide, 1, 16);
  const Grey down = tent_weights(grey.height);
  const Grey across = tent_weights(grey.width);
  std::vector<std::string> hashes;
  for (const Grey& rows : {down, mirrored(down)}) {
    for (const Grey& columns : {across, mirrored(across)}) {
      Grey frequencies = filtered(filtered(grey, rows, columns), transform, transform);
      std::ranges::reverse(frequencies.cells);
      hashes.push_back(bits_above_median(frequencies.cells));
      hashes.push_back(bits_above_median(transposed(frequencies).cells));
    }
  }
  return hashes;
}

bool is_flat(const Grey& grey) {
  constexpr int kStepsForAPoint = 90;
  constexpr int kLeastQuality = 50;
  const Grey small = filtered(grey, tent_weights(grey.height), tent_weights(grey.width));
  const auto step = [](float a, float b) { return static_cast<int>(std::abs(a - b) * 100 / 255); };
  int steps = 0;
  for (std::size_t i = 0; i < kPdqSide; ++i) {
    for (std::size_t j = 1; j < kPdqSide; ++j)
      steps += step(small.at(i, j), small.at(i, j - 1)) + step(small.at(j, i), small.at(j - 1, i));
  }
  return steps / kStepsForAPoint < kLeastQuality;
}

}  // namespace nearjoin::formats
