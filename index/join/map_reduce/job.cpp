#include "index/join/map_reduce/job.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "index/metrics/registry.h"
#include "index/schemes/keyed/key_generator.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

Job read_job(const nlohmann::json& json) {
  Job job{.settings = settings_from_json(json.at("settings")),
          .rows = json.at("rows"),
          .across = json.at("across"),
          .classes = json.at("classes"),
          .predicted_keys = json.at("predicted_keys")};
  job.plan = plan_from_json(job.settings, json.at("plan"));
  job.plan.use = Use::map_reduce;
  for (const nlohmann::json& hot : json.at("hot_keys"))
    job.hot_keys.push_back({{hot.at("table"), hot.at("key")}, hot.at("groups")});
  return job;
}

}  // namespace

std::string job_to_json(const Job& job) {
  nlohmann::json hot_keys = nlohmann::json::array();
  for (const auto& [key, groups] : job.hot_keys)
    hot_keys.push_back({{"table", key.table}, {"key", key.key}, {"groups", groups}});
  return nlohmann::json{{"settings", settings_to_json(job.settings)},
                        {"plan", plan_to_json(job.settings, job.plan)},
                        {"rows", job.rows},
                        {"across", job.across},
                        {"classes", job.classes},
                        {"hot_keys", hot_keys},
                        {"reducers", Routing(job).reducers()},
                        {"predicted_keys", job.predicted_keys}}
      .dump();
}

Job job_from_json(std::string_view text) {
  try {
    return read_job(nlohmann::json::parse(text));
  } catch (const std::exception&) {
    refuse("the job is not one that the plan step of this version wrote");
  }
}

Routing::Routing(const Job& job) : hot_keys_(job.hot_keys), first_cells_{job.classes} {
  for (const HotKey& hot : hot_keys_) first_cells_.push_back(reducers() + Triangle{hot.groups}.cells());
}

std::optional<std::size_t> Routing::find_hot(TableKey key) const {
  const auto found = std::ranges::lower_bound(hot_keys_, key, {}, &HotKey::key);
  if (found == hot_keys_.end() || found->key != key) return std::nullopt;
  return found - hot_keys_.begin();
}

std::uint32_t Routing::class_of(TableKey key) const {
  return std::uint64_t{keyed::key_of(key.key + key.table)} * first_cells_.front() >> 32;
}

void Routing::add_reducers(TableKey key, std::uint64_t place, std::vector<std::uint32_t>& out) const {
  const std::optional<std::size_t> hot = find_hot(key);
  if (!hot) return out.push_back(class_of(key));
  const Triangle triangle{hot_keys_[*hot].groups};
  const unsigned group = triangle.group_of(place);
  for (unsigned other = 0; other < triangle.groups; ++other)
    out.push_back(first_cells_[*hot] + Triangle::cell_of(group, other));
}

bool Routing::has_key(std::uint32_t reducer, TableKey key) const {
  if (reducer < first_cells_.front()) return class_of(key) == reducer && !find_hot(key);
  const std::optional<std::size_t> hot = find_hot(key);
  return hot && reducer >= first_cells_[*hot] && reducer < first_cells_[*hot + 1];
}

std::optional<Routing::Crossing> Routing::crossing_of(std::uint32_t reducer) const {
  if (reducer < first_cells_.front()) return std::nullopt;
  const auto first = std::ranges::upper_bound(first_cells_, reducer) - 1;
  const unsigned cell = reducer - *first;
  const unsigned column = Triangle::column_of(cell);
  if (cell == Triangle::cell_of(column, column)) return std::nullopt;
  return Crossing{{hot_keys_[first - first_cells_.begin()].groups}, column};
}

}  // namespace nearjoin::index
