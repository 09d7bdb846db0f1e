#include "client/cli/corpus_upload.h"

#include <nlohmann/json.hpp>

#include "engine/answers.h"
#include "engine/conventions.h"
#include "index/metrics/registry.h"

namespace nearjoin::cli {
namespace {

formats::InputOptions options_to_store(const engine::Parameters& given) {
  formats::InputOptions options = engine::input_options_from(given);
  options.skip_errors = given.value("on_error") == "skip";
  return options;
}

index::Settings settings_to_store(nlohmann::json settings, const engine::Parameters& given) {
  for (const char* name : {"algorithm", "ttl"}) settings.erase(name);
  return engine::with_conventions(index::settings_from_json(settings), given);
}

// The server has not seen the rows that were skipped.
std::string with_failures(std::string answer, const index::Input& input) {
  constexpr std::string_view kNone = R"("failed":0,"errors":[])";
  std::string failures = fmt::format(R"("failed":{},"errors":)", input.failed);
  formats::OutputBuffer out([&](std::string_view part) { failures += part; });
  formats::JsonWriter json(out);
  engine::write_row_errors(json, input.errors, {});
  out.drain();
  const std::size_t at = answer.starts_with(R"({"results")") ? answer.rfind(kNone) : answer.find(kNone);
  return at == std::string::npos ? answer : answer.replace(at, kNone.size(), failures);
}

}  // namespace

CorpusUpload::CorpusUpload(Remote& remote, std::vector<engine::File> files)
    : remote_(remote),
      arguments_{{}, remote.options},
      context_{.progress = std::bind_front(&Terminal::progress, &remote.terminal)},
      call_(arguments_, remote.terminal, context_),
      corpus_(call_, std::move(files), options_to_store(remote.options)) {
  const auto collection = nlohmann::json::parse(fetch_collection(remote.options, remote.operands[0]));
  if (collection.contains("has_decimal_commas")) corpus_.doubt(formats::kAllColumns);
  corpus_.check(settings_to_store(collection.at("settings"), remote.options));
}

void CorpusUpload::print(const client::ByteSink& watch) {
  auto& parameters = remote_.request.parameters;
  for (const Option& option : engine::row_options())
    std::erase_if(parameters, [&](const auto& parameter) { return parameter.first == option.name; });
  parameters.emplace_back("format", "ndjson");
  if (corpus_.input.settings.value_format().is_hash()) parameters.emplace_back("encoding", "hex");
  remote_.request.body = {.write = std::bind_front(&CorpusUpload::write_rows, this), .repeatable = true};
  if (corpus_.input.failed == 0) return remote_.print(watch);
  const std::string answer = with_failures(remote_.fetch(), corpus_.input);
  remote_.terminal.write(answer);
  watch(answer);
}

void CorpusUpload::write_rows(const client::ByteSink& sink) const {
  constexpr std::size_t kBatchRows = 4096;
  const index::Input& input = corpus_.input;
  remote_.terminal.stage("sending");
  formats::OutputBuffer out([&](std::string_view part) {
    if (!part.empty()) sink(part);
  });
  const engine::ReadAsFinder finder(input.settings);
  double sent = 0;
  input.rows.read(kBatchRows, [&](const formats::Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      formats::JsonWriter json(out);
      const index::Record record{rows.ids[row], rows.values[row], rows.originals[row], rows.metas[row]};
      engine::write_record(json.begin_object(), record, input.settings,
                           {.value = true, .meta = !record.meta.empty()});
      finder.write(json, record);
      json.end_object().end_line();
    }
    sent += static_cast<double>(rows.size());
    remote_.terminal.progress(sent / static_cast<double>(input.rows.count));
  });
  out.drain();
  remote_.terminal.stage("waiting for the server");
}

}  // namespace nearjoin::cli
