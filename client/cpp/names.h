#pragma once

#include <array>
#include <string_view>

#include "nearjoin/options.h"

// What the API calls the enumerators, in their order.
namespace nearjoin::client {

inline constexpr std::array<std::string_view, 7> kMetricNames{"hamming", "levenshtein", "osa", "indel",
                                                              "jaccard", "simhash",     "none"};
inline constexpr std::array<std::string_view, 5> kFormatNames{"json", "ndjson", "csv", "tsv", "lines"};
inline constexpr std::array<std::string_view, 4> kEncodingNames{"hex", "decimal", "binary", "base64"};
inline constexpr std::array<std::string_view, 3> kEscapeNames{"quote", "backslash", "none"};
inline constexpr std::array<std::string_view, 3> kResultsNames{"matched", "all", "none"};
inline constexpr std::array<std::string_view, 13> kErrorNames{
    "bad_request",    "bad_value", "unauthorized", "forbidden", "not_found",  "bad_method", "conflict",
    "cursor_expired", "too_large", "too_costly",   "internal",  "overloaded", "disk_full"};

inline std::string_view name_of(Metric metric) { return kMetricNames.at(static_cast<std::size_t>(metric)); }
inline std::string_view name_of(Format format) { return kFormatNames.at(static_cast<std::size_t>(format)); }
inline std::string_view name_of(Encoding encoding) {
  return kEncodingNames.at(static_cast<std::size_t>(encoding));
}
inline std::string_view name_of(Escape escape) { return kEscapeNames.at(static_cast<std::size_t>(escape)); }
inline std::string_view name_of(Results results) {
  return kResultsNames.at(static_cast<std::size_t>(results));
}

}  // namespace nearjoin::client
