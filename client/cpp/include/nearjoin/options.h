#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nearjoin/rows.h"

// The names and meanings are those of openapi.yaml, and what is left out takes the server's default.
namespace nearjoin::client {

enum class Metric : std::uint8_t { hamming, levenshtein, osa, indel, jaccard, simhash, none, jaro_winkler };
// An answer has this in place of a metric that the enum lacks, and the metric's name in `metric_name`.
inline constexpr Metric kOtherMetric{255};

struct Settings {
  Metric metric = Metric::hamming;
  std::optional<double> radius;
  std::optional<double> similarity;
  std::optional<unsigned> bits;
  std::optional<std::string> tokens;
  std::vector<std::string> ignore;
  std::map<std::string, std::string> synonyms;
  std::optional<std::string> algorithm;
  // Asks for any of the server's metrics by name, such as "equal". If this is set, `metric` is ignored.
  std::optional<std::string> metric_name;
  std::optional<std::uint64_t> ttl;  // In seconds, and only for a collection.
  std::optional<std::string> date_order;
  std::optional<std::string> decimal;
  // Either takes the place of `metric`: a rule as JSON text or, for a dedup or a join, a collection's name.
  std::optional<std::string> rule;
  std::optional<std::string> like;
  std::optional<bool> transforms;  // This is only for pdq.

  bool operator==(const Settings&) const = default;
};

// Says what comes with a match besides its id.
struct Include {
  bool value = false;
  bool meta = false;
};

enum class Results : std::uint8_t { matched, all, none };

struct StoreOptions {
  bool skip_matches = false;  // on_match=skip
  bool skip_errors = false;   // on_error=skip
  Results results = Results::matched;
  std::optional<std::uint64_t> limit;
  Include include;
  std::optional<std::uint64_t> ttl;  // In seconds, in place of the collection's; 0 is for ever.
  std::optional<std::string> date_order;
  std::optional<std::string> decimal;
  bool explain = false;
  std::string idempotency_key{};  // A cluster stores once for all calls that have the same key and rows.
};

// Whether a read in a cluster sees every acknowledged write, or what the node has.
enum class Consistency : std::uint8_t { latest, local };

struct SearchOptions {
  std::optional<double> radius;
  std::optional<double> similarity;
  std::optional<std::uint64_t> k;
  std::optional<std::uint64_t> limit;
  Include include;
  bool explain = false;
  std::optional<Encoding> encoding;  // This is for a single value; rows carry their own.
  std::optional<std::string> date_order;
  std::optional<std::string> decimal;
  std::optional<std::string> filter;  // JSON text, such as {"year": {"gte": 2020}}.
};

struct RecordOptions {
  std::optional<std::string> filter;
};

struct PairOptions {
  std::optional<double> radius;
  std::optional<double> similarity;
  std::optional<std::string> with;
  bool explain = false;
  std::optional<std::string> filter;
  std::optional<std::string> across;
};

struct JoinOptions {
  bool explain = false;
  std::optional<std::string> across;
};

struct MatchOptions {
  std::vector<std::string> fields;
  // Either is a second table: rows, or a collection's name. Except for the format, what the rows' `reading`
  // leaves unset is as for the first table.
  std::optional<Rows> other;
  std::optional<std::string> with;
  std::vector<std::string> map;  // Each item pairs two columns, as "title:name" does.
  bool many = false;
  // Either takes the place of learning: a rule as JSON text, or the name of a collection that has one.
  std::optional<std::string> rule;
  std::optional<std::string> like;
  std::optional<Rows> labels;
  std::optional<double> cohesion;
  std::optional<std::uint64_t> limit;  // This is only for a review.
  bool explain = false;                // This is only for pairs.
  // These serve the clauses of a given rule that have none.
  std::optional<std::string> date_order;
  std::optional<std::string> decimal;
};

struct GroupOptions {
  std::optional<double> cohesion;
};

struct ChangeOptions {
  std::optional<std::string> after;
  std::optional<std::uint64_t> limit;
  std::chrono::milliseconds wait{0};  // This comes on top of the client's time-out.
};

struct NeighborOptions {
  std::optional<unsigned> hops;
  std::optional<std::uint64_t> limit;
  bool explain = false;
};

struct WalkOptions {
  std::optional<std::uint64_t> steps;
  std::optional<std::uint64_t> seed;
  bool explain = false;
};

struct RelatedOptions {
  std::optional<double> restart;
  std::optional<std::uint64_t> steps;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> limit;
  bool explain = false;
};

struct PartitionOptions {
  std::optional<unsigned> sets;
  std::optional<unsigned> partitions;
};

}  // namespace nearjoin::client
