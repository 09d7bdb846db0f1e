#pragma once

#include "engine/call.h"
#include "index/matching/comparison.h"

// The verb match, and each of its outputs.
namespace nearjoin::engine::matching {

using index::matching::Comparison;
using index::matching::Label;
using index::matching::RowPair;
using index::matching::Sheet;

// Which rows are the same thing.
struct Result {
  std::vector<std::uint32_t> entities;  // for one table: each row's, as its first row
  std::vector<RowPair> partners;        // for two
};

// What the outputs are made from.
struct Job {
  Call& call;
  const Sheet& sheet;
  const index::Settings& settings;
  std::span<const Label> labels;
  Comparison& comparison;
  index::Cohesion cohesion;

  bool has_two_tables() const { return sheet.second() != nullptr; }
  Result result_within(index::Distance furthest) const;
};

// Pairs within this many bits of a score's bar are doubtful.
inline constexpr double kDoubtfulBits = 3;

// Reads a table that an option gives, within so much memory.
formats::WholeTable read_attachment(Call& call, const std::string& option, std::uint64_t memory);

// Both throw bad_value, with the line, for an answer or an id that they do not know.
std::vector<Label> labels_in(const formats::WholeTable& review, const Sheet& sheet);
void write_accuracy(const Job& job, const Result& result, const formats::WholeTable& truth);

// The pairs whose answer would change most, the most doubtful first.
std::vector<RowPair> doubtful_pairs(const Job& job, const Result& result, std::size_t limit,
                                    double within_bits);
void write_review(const Job& job, std::span<const RowPair> pairs);

void write_marked(const Job& job, const Result& result);
void write_merged(const Job& job, const Result& result);
void write_kept(const Job& job, const Result& result);

// The rule as JSON, with a line for each clause and its tables last.
std::string rule_for_reading(const nlohmann::json& rule);

// A pair's similarity, as a number in a cell or in JSON.
std::string similarity_text(index::Distance distance);

}  // namespace nearjoin::engine::matching
