#include "client/cli/ranking.h"

#include <algorithm>
#include <bitset>

#include "base/parallel.h"
#include "engine/options.h"
#include "formats/pictures/picture_value.h"

namespace nearjoin::cli {
namespace {

using formats::kOrientations;
using Hash = std::bitset<256>;

constexpr std::size_t kMostBitsApart = 31;
constexpr std::size_t kBitsOfNoise = 4;
constexpr double kSlack = 1.05;  // A border is measured on a small copy.

// A whole picture, or what lies inside its border.
struct Area {
  double shape = 0;  // the longer side over the shorter
  std::uint64_t pixels = 0;
  Hash upright;
  const formats::Picture* picture = nullptr;
};

Hash hash_from(std::string_view hex) {
  Hash hash;
  for (const char digit : hex) hash = hash << 4 | Hash(digit <= '9' ? digit - '0' : digit - 'a' + 10);
  return hash;
}

std::vector<Hash> hashes_of(const formats::Picture& picture) {
  std::vector<Hash> hashes;
  for (const std::string_view hex : engine::split(picture.value, formats::kVariantMark))
    hashes.push_back(hash_from(hex));
  return hashes;
}

std::size_t distance(std::span<const Hash> orientations, const Hash& other) {
  std::size_t least = other.size();
  for (const Hash& hash : orientations) least = std::min(least, (hash ^ other).count());
  return least;
}

std::uint64_t pixels_of(const formats::Picture& picture) {
  return std::uint64_t{picture.width} * picture.height;
}

Area area_of(const formats::Picture& picture, std::uint64_t width, std::uint64_t height,
             const Hash& upright) {
  return {static_cast<double>(std::max(width, height)) / static_cast<double>(std::min(width, height)),
          width * height, upright, &picture};
}

Area inside_of(const formats::Picture& picture) {
  return area_of(picture, picture.inside_width, picture.inside_height, hashes_of(picture).at(kOrientations));
}

// Plain bands are often a picture's own, such as a sky, and their measure varies from copy to copy. So they
// are taken off only if a smaller picture shows the same inside, as finely, and differs as a whole.
std::uint64_t pixels_that_count(const formats::Picture& picture, std::span<const Area> by_shape) {
  if (picture.inside_width == 0) return pixels_of(picture);
  const Area inside = inside_of(picture);
  const std::vector<Hash> hashes = hashes_of(picture);
  const auto is_original = [&](const Area& other) {
    if (pixels_of(*other.picture) >= pixels_of(picture) || pixels_of(*other.picture) < inside.pixels ||
        static_cast<double>(other.pixels) * kSlack < static_cast<double>(inside.pixels))
      return false;
    const std::size_t apart = distance(std::span(hashes).last(kOrientations), other.upright);
    return apart <= kMostBitsApart && apart + kBitsOfNoise < distance(std::span(hashes).first(kOrientations),
                                                                      hash_from(other.picture->hash));
  };
  const auto first = std::ranges::lower_bound(by_shape, inside.shape / kSlack, {}, &Area::shape);
  const auto last = std::ranges::upper_bound(by_shape, inside.shape * kSlack, {}, &Area::shape);
  return std::any_of(first, last, is_original) ? inside.pixels - 1 : pixels_of(picture);
}

}  // namespace

std::vector<const FileRow*> best_first(const std::vector<FileRow>& pictures) {
  std::vector<const FileRow*> ranked;
  std::vector<Area> areas;
  for (const FileRow& file : pictures) {
    if (file.is_broken) continue;
    ranked.push_back(&file);
    const formats::Picture& picture = file.picture;
    areas.push_back(area_of(picture, picture.width, picture.height, hash_from(picture.hash)));
    if (picture.inside_width > 0) areas.push_back(inside_of(picture));
  }
  std::ranges::sort(areas, {}, &Area::shape);
  std::vector<std::uint64_t> pixels(pictures.size());
  parallel_for(pictures.size(),
               [&](std::size_t i) { pixels[i] = pixels_that_count(pictures[i].picture, areas); });
  // Between equals, the shorter path wins, since a copy's name is mostly the longer one.
  std::ranges::stable_sort(ranked, std::greater(), [&](const FileRow* file) {
    return std::tuple(pixels[file - pictures.data()], file->stamp.size, file->is_linked_to,
                      -std::ssize(file->path));
  });
  return ranked;
}

}  // namespace nearjoin::cli
