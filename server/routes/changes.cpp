#include <algorithm>
#include <chrono>

#include "engine/fields.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::uint64_t kDefaultChanges = 1000;
constexpr double kLongestWaitSeconds = 86400;
constexpr milliseconds kWaitSlice{100};

// Returns false at the deadline.
bool await_change(const storage::Collection& collection, std::uint64_t seen, Clock::time_point deadline,
                  const Call& call, Quota::Share& place) {
  for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
    if (!place) place = call.long_polls.take();
    if (!place) {
      throw Error(
          ErrorCode::overloaded,
          "as many requests are waiting for changes as may, which is half of --max-requests; try again "
          "shortly, or without 'wait'");
    }
    call.response.context.check();
    const milliseconds left = std::chrono::ceil<milliseconds>(deadline - now);
    if (collection.wait_for_change(seen, std::min(left, kWaitSlice))) return true;
  }
  return false;
}

}  // namespace

void get_changes(const Call& call) {
  const std::uint64_t limit = call.query.count("limit").value_or(kDefaultChanges);
  const std::chrono::duration<double> wait(
      std::min(call.query.non_negative_number("wait").value_or(0), kLongestWaitSeconds));
  const Clock::time_point deadline = Clock::now() + std::chrono::ceil<milliseconds>(wait);

  formats::JsonWriter json(call.response.body);
  const index::Metric* metric{};
  bool reported = false;
  const auto begin_change = [&](std::string_view op) -> formats::JsonWriter& {
    reported = true;
    return json.begin_object().key("op").text(op);
  };
  const storage::ChangeSink sink{
      .pair =
          [&](std::string_view older, std::string_view newer, index::Distance distance) {
            engine::write_pair(begin_change("pair"), older, newer, distance, metric);
            json.end_object();
          },
      .remove = [&](std::string_view id) { begin_change("remove").key("id").text(id).end_object(); }};

  // The feed also moves for records that match nothing, which is no reason to end the wait.
  json.begin_object().key("changes").begin_array();
  storage::FeedPage page{.cursor = call.query.text("after").value_or("")};
  Quota::Share place;
  for (bool waiting = true; waiting;) {
    const auto collection = call.collection();
    // The snapshot is let go before the wait, or RocksDB would keep all that it can see.
    std::optional<storage::Snapshot> snapshot = collection->snapshot();
    metric = snapshot->settings().metric;
    page = snapshot->changes(page.cursor, limit, sink, call.response.context);
    const std::uint64_t seen = snapshot->feed_end();
    snapshot.reset();
    waiting = !reported && !page.more && await_change(*collection, seen, deadline, call, place);
  }
  json.end_array().key("cursor").text(page.cursor).key("more").boolean(page.more).end_object().end_line();
}

}  // namespace nearjoin::server
