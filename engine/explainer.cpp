#include "engine/explainer.h"

#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/coding.h"
#include "engine/answers.h"

namespace nearjoin::engine {
namespace {

void write_names(formats::JsonWriter& json, const index::Rule& rule, const index::Rule::Clause& clause) {
  const std::vector<std::size_t>& fields = rule.parts[clause.part].fields;
  json.key("path").text(clause.path).key("field");
  if (fields.size() > 1) json.begin_array();
  for (const std::size_t field : fields) json.text(rule.fields[field]);
  if (fields.size() > 1) json.end_array();
  json.key("metric").text(clause.settings.metric->name);
}

void write_clauses(formats::JsonWriter& json, const index::Rule& rule, index::rules::Judge& judge) {
  for (std::size_t number = 0; number < rule.clauses.size(); ++number) {
    write_names(json.begin_object(), rule, rule.clauses[number]);
    if (const auto distance = judge.measure(number))
      write_distance(json, *distance, rule.clauses[number].settings);
    json.key("blank").boolean(judge.is_blank(number)).key("held").boolean(judge.holds(number)).end_object();
  }
}

// An item holds if it adds to the score.
void write_score(formats::JsonWriter& json, const index::Rule& rule, index::rules::Judge& judge) {
  for (std::size_t item = 0; item < rule.score->items.size(); ++item) {
    const std::size_t number = rule.score->items[item].clause;
    write_names(json.begin_object(), rule, rule.clauses[number]);
    std::optional<index::Distance> distance = judge.scorer().distance(item);
    if (distance == index::kAnyDistance) distance = judge.measure(number);
    if (distance) write_distance(json, *distance, rule.clauses[number].settings);
    const std::int64_t weight = judge.scorer().weight(item);
    json.key("blank").boolean(!distance).key("held").boolean(weight > 0);
    json.key("weight")
        .json(fmt::to_string(static_cast<double>(weight) / index::Rule::kUnitWeight))
        .end_object();
  }
}

}  // namespace

void Explainer::set_query(std::string_view value) {
  if (!value.empty()) judge_.set_query(value);
}

void Explainer::write(formats::JsonWriter& json, std::string_view value) {
  stop_if_cancelled();
  judge_.set_other(value);

  const index::Rule& rule = *rule_;
  json.key("fields").begin_array();
  rule.score ? write_score(json, rule, judge_) : write_clauses(json, rule, judge_);
  json.end_array();
}

formats::RowSet with_values_in_ids(formats::RowSet set) {
  set.bytes *= 2;
  set.read = [read = std::move(set.read)](std::size_t batch_rows,
                                          const std::function<void(const formats::Rows&)>& visit) {
    read(batch_rows, [&](formats::Rows rows) {
      Strings ids;
      std::string packed;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        packed.clear();
        put_bytes(packed, rows.ids[row]);
        ids.push_back(packed.append(rows.values[row]));
      }
      rows.ids = std::move(ids);
      visit(rows);
    });
  };
  return set;
}

IdAndValue take_apart(std::string_view id) {
  Decoder decoder(id);
  return {decoder.bytes(), std::string(decoder.rest())};
}

index::PairSink stream_explained_pairs(formats::RowOutput output, const index::Settings& settings,
                                       LookUp look_up_a, LookUp look_up_b, std::uint64_t* count) {
  formats::Columns columns = with_distance({"a", "b"}, settings);
  columns.emplace_back("fields");
  return [&settings, count, look_up_a = std::move(look_up_a), look_up_b = std::move(look_up_b),
          stream = std::make_shared<formats::RowStream>(output, columns),
          explainer = std::make_shared<Explainer>(settings)](std::string_view one, std::string_view other,
                                                             index::Distance distance) {
    const IdAndValue a = look_up_a(one);
    const IdAndValue b = look_up_b(other);
    write_distance(stream->begin_row().key("a").text(a.id).key("b").text(b.id), distance, settings);
    explainer->set_query(a.value);
    explainer->write(stream->row(), b.value);
    stream->end_row();
    if (count != nullptr) ++*count;
  };
}

}  // namespace nearjoin::engine
