#include "server/routes/http_call.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/database/run.h"
#include "index/metrics/registry.h"
#include "server/http/accept.h"
#include "server/routes/picture_row.h"

namespace nearjoin::server {

HttpCall::HttpCall(Service& service, const engine::Parameters& given, const Upload& upload,
                   const Request& request, Response& response)
    : Call(given, response.body, kContext),
      service_(service),
      upload_(upload),
      request_(request),
      response_(response) {}

engine::Source HttpCall::open(std::size_t input, const formats::InputOptions& given) {
  if (takes_pictures) {
    const index::Metric& metric = *service_.database.find(name)->snapshot().settings().metric;
    return as_rows(upload_.open("file", given), request_.header("Content-Type"), metric, options);
  }
  if (input == 0) return upload_.open("file", given);
  return upload_.has_part("other") ? upload_.open("other", given) : export_of(options.value("with"));
}

bool HttpCall::has_attachment(const std::string& option) const {
  return upload_.has_part(option) || Call::has_attachment(option);
}

engine::Source HttpCall::open_attachment(const std::string& option) {
  return upload_.has_part(option) ? upload_.open(option, {}) : Call::open_attachment(option);
}

// The records are to be held in working memory, so an export that outgrows it can stop there.
engine::Source HttpCall::export_of(const std::string& collection) {
  const engine::Scratch records = scratch();
  engine::Source source{
      .bytes = records.read_at, .format = formats::Format::ndjson, .name = "the collection " + collection};
  const auto keep = [&](std::string_view bytes) {
    stop_if_cancelled();
    source.size += bytes.size();
    if (source.size > service_.database.working_memory().limit) {
      throw Error(ErrorCode::too_costly, "match holds its rows in memory, and the collection's do not fit; " +
                                             remedy(Remedy::allow_more_memory));
    }
    records.append(bytes);
  };
  Response response{.body = formats::OutputBuffer(keep)};
  Request plain = request_;
  plain.header = [](std::string_view) { return std::string_view(); };
  const engine::Verb& verb = engine::verb_named("export");
  const engine::Parameters none(verb.options, {});
  HttpCall call(service_, none, upload_, plain, response);
  call.name = collection;
  engine::implementation_of(verb)(service_.database, call);
  response.body.drain();
  return source;
}

engine::Scratch HttpCall::scratch() {
  const auto spool = std::make_shared<Spool>(service_.buffers);
  return {std::bind_front(&Spool::append, spool), std::bind_front(&Spool::read_at, spool)};
}

std::string HttpCall::settings_of(const std::string& collection) {
  return index::settings_to_json(service_.database.find(collection)->snapshot().settings()).dump();
}

// A join that gets less than it wants spills, but with too little it would crawl, and so it waits for that
// much. Work that cannot spill waits for all, so that what it can take does not depend on other requests.
std::uint64_t HttpCall::memory_for_join(const std::function<std::uint64_t()>& wanted) {
  constexpr std::uint64_t kOwnBytes = 512 << 10;  // that any request at work has
  constexpr std::uint64_t kAlwaysEnough = 8 << 20;
  MemoryPool& pool = service_.database.working_memory();
  const std::uint64_t bytes = wanted();
  const std::uint64_t most = std::min(bytes, pool.limit / 4 * 3);
  const std::uint64_t enough = can_spill ? std::clamp(bytes / 8, kOwnBytes, kAlwaysEnough) : most;
  if (enough > kOwnBytes) request_.memory.wait_to_join(enough - kOwnBytes);
  return enough + join_lease_.emplace(pool, most - std::min(most, enough)).bytes();
}

formats::RowOutput HttpCall::begin_rows() {
  constexpr std::string_view kNdjsonType = "application/x-ndjson";
  const std::string_view accept = request_.header("Accept");
  const bool csv = preference(accept, "text/csv") > preference(accept, kNdjsonType);
  response_.content_type = csv ? "text/csv; charset=utf-8" : kNdjsonType;
  response_.headers.emplace_back("Vary", "Accept");
  return {out, csv};
}

void HttpCall::begin_waiting() {
  if (!long_poll_) long_poll_ = service_.long_polls.take();
  if (long_poll_) return request_.memory.begin_waiting();
  throw Error(ErrorCode::overloaded,
              "as many requests are waiting for changes as may, which is half of --max-requests; try again "
              "shortly, or without '⟦wait⟧'");
}

}  // namespace nearjoin::server
