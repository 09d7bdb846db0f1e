#include "index/matching/comparison.h"

#include <fmt/core.h>

#include <cstring>
#include <numeric>
#include <set>

#include "index/join/one_shot.h"
#include "index/matching/hashed_rows.h"
#include "index/rules/value.h"

namespace nearjoin::index::matching {
namespace {

std::uint32_t node_in(std::string_view id) {
  std::uint32_t node = 0;
  std::memcpy(&node, id.data(), sizeof node);
  return node;
}

// Some of the values as rows, each with its number for an id.
formats::RowSet rows_of(ValueSpan values, std::uint32_t begin, std::uint32_t end) {
  formats::RowSet set{.count = end - begin};
  for (std::uint32_t node = begin; node < end; ++node) {
    set.bytes += sizeof node + values[node].size();
    if (!values[node].empty() && set.sample.size() < formats::kSampleSize &&
        set.sample.bytes() < formats::kSampleBytes)
      set.sample.push_back(values[node]);
  }
  set.read = [values, begin, end](std::size_t batch_rows,
                                  const std::function<void(const formats::Rows&)>& visit) {
    for (std::uint32_t node = begin; node < end;) {
      formats::Rows rows;
      for (; node < end && rows.size() < batch_rows && rows.values.bytes() < std::size_t{4} << 20; ++node) {
        __builtin_prefetch(values[std::min(node + 16, end - 1)].data());  // The values lie in another order.
        rows.lines.push_back(node);
        rows.ids.push_back({reinterpret_cast<const char*>(&node), sizeof node});
        rows.values.push_back(values[node]);
        for (Strings* column : {&rows.originals, &rows.metas, &rows.sources}) column->push_back({});
      }
      visit(rows);
    }
  };
  return set;
}

}  // namespace

Comparison::Comparison(const Sheet& sheet, const Settings& settings, std::span<const Label> labels,
                       double slack, std::uint64_t memory, const QueryContext& context)
    : sheet_(sheet),
      settings_(settings),
      labels_(labels),
      most_pairs_(memory / 2 / (2 * sizeof(Edge) + memory_for_cohesion(0, 1))),
      node_of_(number_nodes()),
      rows_of_(node_of_, count_nodes()) {
  join(slack, memory, context);
}

// Nodes are ordered by table and then by their values' hashes, so that no tie depends on the order of the
// rows.
std::vector<std::uint32_t> Comparison::number_nodes() {
  RowParser parser(sheet_, settings_);
  parser.learn_habits();
  std::vector<std::uint32_t> rows(sheet_.size());
  std::iota(rows.begin(), rows.end(), 0);
  row_values_ = parser.parse_all(rows);
  const std::vector<HashedRow> order =
      rows_by_hash(sheet_, [&](std::size_t row) { return hash_bytes(row_values_[row]); });

  // A labelled row may have to part from its copies.
  std::vector<bool> is_labelled(sheet_.size());
  for (const Label& label : labels_) is_labelled[label.a] = is_labelled[label.b] = true;
  std::vector<std::uint32_t> node_of(sheet_.size());
  for (const auto& [hash, row] : order) {
    const std::string_view value = row_values_[row];
    const std::uint32_t last = first_rows_.empty() ? row : first_rows_.back();
    const bool is_a_copy = last != row && value == row_values_[last] && !value.empty() &&
                           !rules::is_solitary(value) && !is_labelled[row] && !is_labelled[last] &&
                           sheet_.is_in_first(row) == sheet_.is_in_first(last);
    if (!is_a_copy) {
      values_.push_back(value);
      first_rows_.push_back(row);
    }
    node_of[row] = count_nodes() - 1;
  }
  return node_of;
}

void Comparison::join(double slack, std::uint64_t memory, const QueryContext& context) {
  Settings lenient = settings_;
  auto rule = std::make_shared<Rule>(*settings_.rule.rule);
  rule->slack = static_cast<std::int64_t>(slack * Rule::kUnitWeight);
  lenient.rule.rule = rule;

  const PairSink add = [&](std::string_view older, std::string_view newer, Distance distance) {
    if (edges_.size() == most_pairs_) refuse_so_many();
    edges_.push_back({{node_in(older), node_in(newer)}, distance});
  };
  const auto second = static_cast<std::uint32_t>(
      std::ranges::count_if(first_rows_, [&](std::uint32_t row) { return sheet_.is_in_first(row); }));
  const OneShot one_shot{lenient, memory / 2, context};
  if (sheet_.second() == nullptr) {
    one_shot.pairs(rows_of(values_, 0, second), add);
  } else {
    one_shot.cross(rows_of(values_, 0, second), rows_of(values_, second, count_nodes()), add);
  }
  std::ranges::sort(edges_, {},
                    [](const Edge& edge) { return std::tie(edge.distance, edge.nodes.a, edge.nodes.b); });
}

std::span<const Comparison::Edge> Comparison::edges_within(Distance furthest) const {
  return {edges_.begin(), std::ranges::upper_bound(edges_, furthest, {}, &Edge::distance)};
}

std::vector<RowPair> Comparison::pairs() const {
  std::vector<RowPair> all;
  for (const auto& [nodes, distance] : edges_) {
    const auto [a, b] = std::minmax(first_rows_[nodes.a], first_rows_[nodes.b]);
    all.push_back({a, b, distance});
  }
  return all;
}

Distance Comparison::distance(std::uint32_t a, std::uint32_t b) {
  if (node_of_[a] == node_of_[b]) return {};
  if (values_[node_of_[a]].empty() || values_[node_of_[b]].empty()) return {1};
  judge_.set_query(values_[node_of_[a]]);
  judge_.set_other(values_[node_of_[b]]);
  return judge_.distance();
}

std::vector<std::uint32_t> Comparison::entities(Distance furthest, Cohesion cohesion) const {
  std::vector<std::uint32_t> sizes;
  for (std::size_t node = 0; node < count_nodes(); ++node) sizes.push_back(rows_of_.of(node).size());
  std::vector<NodePair> edges;
  for (const Edge& edge : edges_within(furthest)) edges.push_back(edge.nodes);
  std::vector<NodePair> together;
  std::vector<NodePair> apart;
  for (const Label& label : labels_)
    (label.is_same ? together : apart).push_back({node_of_[label.a], node_of_[label.b]});
  const std::vector<std::uint32_t> part_of = cohesive_parts({sizes, edges, together, apart}, cohesion);

  std::vector<std::uint32_t> first_row(count_nodes(), UINT32_MAX);  // by part
  std::vector<std::uint32_t> entity;
  for (std::uint32_t row = 0; row < sheet_.size(); ++row) {
    std::uint32_t& first = first_row[part_of[node_of_[row]]];
    entity.push_back(first = std::min(first, row));
  }
  for (const Label& label : labels_) {
    if (!label.is_same && entity[label.a] == entity[label.b])
      refuse_line(label.line, "⟦labels⟧ says no here, but its other answers join the two rows");
  }
  return entity;
}

std::vector<std::optional<Distance>> Comparison::nearest_within(
    std::span<const std::uint32_t> entities) const {
  std::vector<std::optional<Distance>> of_node(count_nodes());
  for (const Label& label : labels_) {
    if (label.is_same) of_node[node_of_[label.a]] = of_node[node_of_[label.b]] = Distance{};
  }
  for (const auto& [nodes, distance] : edges_within(furthest())) {
    if (entities[first_rows_[nodes.a]] != entities[first_rows_[nodes.b]]) continue;
    for (const std::uint32_t node : {nodes.a, nodes.b}) of_node[node] = of_node[node].value_or(distance);
  }
  std::vector<std::optional<Distance>> of_row;
  for (const std::uint32_t node : node_of_)
    of_row.push_back(rows_of_.of(node).size() > 1 ? Distance{} : of_node[node]);
  return of_row;
}

std::vector<RowPair> Comparison::partners(Distance furthest, bool many) {
  std::vector<RowPair> found;
  std::vector<std::uint32_t> taken(count_nodes());  // how many of a node's rows
  std::set<std::pair<std::uint32_t, std::uint32_t>> labelled;
  for (const Label& label : labels_) {
    labelled.emplace(node_of_[label.a], node_of_[label.b]);
    if (!label.is_same) continue;
    found.push_back({label.a, label.b, distance(label.a, label.b)});
    taken[node_of_[label.a]] = taken[node_of_[label.b]] = 1;
  }
  for (const auto& [nodes, distance] : edges_within(furthest)) {
    if (labelled.contains({nodes.a, nodes.b})) continue;
    const auto ours = rows_of_.of(nodes.a);
    const auto theirs = rows_of_.of(nodes.b);
    while (!many && taken[nodes.a] < ours.size() && taken[nodes.b] < theirs.size())
      found.push_back({ours[taken[nodes.a]++], theirs[taken[nodes.b]++], distance});
    for (std::size_t i = 0; many && i < ours.size(); ++i) {
      if (found.size() + theirs.size() > most_pairs_) refuse_so_many();
      for (const std::uint32_t b : theirs) found.push_back({ours[i], b, distance});
    }
  }
  std::ranges::sort(found, {}, [](const RowPair& pair) { return std::tie(pair.a, pair.distance, pair.b); });
  return found;
}

void Comparison::refuse_so_many() const {
  throw Error(ErrorCode::too_costly,
              fmt::format("more than {} pairs of rows match, which do not fit in memory; {}", most_pairs_,
                          remedy(Remedy::allow_more_memory)));
}

}  // namespace nearjoin::index::matching
