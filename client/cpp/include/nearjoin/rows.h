#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nearjoin/request.h"

// The input of a call is records, or text that holds them.
#pragma GCC visibility push(default)
namespace nearjoin::client {

// A row under a rule. Each field is a text or a set, and those that the rule does not name become meta.
using Fields = std::map<std::string, std::variant<std::string, std::vector<std::string>>>;

// A value is a text or a hash's digits, a set, a hash of up to 64 bits, or fields. The empty string matches
// nothing.
using Value = std::variant<std::string, std::vector<std::string>, std::uint64_t, Fields>;

struct Record {
  std::string id;  // if empty, the server assigns one
  Value value;
  std::string meta;          // a JSON object, or empty
  std::string expires_at{};  // in an answer, RFC 3339 or empty for never; it is not sent
  std::string read_as{};     // JSON, by which an export says how a date or a number was read; mostly empty
};

struct Link {
  std::string a;
  std::string b;
};

enum class Format : std::uint8_t { json, ndjson, csv, tsv, lines };
enum class Encoding : std::uint8_t { hex, decimal, binary, base64 };
enum class Escape : std::uint8_t { quote, backslash, none };

// Give this as the header's line of a table whose first row is data.
inline constexpr std::uint64_t kNoHeader = 0;

// Says how rows are read. The server decides what is left unset.
struct Reading {
  std::optional<Format> format;
  std::optional<Encoding> encoding;
  std::optional<std::string> charset;
  std::optional<std::string> id_field;
  std::optional<std::string> value_field;
  std::optional<std::uint64_t> header;  // a line, counted from 1
  std::optional<std::vector<std::string>> missing;
  std::optional<Escape> escape;
};

struct Rows {
  Body body;
  Reading reading;
  std::optional<std::string> picture_id{};  // is set if the body is a picture

  static Rows of(const std::vector<Record>& records);
  static Rows of_ids(const std::vector<std::string>& ids);
  static Rows of_links(const std::vector<Link>& links);
  // Sends each record as it is made, until `next` gives none.
  static Rows from(std::function<std::optional<Record>()> next);

  static Rows text(std::string text, Reading reading = {});
  // Reads a regular file, gzipped or not. Unless a format is given, its extension picks one.
  static Rows file(const std::filesystem::path& path, Reading reading = {});
  // One row for a pdq or phash collection, from the bytes of a JPEG, PNG or the like. The id may be empty.
  static Rows picture(std::string bytes, std::string id = {});
  // The stream must outlive the rows.
  static Rows stream(std::istream& stream, Reading reading = {});
};

}  // namespace nearjoin::client
#pragma GCC visibility pop
