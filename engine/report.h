#pragma once

#include <unordered_map>

#include "engine/call.h"

namespace nearjoin::engine {

// What dedup would drop, as one HTML page that needs no other file and has no script.
class Report {
 public:
  // A browser takes no more with ease. Further rows are only counted.
  static constexpr std::size_t kMostDropped = 10'000;

  // A row or a file. All its text is UTF-8.
  struct Item {
    std::string name;
    std::string details;
    std::optional<std::string> text;
    std::string thumbnail;  // a JPEG
  };

  // The noun says what an item is, such as "row".
  Report(index::Settings settings, std::string_view noun, Scratch scratch)
      : settings_(std::move(settings)), noun_(noun), scratch_(std::move(scratch)) {}

  bool is_full() const { return shown_ == kMostDropped; }
  // The key tells kept items apart, since they may share a name.
  void add(const std::string& key, const Item& kept, const Item& dropped, double distance);
  void write(formats::OutputBuffer& out, std::uint64_t items, std::uint64_t dropped) const;

 private:
  // Where a part of the page waits in the scratch space.
  struct Piece {
    std::uint64_t offset;
    std::size_t size;
  };

  Piece set_aside(std::string_view html);

  index::Settings settings_;
  std::string_view noun_;
  Scratch scratch_;
  std::uint64_t size_ = 0;
  std::size_t shown_ = 0;
  std::vector<std::vector<Piece>> groups_;
  std::unordered_map<std::string, std::size_t> group_of_;
};

// A row as write_record gives it, with its value and its meta.
Report::Item item_of_record(std::string_view json);

}  // namespace nearjoin::engine
