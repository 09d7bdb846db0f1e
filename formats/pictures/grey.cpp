#include "formats/pictures/grey.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace nearjoin::formats {
namespace {

// How far a plain line may stray from its shade. Compression leaves ripples beside an edge.
constexpr float kMostMeanRipple = 4;
constexpr float kEvenRipple = 0.5;
constexpr float kMostRipple = 32;

constexpr std::size_t kEdgeRows = 2;
constexpr std::size_t kLeastSideInside = 32;

// How many rows at the top, or at the bottom, have the plain shade of the outermost. The next counts too,
// since shrinking has blended it with them.
std::size_t plain_rows(const Grey& grey, bool from_top) {
  const auto row = [&](std::size_t depth) {
    return std::span(grey.cells)
        .subspan((from_top ? depth : grey.height - 1 - depth) * grey.width, grey.width);
  };
  const auto width = static_cast<float>(grey.width);
  const float shade = std::reduce(row(0).begin(), row(0).end()) / width;
  const auto is_plain = [&](std::size_t depth, float most_mean_ripple) {
    float sum = 0;
    for (const float cell : row(depth)) {
      if (std::abs(cell - shade) > kMostRipple) return false;
      sum += std::abs(cell - shade);
    }
    return sum <= most_mean_ripple * width;
  };
  const auto count = [&](float most_mean_ripple) {
    std::size_t rows = 0;
    while (rows < grey.height && is_plain(rows, most_mean_ripple)) ++rows;
    return rows;
  };
  std::size_t depth = count(kMostMeanRipple);
  // A border ends at an edge, whereas a clear sky fades away. Of that, only what is quite even counts.
  if (count(2 * kMostMeanRipple) > depth + kEdgeRows) depth = count(kEvenRipple);
  return depth == 0 ? 0 : depth + 1;
}

}  // namespace

Grey transposed(const Grey& grey) {
  Grey result(grey.height, grey.width);
  for (std::size_t y = 0; y < grey.height; ++y) {
    for (std::size_t x = 0; x < grey.width; ++x) result.at(x, y) = grey.at(y, x);
  }
  return result;
}

Grey mirrored(Grey grey) {
  for (std::size_t y = 0; y < grey.height; ++y) std::ranges::reverse(std::span(&grey.at(y, 0), grey.width));
  return grey;
}

Grey operator*(const Grey& left, const Grey& right) {
  Grey product(right.width, left.height);
  for (std::size_t y = 0; y < left.height; ++y) {
    for (std::size_t k = 0; k < left.width; ++k) {
      const float weight = left.at(y, k);
      if (weight == 0) continue;
      for (std::size_t x = 0; x < right.width; ++x) product.at(y, x) += weight * right.at(k, x);
    }
  }
  return product;
}

std::optional<Grey> inside_border(const Grey& grey) {
  const Grey columns = transposed(grey);
  const std::size_t top = plain_rows(grey, /*from_top=*/true);
  const std::size_t left = plain_rows(columns, /*from_top=*/true);
  const std::size_t lost_rows = top + plain_rows(grey, /*from_top=*/false);
  const std::size_t lost_columns = left + plain_rows(columns, /*from_top=*/false);
  if (lost_rows + lost_columns == 0 || lost_rows + kLeastSideInside > grey.height ||
      lost_columns + kLeastSideInside > grey.width) {
    return std::nullopt;
  }
  Grey inside(grey.width - lost_columns, grey.height - lost_rows);
  for (std::size_t y = 0; y < inside.height; ++y)
    std::copy_n(&grey.cells[(top + y) * grey.width + left], inside.width, &inside.at(y, 0));
  return inside;
}

}  // namespace nearjoin::formats
