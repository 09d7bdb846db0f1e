#include <algorithm>
#include <utility>

#include "index/join/map_reduce/keys.h"
#include "index/join/map_reduce/parcel.h"
#include "index/join/map_reduce/steps.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kBatchRows = 1 << 14;
constexpr std::size_t kParcelBytes = 256 << 10;
constexpr std::size_t kMostBytesHeld = 128 << 20;

// Gathers rows by reducer, so that the engine handles few, large items.
class Parcels {
 public:
  Parcels(std::uint32_t reducers, const ParcelSink& sink) : parcels_(reducers), sink_(sink) {}

  void add(std::uint32_t reducer, std::string_view packed_row) {
    Parcel& parcel = parcels_[reducer];
    parcel.bytes += packed_row;
    ++parcel.rows;
    held_ += packed_row.size();
    if (parcel.bytes.size() >= kParcelBytes) send(reducer);
    if (held_ >= kMostBytesHeld) send_all();
  }

  void send_all() {
    for (std::uint32_t reducer = 0; reducer < parcels_.size(); ++reducer) send(reducer);
  }

 private:
  struct Parcel {
    std::uint32_t rows = 0;
    std::string bytes;
  };

  void send(std::uint32_t reducer) {
    const Parcel parcel = std::exchange(parcels_[reducer], {});
    held_ -= parcel.bytes.size();
    if (parcel.rows > 0) sink_(reducer, parcel.rows, parcel.bytes);
  }

  std::vector<Parcel> parcels_;
  const ParcelSink& sink_;
  std::size_t held_ = 0;
};

}  // namespace

void map_rows(const Job& job, const formats::RowSet& rows, PieceStart start, const ParcelSink& sink) {
  const JobScheme scheme(job);
  const Routing routing(job);
  Parcels parcels(routing.reducers(), sink);
  std::vector<std::vector<std::uint32_t>> reducers_of;  // each of a few rows
  std::string packed;

  const auto map_few = [&](std::span<const ShuffledRow> few, ValueSpan values) {
    reducers_of.resize(few.size());
    scheme.for_each_key(values, [&](std::size_t row, TableKey key, auto /*role*/) {
      routing.add_reducers(key, few[row].place, reducers_of[row]);
    });
    for (std::size_t row = 0; row < few.size(); ++row) {
      std::vector<std::uint32_t>& reducers = reducers_of[row];
      std::ranges::sort(reducers);
      reducers.erase(std::unique(reducers.begin(), reducers.end()), reducers.end());
      packed.clear();
      few[row].append_to(packed);
      for (const std::uint32_t reducer : reducers) parcels.add(reducer, packed);
      reducers.clear();
    }
  };

  rows.read(kBatchRows, [&](const formats::Rows& batch) {
    std::vector<ShuffledRow> kept;
    std::vector<std::string_view> values;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.values[row].empty()) continue;
      const std::uint64_t line = start.lines_before + batch.lines[row];
      kept.push_back({ShuffledRow::place_of(line, start.in_second_input), batch.ids[row], batch.values[row]});
      values.push_back(batch.values[row]);
    }
    for_each_few(values, [&](std::size_t first, ValueSpan few) {
      map_few(std::span(kept).subspan(first, few.size()), few);
    });
  });
  parcels.send_all();
}

}  // namespace nearjoin::index
