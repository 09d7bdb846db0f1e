#include "engine/hash.h"

#include "base/memory_claim.h"
#include "formats/write/json_writer.h"

namespace nearjoin::engine {
namespace {

constexpr unsigned kThumbnailSide = 240;

template <typename Decode>
auto decoded(const Source& source, Decode decode) try {
  if (source.gzip) refuse("a picture is compressed already; send it without Content-Encoding");
  claim_memory(source.size);
  std::string bytes(source.size, '\0');
  bytes.resize(source.bytes(0, bytes));
  return decode(bytes);
} catch (const Error& error) {
  if (error.code() != ErrorCode::too_large) throw;
  throw Error(ErrorCode::too_large,
              "decoding the picture takes more memory than a request may have; shrink it, or " +
                  remedy(Remedy::allow_more_memory));
}

}  // namespace

formats::Picture picture_in(const Source& source, formats::PictureHash kind) {
  return decoded(source, [kind](std::string_view bytes) { return formats::read_picture(bytes, kind); });
}

void hash_picture(Call& call) {
  const Source source = call.open(0, {});
  if (call.options.value("output") == "thumbnail") {
    const std::string jpeg =
        decoded(source, [](std::string_view bytes) { return formats::thumbnail_of(bytes, kThumbnailSide); });
    formats::Framing framing;
    framing.content_type = "image/jpeg";
    call.begin_kept_rows(framing);
    call.out.append(jpeg);
    return;
  }
  using enum formats::PictureHash;
  const formats::Picture picture = picture_in(source, call.options.value("metric") == "pdq" ? pdq : phash);
  formats::JsonWriter json(call.out);
  json.begin_object().key("hash").text(picture.hash).key("value").text(picture.value);
  json.key("width").number(picture.width).key("height").number(picture.height);
  json.key("inside_width").number(picture.inside_width).key("inside_height").number(picture.inside_height);
  json.end_object().end_line();
}

}  // namespace nearjoin::engine
