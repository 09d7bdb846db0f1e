#include "engine/explainer.h"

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

}  // namespace

void Explainer::set_query(std::string_view value) {
  if (!value.empty()) judge_.set_query(value);
}

void Explainer::write(formats::JsonWriter& json, std::string_view value) {
  stop_if_cancelled();
  judge_.set_other(value);

  const index::Rule& rule = *rule_;
  json.key("fields").begin_array();
  for (std::size_t number = 0; number < rule.clauses.size(); ++number) {
    write_names(json.begin_object(), rule, rule.clauses[number]);
    if (const auto distance = judge_.measure(number))
      write_distance(json, *distance, rule.clauses[number].settings);
    json.key("blank").boolean(judge_.is_blank(number)).key("held").boolean(judge_.holds(number)).end_object();
  }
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
