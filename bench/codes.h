#pragma once

#include <fstream>
#include <string>

#include "index/kernels/hamming.h"
#include "tests/support/row_set.h"

namespace nearjoin {

// The file holds the codes one after another, in the form that Values has them.
inline Values read_codes(const std::string& path, unsigned bits) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(ErrorCode::not_found, "cannot open " + path);
  Values codes;
  std::string code(words_for(bits) * sizeof(std::uint64_t), '\0');
  while (file.read(code.data(), std::ssize(code))) codes.push_back(code);
  return codes;
}

inline formats::RowSet numbered_rows(const Values& codes) {
  std::vector<PlainRow> rows(codes.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {std::to_string(i), std::string(codes[i]), ""};
  return row_set_of(std::move(rows));
}

}  // namespace nearjoin
