#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace nearjoin::formats {

// A picture's luminance from 0 to 255, or any other matrix, row by row.
struct Grey {
  Grey(std::size_t columns, std::size_t rows) : width(columns), height(rows), cells(columns * rows) {}

  float& at(std::size_t row, std::size_t column) { return cells[row * width + column]; }
  float at(std::size_t row, std::size_t column) const { return cells[row * width + column]; }

  std::size_t width;
  std::size_t height;
  std::vector<float> cells;
};

Grey transposed(const Grey& grey);
Grey mirrored(Grey grey);

// The matrix product. It is quick where the left one is mostly zeros, as a filter's weights are.
Grey operator*(const Grey& left, const Grey& right);

// What is left without the plain bands along the edges. Gives nothing if there are none, or if little is
// left.
std::optional<Grey> inside_border(const Grey& grey);

}  // namespace nearjoin::formats
