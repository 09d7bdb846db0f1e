#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// From a picture's bytes to its hash. All of it is thread-safe, and works on one core for each picture.
namespace nearjoin::formats {

// Goes up whenever the same bytes may give another Picture, so that caches can tell.
inline constexpr unsigned kPictureRulesVersion = 3;

inline constexpr std::uint64_t kMostPixels = 250'000'000;

enum class PictureHash : std::uint8_t { pdq, phash };

struct Picture {
  std::uint32_t width = 0;  // as it is shown, after EXIF rotation
  std::uint32_t height = 0;
  std::string hash;                // in hex, as Meta's PDQ and ImageHash's phash print it
  std::string value;               // for a row under the metric of that name; picture_value.h has its form
  std::uint32_t inside_width = 0;  // without the plain border, if the value has the hashes of that too
  std::uint32_t inside_height = 0;
};

// Tells JPEG, PNG, WebP, GIF, TIFF, HEIC and AVIF by their magic numbers, and loads nothing. 64 bytes do.
bool looks_like_a_picture(std::string_view first_bytes);

// These throw bad_value for a picture that is broken, cut short or past kMostPixels, and internal if libvips
// is not installed.
Picture read_picture(std::string_view bytes, PictureHash kind);
// Gives a JPEG that fits in a square of this side.
std::string thumbnail_of(std::string_view bytes, unsigned side);

}  // namespace nearjoin::formats
