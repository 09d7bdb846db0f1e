// All that touches libvips. The magic number picks the loader, so no other of its loaders ever sees the
// bytes.

#include "formats/pictures/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/cancellation.h"
#include "base/memory_claim.h"
#include "formats/pictures/libvips.h"
#include "formats/pictures/picture.h"

namespace nearjoin::formats {
namespace {

using namespace std::string_view_literals;

struct Kind {
  std::string_view name;
  const char* loader;
  bool streams = false;  // unless it is interlaced, it is decoded a few lines at a time
};

constexpr Kind kJpeg{"JPEG", "jpegload_buffer", true};
constexpr Kind kPng{"PNG", "pngload_buffer", true};
constexpr Kind kWebp{"WebP", "webpload_buffer"};
constexpr Kind kGif{"GIF", "gifload_buffer"};
constexpr Kind kTiff{"TIFF", "tiffload_buffer"};
constexpr Kind kHeif{"HEIC or AVIF", "heifload_buffer"};

const Kind* kind_of(std::string_view bytes) {
  const auto has = [&](std::size_t at, std::initializer_list<std::string_view> marks) {
    return at <= bytes.size() && std::ranges::any_of(marks, [&](std::string_view mark) {
             return bytes.substr(at).starts_with(mark);
           });
  };
  if (has(0, {"\xff\xd8\xff"})) return &kJpeg;
  if (has(0, {"\x89PNG\r\n\x1a\n"})) return &kPng;
  if (has(0, {"RIFF"}) && has(8, {"WEBP"})) return &kWebp;
  if (has(0, {"GIF87a", "GIF89a"})) return &kGif;
  if (has(0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return &kTiff;
  if (has(4, {"ftyp"}) && has(8, {"heic", "heix", "heim", "heis", "hevc", "mif1", "msf1", "avif", "avis"}))
    return &kHeif;
  return nullptr;
}

void start_libvips() {
  static const bool has_started = [] {
    const auto block_untrusted = LIBVIPS(vips_block_untrusted_set);
    const GLogFunc ignore = [](const char*, GLogLevelFlags, const char*, void*) {};
    LIBVIPS(g_log_set_handler)("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
    if (LIBVIPS(vips_init)("nearjoin") != 0) return false;
    block_untrusted(TRUE);
    LIBVIPS(vips_concurrency_set)(1);
    LIBVIPS(vips_cache_set_max)(0);  // or it would keep pointers to the callers' bytes
    return true;
  }();
  if (!has_started) throw Error(ErrorCode::internal, "libvips is installed, but does not start");
}

struct Unref {
  void operator()(VipsImage* image) const { LIBVIPS(g_object_unref)(image); }
};
struct Free {
  void operator()(void* memory) const { LIBVIPS(g_free)(memory); }
};

// A picture on its way through libvips, which decodes nothing until the pixels are asked for.
class Pipeline {
 public:
  // Sets all up for 8-bit RGB that fits in a square of this side.
  Pipeline(std::string_view bytes, unsigned side) : bytes_(bytes), kind_(kind_of(bytes)) {
    if (kind_ == nullptr)
      throw Error(ErrorCode::bad_value, "this is not a JPEG, PNG, WebP, GIF, TIFF, HEIC or AVIF picture");
    start_libvips();
    if (LIBVIPS(vips_type_find)("VipsOperation", kind_->loader) == 0)
      throw Error(ErrorCode::bad_value, fmt::format("the installed libvips cannot read {}", kind_->name));
    load();
    read_header();
    // A JPEG shrinks almost for free while it is decoded, and that may take it a little below the side.
    int shrink = 1;
    while (kind_ == &kJpeg && shrink < 8 && std::max(width, height) / (2 * shrink) >= side * 7 / 8)
      shrink *= 2;
    if (shrink > 1) load("shrink", shrink);
    claim_memory(bytes_to_decode(shrink));
    const int pixels = static_cast<int>(side);
    apply(LIBVIPS(vips_thumbnail_image), pixels, "height", pixels, "size", VIPS_SIZE_DOWN);
    apply(LIBVIPS(vips_colourspace), VIPS_INTERPRETATION_sRGB);
    if (image_->Bands > 3) apply(LIBVIPS(vips_flatten), "background", white());
    apply(LIBVIPS(vips_cast), VIPS_FORMAT_UCHAR);
    check(image_->Bands >= 3);
  }

  Grey grey() const {
    std::size_t size = 0;
    const std::unique_ptr<void, Free> memory(LIBVIPS(vips_image_write_to_memory)(image_.get(), &size));
    check(memory != nullptr);
    Grey grey(image_->Xsize, image_->Ysize);
    const auto* pixel = static_cast<const std::uint8_t*>(memory.get());
    for (float& cell : grey.cells) {
      cell = static_cast<float>(299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 1000;
      pixel += image_->Bands;
    }
    return grey;
  }

  std::string jpeg() const {
    void* buffer = nullptr;
    std::size_t size = 0;
    check(LIBVIPS(vips_jpegsave_buffer)(image_.get(), &buffer, &size, "strip", TRUE, nullptr) == 0);
    const std::unique_ptr<void, Free> memory(buffer);
    return {static_cast<const char*>(buffer), size};
  }

  std::uint32_t width = 0;
  std::uint32_t height = 0;
  bool has_more = false;

 private:
  static VipsArrayDouble* white() {
    static VipsArrayDouble* const colour = LIBVIPS(vips_array_double_newv)(1, 255.0);
    return colour;
  }

  // libvips keeps one text of errors for all threads, which may therefore tell of another picture.
  void check(bool succeeded) const {
    if (succeeded) return;
    LIBVIPS(vips_error_clear)();
    throw Error(ErrorCode::bad_value,
                fmt::format("the {} picture is broken or cut short: its {} cannot be read", kind_->name,
                            image_ ? "pixels" : "header"));
  }

  template <typename... Options>
  void load(Options... options) {
    VipsBlob* const blob = LIBVIPS(vips_blob_new)(nullptr, bytes_.data(), bytes_.size());
    VipsImage* loaded = nullptr;
    const int status = LIBVIPS(vips_call)(kind_->loader, blob, &loaded, "access", VIPS_ACCESS_SEQUENTIAL,
                                          "fail_on", VIPS_FAIL_ON_ERROR, options..., nullptr);
    LIBVIPS(vips_area_unref)(&blob->area);
    check(status == 0);
    image_.reset(loaded);
  }

  template <typename Operation, typename... Arguments>
  void apply(Operation operation, Arguments... arguments) {
    stop_if_cancelled();
    VipsImage* result = nullptr;
    check(operation(image_.get(), &result, arguments..., nullptr) == 0);
    image_.reset(result);
  }

  int field(const char* name) const {
    int number = 0;
    if (LIBVIPS(vips_image_get_typeof)(image_.get(), name) != 0)
      LIBVIPS(vips_image_get_int)(image_.get(), name, &number);
    return number;
  }

  void read_header() {
    width = image_->Xsize;
    height = image_->Ysize;
    if (LIBVIPS(vips_image_get_orientation_swap)(image_.get()) != 0) std::swap(width, height);
    has_more = field("n-pages") > 1 || field("n-subifds") > 0;
    if (std::uint64_t{width} * height <= kMostPixels) return;
    throw Error(ErrorCode::bad_value,
                fmt::format("the picture has {} by {} pixels, and the limit is {} million", width, height,
                            kMostPixels / 1'000'000));
  }

  std::uint64_t bytes_to_decode(int shrink) const {
    constexpr std::uint64_t kBytesForAnyPicture = 6 << 20;
    constexpr std::uint64_t kLinesAtOnce = 1024;
    const std::uint64_t pixel = 8 * LIBVIPS(vips_format_sizeof)(image_->BandFmt) * ((image_->Bands + 3) / 4);
    const std::uint64_t lines = image_->Ysize;
    const bool streams = kind_->streams && field("interlaced") == 0 && field("jpeg-multiscan") == 0;
    const std::uint64_t held = streams ? std::min(lines, kLinesAtOnce + lines / 8) : lines * shrink * shrink;
    return kBytesForAnyPicture + bytes_.size() + pixel * image_->Xsize * held;
  }

  std::string_view bytes_;
  const Kind* kind_;
  std::unique_ptr<VipsImage, Unref> image_;
};

}  // namespace

bool looks_like_a_picture(std::string_view first_bytes) { return kind_of(first_bytes) != nullptr; }

Decoded decode_picture(std::string_view bytes, unsigned side) {
  const Pipeline pipeline(bytes, side);
  return {pipeline.width, pipeline.height, pipeline.has_more, pipeline.grey()};
}

std::string thumbnail_of(std::string_view bytes, unsigned side) { return Pipeline(bytes, side).jpeg(); }

}  // namespace nearjoin::formats
