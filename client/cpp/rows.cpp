#include "nearjoin/rows.h"

#include <array>
#include <fstream>
#include <memory>

#include "client/cpp/compose.h"
#include "client/cpp/file_format.h"
#include "nearjoin/error.h"

namespace nearjoin::client {
namespace {

void copy_to_sink(std::istream& stream, const std::string& name, const ByteSink& sink) {
  std::string part(std::size_t{64} << 10, 0);
  while (stream) {
    stream.read(part.data(), static_cast<std::streamsize>(part.size()));
    sink({part.data(), static_cast<std::size_t>(stream.gcount())});
  }
  if (stream.bad() || !stream.eof()) throw Error(ErrorCode::bad_request, "cannot read " + name);
}

template <typename Item>
Rows as_ndjson(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) text += json_of(item) + '\n';
  return Rows::text(std::move(text), {.format = Format::ndjson});
}

}  // namespace

Body Body::text(std::string text) {
  const auto shared = std::make_shared<const std::string>(std::move(text));
  return {
      .write = [shared](const ByteSink& sink) { sink(*shared); }, .repeatable = true, .size = shared->size()};
}

Rows Rows::of(const std::vector<Record>& records) { return as_ndjson(records); }
Rows Rows::of_links(const std::vector<Link>& links) { return as_ndjson(links); }
Rows Rows::of_ids(const std::vector<std::string>& ids) {
  return text(json_text(ids), {.format = Format::json});
}

Rows Rows::from(std::function<std::optional<Record>()> next) {
  const auto write = [next = std::move(next)](const ByteSink& sink) {
    while (const std::optional<Record> record = next()) sink(json_of(*record) + '\n');
  };
  return {{.write = write}, {.format = Format::ndjson}};
}

Rows Rows::text(std::string text, Reading reading) {
  return {Body::text(std::move(text)), std::move(reading)};
}

Rows Rows::file(const std::filesystem::path& path, Reading reading) {
  std::error_code failure;
  const std::uint64_t size = std::filesystem::file_size(path, failure);
  if (failure) throw Error(ErrorCode::bad_request, "cannot read " + path.string() + ": " + failure.message());
  if (!reading.format)
    reading.format =
        format_of(path, reading.value_field || reading.id_field || reading.header || reading.escape);
  std::array<char, 2> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  const auto write = [path](const ByteSink& sink) {
    std::ifstream file(path, std::ios::binary);
    copy_to_sink(file, path.string(), sink);
  };
  return {{.write = write, .repeatable = true, .size = size, .gzip = start == std::array{'\x1F', '\x8B'}},
          std::move(reading)};
}

Rows Rows::picture(std::string bytes, std::string id) {
  return {.body = Body::text(std::move(bytes)), .picture_id = std::move(id)};
}

Rows Rows::stream(std::istream& stream, Reading reading) {
  return {{.write = [&stream](const ByteSink& sink) { copy_to_sink(stream, "the stream of rows", sink); }},
          std::move(reading)};
}

}  // namespace nearjoin::client
