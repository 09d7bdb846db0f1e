#include "index/tables/table.h"

namespace nearjoin::index {

Table::Table(TableShape shape, TableId id)
    : shape_(shape), id_(id), directory_(std::make_shared<std::vector<std::uint32_t>>(2, 0)) {
  ranges_.push_back({.heat = std::make_shared<Heat>()});
}

std::vector<std::uint64_t> Table::pages_of(const KeyRange& range) const {
  const unsigned depth = page_depth(range);
  std::vector<std::uint64_t> pages{range.start};
  for (std::uint64_t page = 1; page >> (depth - range.depth) == 0; ++page) {
    pages.push_back(range.start | page << (64 - depth));
  }
  return pages;
}

bool Table::is_all_replicated() const {
  for (std::size_t number = 0; number < ranges_.size(); ++number) {
    if (!ranges_[number].replicated) return false;
  }
  return true;
}

void Table::apply(Run changes, InsertMode mode) {
  while (changes.count > 0) {
    KeyRange& range = edit_range(number_of(changes.first_word(0)));
    const Run part = changes.take_through(range.last());
    range.delta_overrides |= mode == InsertMode::unknown || part.tombstones() > 0;
    range.delta = range.delta.empty() ? Block(part, shape_, range.depth, delta_meter_)
                                      : Block(range.delta.run(), part, shape_, range.depth, delta_meter_);
  }
}

void Table::replace(std::vector<KeyRange> parts) {
  if (parts.size() > 1) {
    unsigned shift = directory_shift_;
    for (const KeyRange& part : parts) shift = std::min(shift, 64U - part.depth);
    if (shift != directory_shift_ || directory_.use_count() > 1) {
      auto directory = std::make_shared<std::vector<std::uint32_t>>(std::size_t{1} << (64 - shift));
      for (std::size_t i = 0; i < directory->size(); ++i) (*directory)[i] = number_of(i << shift);
      directory_ = std::move(directory);
      directory_shift_ = shift;
    }
  }
  const std::size_t first = number_of(parts[0].start);
  edit_range(first) = std::move(parts[0]);
  for (KeyRange& part : std::span(parts).subspan(1)) {
    std::fill(directory_->data() + (part.start >> directory_shift_),
              directory_->data() + (part.last() >> directory_shift_) + 1, ranges_.size());
    ranges_.push_back(std::move(part));
  }
}

RunBuffer Table::read_primary(const KeyRange& range) const {
  RunBuffer primary{.width = shape_.width};
  source_->read_pages(id_, pages_of(range), CachePolicy::bulk, [&](std::size_t, Run page) {
    primary.words.append(page.words, page.count * page.width * 8);
    primary.tags.append(page.tags, page.count * kTagBytes);
  });
  return primary;
}

}  // namespace nearjoin::index
