#pragma once

#include <functional>

#include "formats/layouts.h"

// What lists of ids and lists of links share: rows that hold ids and nothing else.
namespace nearjoin::formats {

// The format that the options name, else JSON if the text starts as JSON and not as a GUID, else `of_text`.
Format format_of_ids(const ReadAt& bytes, const InputOptions& options, Format of_text);

enum class Pick : std::uint8_t {
  ids,
  comment,
  comment_if_ids_follow,  // it is bad if the list has nothing but comments, and has its problem set for that
};

struct IdRow {
  // Sees every row, bad ones too, and whether only comments came before it. Leaves its ids in place or sets
  // its problem.
  Pick (*pick)(RawRow& row, bool is_first) = nullptr;
  bool has_two = false;  // a row gives its `id` and then its `value`; if not, only its `value`
};

// Hands over the ids of up to 16,384 rows at a time. Throws bad_value before the first batch if any row is
// bad.
void read_id_rows(const ReadAt& bytes, const InputOptions& options, const Layout& layout, IdRow shape,
                  const std::function<void(const Strings&)>& visit);

}  // namespace nearjoin::formats
