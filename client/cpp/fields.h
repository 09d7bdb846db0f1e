#pragma once

#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>

#include "nearjoin/answers.h"

// Each line lists a struct's bases, and those of its members that the API knows under the same name. Answers
// are read and requests are written from these lists, so a new field of the API needs only its name here.
namespace nearjoin::client {

BOOST_DESCRIBE_STRUCT(Settings, (),
                      (radius, similarity, bits, tokens, ignore, synonyms, algorithm, ttl, date_order,
                       decimal, transforms))
BOOST_DESCRIBE_STRUCT(Reading, (), (format, encoding, charset, id_field, value_field, escape))
BOOST_DESCRIBE_STRUCT(StoreOptions, (), (results, limit, include, ttl, date_order, decimal, explain))
BOOST_DESCRIBE_STRUCT(SearchOptions, (),
                      (radius, similarity, k, limit, include, explain, date_order, decimal, filter))
BOOST_DESCRIBE_STRUCT(RecordOptions, (), (filter))
BOOST_DESCRIBE_STRUCT(PairOptions, (), (radius, similarity, with, explain, filter, across))
BOOST_DESCRIBE_STRUCT(JoinOptions, (), (explain, across))
BOOST_DESCRIBE_STRUCT(MatchOptions, (),
                      (fields, with, map, many, like, cohesion, limit, explain, date_order, decimal))
BOOST_DESCRIBE_STRUCT(GroupOptions, (), (cohesion))
BOOST_DESCRIBE_STRUCT(ChangeOptions, (), (after, limit, wait))
BOOST_DESCRIBE_STRUCT(NeighborOptions, (), (hops, limit, explain))
BOOST_DESCRIBE_STRUCT(WalkOptions, (), (steps, seed, explain))
BOOST_DESCRIBE_STRUCT(RelatedOptions, (), (restart, steps, seed, limit, explain))
BOOST_DESCRIBE_STRUCT(PartitionOptions, (), (sets, partitions))

BOOST_DESCRIBE_STRUCT(RowError, (), (line, message))
BOOST_DESCRIBE_STRUCT(Health, (), (status, version))
BOOST_DESCRIBE_STRUCT(Collection, (), (name, settings, records, groups, links))
BOOST_DESCRIBE_STRUCT(GroupedRecord, (Record), (group))
BOOST_DESCRIBE_STRUCT(Measure, (), (path, metric, distance, similarity, blank, held, weight))
BOOST_DESCRIBE_STRUCT(Match, (Record), (distance, similarity, fields))
BOOST_DESCRIBE_STRUCT(Explain, (), (algorithm, probes, disk_probes, candidates))
BOOST_DESCRIBE_STRUCT(Found, (), (matches, total, explain))
BOOST_DESCRIBE_STRUCT(FoundForRow, (Found), (line, id))
BOOST_DESCRIBE_STRUCT(StoredRow, (), (line, id, stored, matches, total))
BOOST_DESCRIBE_STRUCT(Stored, (),
                      (stored, unchanged, skipped, empty, matched, failed, errors, results, replaced,
                       results_omitted))
BOOST_DESCRIBE_STRUCT(Deleted, (), (deleted, missing))
BOOST_DESCRIBE_STRUCT(Picture, (), (hash, value, width, height, inside_width, inside_height))
BOOST_DESCRIBE_STRUCT(Column, (), (name, kind, filled, distinct))
BOOST_DESCRIBE_STRUCT(Inspection, (), (format, header, rows, columns, sample))
BOOST_DESCRIBE_STRUCT(Link, (), (a, b))
BOOST_DESCRIBE_STRUCT(Pair, (), (a, b, distance, similarity, fields))
BOOST_DESCRIBE_STRUCT(Group, (), (group, ids))
BOOST_DESCRIBE_STRUCT(Dropped, (), (line, id, duplicate_of, distance, similarity))
BOOST_DESCRIBE_STRUCT(Quality, (), (precision, recall, f1))
BOOST_DESCRIBE_STRUCT(SweepStep, (Quality), (similarity))
BOOST_DESCRIBE_STRUCT(Mistake, (), (a, b, similarity))
BOOST_DESCRIBE_STRUCT(Accuracy, (Quality), (sweep, false_matches, missed))
BOOST_DESCRIBE_STRUCT(Removal, (), (id))
BOOST_DESCRIBE_STRUCT(Changes, (), (changes, cursor, more))
BOOST_DESCRIBE_STRUCT(Fallback, (), (algorithm, share))
BOOST_DESCRIBE_STRUCT(Cost, (), (algorithm, map, communication, comparisons, reducers))
BOOST_DESCRIBE_STRUCT(CountedCost, (Cost), (pairs, fallback))
BOOST_DESCRIBE_STRUCT(PredictedCost, (Cost), (skyline, fallback))
BOOST_DESCRIBE_STRUCT(Plan, (), (chosen, algorithms))
BOOST_DESCRIBE_STRUCT(Range, (), (range, bytes, heat, replicated, holders, replicas))
BOOST_DESCRIBE_STRUCT(MemoryUse, (), (budget, used))
BOOST_DESCRIBE_STRUCT(Ranges, (), (memory, ranges))
BOOST_DESCRIBE_STRUCT(GraphExplain, (), (partitions, kind, nodes))
BOOST_DESCRIBE_STRUCT(Neighbor, (), (id, hops))
BOOST_DESCRIBE_STRUCT(Neighbors, (), (records, total, explain))
BOOST_DESCRIBE_STRUCT(Scored, (), (id, score))
BOOST_DESCRIBE_STRUCT(Related, (), (records, total, explain))
BOOST_DESCRIBE_STRUCT(Partition, (),
                      (partition, kind, set, records, bytes, cut_edges, internal_queries, crossing_queries,
                       replicated))
BOOST_DESCRIBE_STRUCT(Backup, (), (name, path, bytes))
BOOST_DESCRIBE_STRUCT(Node, (), (node, url, state, bytes, load, lag))
BOOST_DESCRIBE_STRUCT(ClusterStatus, (), (nodes, settled))

template <typename Struct>
concept Described = boost::describe::has_describe_members<Struct>::value;

// Calls visit(name, member) for each listed member of the struct itself, and not for those of its bases.
template <typename Struct, typename Visit>
void for_each_field(Struct& object, Visit visit) {
  using Members = boost::describe::describe_members<std::remove_const_t<Struct>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto field) { visit(field.name, object.*field.pointer); });
}

}  // namespace nearjoin::client
