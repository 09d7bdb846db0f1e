#define XXH_INLINE_ALL

#include "formats/pictures/picture.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "formats/pictures/decoder.h"
#include "formats/pictures/hashes.h"
#include "formats/pictures/picture_value.h"

namespace nearjoin::formats {
namespace {

constexpr unsigned kSideToHash = 512;

std::string digest_of(std::string_view bytes, std::size_t digits) {
  std::string digest;
  for (std::uint64_t seed = 0; digest.size() < digits; ++seed)
    digest += fmt::format("{:016x}", XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
  return digest;
}

}  // namespace

Picture read_picture(std::string_view bytes, PictureHash kind) {
  const auto [width, height, has_more, grey] = decode_picture(bytes, kSideToHash);
  const std::vector hashes = kind == PictureHash::pdq ? pdq_of(grey) : std::vector{phash_of(grey)};
  const std::optional<Grey> inside = inside_border(grey);
  Picture picture{width, height, hashes.front()};
  if (has_more || is_flat(grey) || (inside && is_flat(*inside))) {
    picture.value = fmt::format("{}{}{}", picture.hash, kExactMark, digest_of(bytes, picture.hash.size()));
    return picture;
  }
  const auto append = [&](const std::vector<std::string>& variants) {
    for (const std::string& hash : variants)
      picture.value += picture.value.empty() ? hash : kVariantMark + hash;
  };
  append(hashes);
  if (inside && kind == PictureHash::pdq) {
    append(pdq_of(*inside));
    picture.inside_width = static_cast<std::uint32_t>(width * inside->width / grey.width);
    picture.inside_height = static_cast<std::uint32_t>(height * inside->height / grey.height);
  }
  return picture;
}

}  // namespace nearjoin::formats
