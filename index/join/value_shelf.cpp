#include "index/join/value_shelf.h"

#include <stdexcept>

#include "base/cancellation.h"

namespace nearjoin::index {

ValueShelf::ValueShelf(Place place) : borrows_(place == Place::borrowed) {
  constexpr std::uint64_t kBufferBytes = 1 << 17;
  if (place == Place::file) file_.emplace(kBufferBytes);
}

void ValueShelf::add(ValueSpan values, std::uint64_t room) {
  try {
    for (; file_ && !values.empty(); values = values.subspan(1)) {
      file_->append(values.front());
      starts_.push_back(file_->size());
    }
  } catch (const std::runtime_error&) {
    if (starts_.back() > room) throw;
    load();
  }
  if (borrows_ || values.empty()) {
    views_.insert(views_.end(), values.begin(), values.end());
    return;
  }
  std::size_t bytes = 0;
  for (const std::string_view value : values) bytes += value.size();
  char* next = copies_.emplace_back(bytes, '\0').data();
  for (const std::string_view value : values) {
    views_.emplace_back(next, value.size());
    next += value.copy(next, value.size());
  }
  copied_ += bytes;
}

void ValueShelf::load_if_busy(std::uint64_t room) {
  constexpr std::uint64_t kReadsWorthLoading = 4;  // of each value
  if (file_ && fetched_ > kReadsWorthLoading * file_->size() && file_->size() <= room) load();
}

void ValueShelf::load() {
  for (std::size_t i = 1; i < starts_.size(); ++i) {
    stop_if_cancelled();
    std::string& value = copies_.emplace_back(starts_[i] - starts_[i - 1], '\0');
    copied_ += file_->read_at(starts_[i - 1], value);
    views_.emplace_back(value);
  }
  file_.reset();
  starts_ = std::vector<std::uint64_t>();
}

ValueStore ValueShelf::store() const {
  if (!file_) return store_of(views_);
  return [this](std::span<const Ref> refs, const ValueVisitor& visit) {
    std::string value;
    for (std::size_t i = 0; i < refs.size(); ++i) {
      value.resize(starts_[refs[i] + 1] - starts_[refs[i]]);
      fetched_ += file_->read_at(starts_[refs[i]], value);
      visit(i, value);
    }
  };
}

}  // namespace nearjoin::index
