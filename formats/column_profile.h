#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/row/input_options.h"

namespace nearjoin::formats {

// Counts distinct texts in bounded memory: exactly up to `capacity`, and then from a sample of their hashes.
class DistinctCount {
 public:
  void add(std::string_view text, std::size_t capacity);
  std::uint64_t count();
  // Whether some text is known to have come twice. Up to date after count().
  bool any_repeat() const { return any_repeat_; }

 private:
  void compact();

  std::vector<std::uint64_t> hashes_;
  unsigned halvings_ = 0;
  bool any_repeat_ = false;
};

// What the cells of one column hold.
struct ColumnProfile {
  // Takes a cell that is not blank. A list is given as JSON.
  void add(std::string_view cell, bool is_list, std::size_t capacity);

  // One of "hash", "number", "text", "list" and "empty".
  std::string_view kind() const;
  // How its hashes are written, if it holds hashes.
  std::optional<Encoding> hash_encoding() const;

  std::string name;
  std::uint64_t filled = 0;
  DistinctCount distinct;
  std::uint64_t bytes = 0;
  std::uint64_t words = 0;
  std::size_t longest = 0;
  std::uint64_t of_longest = 0;  // cells of that length
  std::uint64_t lists = 0;
  std::uint64_t numbers = 0;
  std::uint64_t hex = 0;  // cells of these digits alone
  std::uint64_t decimal = 0;
  std::uint64_t binary = 0;
};

}  // namespace nearjoin::formats
