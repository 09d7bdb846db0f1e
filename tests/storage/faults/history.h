#pragma once

#include "storage/database.h"
#include "tests/storage/graph_model.h"

namespace nearjoin::storage {

// A fixed run of small writes, each one commit, with every kind of upkeep in between.
class History {
 public:
  History();

  std::size_t size() const { return steps_.size(); }

  // Opens the database if need be. Taking a step again does no harm.
  void take_step(std::size_t step, const DatabaseOptions& options, std::optional<Database>& database,
                 bool syncs = true) const;

  // Whether the folder has the records and links of the steps that were acknowledged, with or without the
  // next one's. Fails the running test if anything derived from what it has differs from brute force.
  bool is_kept_in(const std::filesystem::path& folder, std::size_t acknowledged) const;

 private:
  enum class Kind : std::uint8_t {
    store,
    remove,
    link,
    unlink,
    flush,
    compact,
    replan,
    repartition,
    reopen,
    reindex
  };
  struct Step {
    Kind kind = Kind::store;
    std::vector<PlainRow> rows;
    std::vector<IdPair> links;
  };

  static void apply(const Step& step, Model& records, GraphModel& graph);

  Scenario scenario_;
  std::vector<Step> steps_;
};

}  // namespace nearjoin::storage
