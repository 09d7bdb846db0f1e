#include "server/routes/route_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/routes/handlers.h"
#include "server/routes/metrics.h"

namespace nearjoin::server {
namespace {

using Names = std::vector<std::string_view>;

Names operator+(Names left, const Names& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::vector<Route> make_table() {
  using enum Permission;
  const Names text{"format", "charset", "header", "escape"};
  const Names rows = text + Names{"missing", "encoding", "id_field", "value_field"};
  const Names settings{"metric", "radius", "similarity", "bits", "tokens", "ignore", "synonyms", "algorithm"};
  const Names search{"radius", "similarity", "k", "limit", "include", "explain"};
  const Names store{"on_match", "on_error", "results", "limit", "include"};
  return {
      {open, "GET", "/v1/health", {}, get_health},
      {open, "GET", "/openapi.yaml", {}, get_openapi},
      {open, "GET", "/", {}, get_console},
      {open, "GET", "/console/{name}", {}, get_console_file},
      {read, "GET", "/metrics", {}, get_metrics},
      {read, "GET", "/v1/collections", {}, list_collections},
      {write, "PUT", "/v1/collections/{name}", {}, put_collection},
      {read, "GET", "/v1/collections/{name}", {}, get_collection},
      {write, "DELETE", "/v1/collections/{name}", {}, delete_collection},
      {write, "POST", "/v1/collections/{name}/records", store + rows, store_records},
      {read, "GET", "/v1/collections/{name}/records", {}, export_records},
      {read, "GET", "/v1/collections/{name}/record", {"id"}, get_record},
      {write, "DELETE", "/v1/collections/{name}/record", {"id"}, delete_record},
      {read, "GET", "/v1/collections/{name}/records/{id}", {}, get_record},
      {write, "DELETE", "/v1/collections/{name}/records/{id}", {}, delete_record},
      {write, "POST", "/v1/collections/{name}/deletions", text + Names{"id_field"}, delete_records},
      {read, "GET", "/v1/collections/{name}/search", Names{"value", "id", "encoding"} + search, search_one},
      {read, "POST", "/v1/collections/{name}/search", search + rows, search_many},
      {read, "GET", "/v1/collections/{name}/pairs", {"radius", "similarity", "with"}, get_pairs},
      {read, "GET", "/v1/collections/{name}/groups", {}, get_groups},
      {read, "GET", "/v1/collections/{name}/changes", {"after", "limit", "wait"}, get_changes},
      {read, "GET", "/v1/collections/{name}/plan", {}, plan_collection},
      {read, "GET", "/v1/collections/{name}/ranges", {}, get_ranges},
      {write, "POST", "/v1/collections/{name}/links", text, store_links},
      {read, "GET", "/v1/collections/{name}/links", {}, export_links},
      {write, "DELETE", "/v1/collections/{name}/links", {"a", "b"}, delete_link},
      {read,
       "GET",
       "/v1/collections/{name}/graph/neighbors",
       {"id", "hops", "limit", "explain"},
       get_neighbours},
      {read, "GET", "/v1/collections/{name}/graph/path", {"from", "to", "explain"}, get_path},
      {read, "GET", "/v1/collections/{name}/graph/walk", {"id", "steps", "seed", "explain"}, get_walk},
      {read,
       "GET",
       "/v1/collections/{name}/graph/related",
       {"id", "restart", "steps", "seed", "limit", "explain"},
       get_related},
      {read, "GET", "/v1/collections/{name}/graph/partitions", {}, get_partitions},
      {write, "POST", "/v1/collections/{name}/graph/partitions", {}, make_partitions},
      {write, "POST", "/v1/backups", {}, make_backup},
      {read, "GET", "/v1/backups", {}, list_backups},
      {write, "DELETE", "/v1/backups/{name}", {}, delete_backup},
      {read, "POST", "/v1/inspect", rows, inspect_rows},
      {read, "POST", "/v1/dedup", settings + rows + Names{"output", "include"}, dedup_rows},
      {read, "POST", "/v1/join", settings + rows + Names{"output", "reducers"}, join_rows},
      {read, "GET", "/v1/plan", settings + Names{"records", "reducers"}, plan_join},
  };
}

// A route with its pattern cut into segments.
struct Matcher {
  const Route* route;
  Names pattern;
  RouteMeter meter;

  bool matches(const std::vector<std::string>& path) const {
    return std::ranges::equal(pattern, path, [](std::string_view wanted, std::string_view segment) {
      return wanted.starts_with('{') ? !segment.empty() : wanted == segment;
    });
  }

  // Empty if the pattern has no such variable.
  std::string capture(std::string_view variable, const std::vector<std::string>& path) const {
    const auto found = std::ranges::find(pattern, variable);
    return found == pattern.end() ? "" : path[found - pattern.begin()];
  }
};

[[noreturn]] void refuse_unrouted(const std::vector<Matcher>& matchers, const std::vector<std::string>& path,
                                  const Request& request, Response& response) {
  Names allowed;
  for (const Matcher& matcher : matchers) {
    if (!matcher.matches(path)) continue;
    allowed.push_back(matcher.route->method);
    if (matcher.route->method == "GET") allowed.emplace_back("HEAD");
  }
  if (allowed.empty()) {
    throw Error(
        ErrorCode::not_found,
        fmt::format("there is no route '{}'; GET /openapi.yaml lists them, and an id goes in record?id=",
                    fmt::join(path, "/")));
  }
  const std::string methods = fmt::format("{}", fmt::join(allowed, ", "));
  response.headers.emplace_back("Allow", methods);
  throw Error(ErrorCode::bad_method, fmt::format("this route takes {}, not {}", methods, request.method));
}

// Has the request counted by this meter, in place of any other.
void count_when_made(Response& response, const RouteMeter& meter) {
  using Clock = std::chrono::steady_clock;
  response.on_made = [&response, &meter, start = Clock::now()] {
    meter.count(response.status, Clock::now() - start);
  };
}

}  // namespace

std::span<const Route> route_table() {
  static const std::vector<Route> table = make_table();
  return table;
}

Router make_router(storage::Database& database, const RouterOptions& options) {
  const auto long_polls = std::make_shared<Quota>(options.max_long_polls);
  const auto registry = std::make_shared<prometheus::Registry>();
  const RouteMeter unrouted(*registry, "other", "other");
  std::vector<Matcher> matchers;
  for (const Route& route : route_table())
    matchers.push_back(
        {&route, engine::split(route.pattern, '/'), RouteMeter(*registry, route.method, route.pattern)});

  return [&database, options, long_polls, registry, unrouted, matchers](const Request& request,
                                                                        Response& response) -> Handler {
    count_when_made(response, unrouted);
    const std::vector<std::string> path = path_segments(request.target);
    const std::string_view method = request.method == "HEAD" ? "GET" : request.method;
    const auto found = std::ranges::find_if(matchers, [&](const Matcher& candidate) {
      return candidate.route->method == method && candidate.matches(path);
    });
    if (found == matchers.end()) {
      options.guard.admit(request, Permission::read, response);
      refuse_unrouted(matchers, path, request, response);
    }
    const Matcher& matcher = *found;
    count_when_made(response, matcher.meter);
    options.guard.admit(request, matcher.route->permission, response);
    Call call{.database = database,
              .max_body = options.max_body,
              .long_polls = *long_polls,
              .request_metrics = *registry,
              .request = request,
              .response = response,
              .query = Query(request.target, matcher.route->parameters),
              .name = matcher.capture("{name}", path),
              .id = matcher.capture("{id}", path)};
    // A mistyped name is refused before the upload, not after it.
    if (request.method == "POST" && !call.name.empty()) call.collection();
    return [handle = matcher.route->handle, call = std::move(call)] { handle(call); };
  };
}

}  // namespace nearjoin::server
