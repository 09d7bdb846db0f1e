#include "storage/write/ticket.h"

#include <algorithm>
#include <list>

#include "storage/write/draft.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kMostOutcomeBytes = 256 << 10;

constexpr std::array kMatchFields{&index::Record::id, &index::Record::value, &index::Record::original,
                                  &index::Record::meta};

auto numbers_of(auto& r) {
  return std::tie(r.commits, r.operations, r.counts.stored, r.counts.replaced, r.counts.unchanged,
                  r.counts.skipped, r.counts.empty, r.counts.matched, r.changed, r.from, r.until,
                  r.unusual_columns, r.reported);
}

std::string encode(const Receipt& receipt, const RequestKey& key) {
  std::string out;
  put_number(out, key.fingerprint);
  std::apply([&](auto... number) { (put_number(out, number), ...); }, numbers_of(receipt));
  return out + receipt.outcomes;
}

Receipt load(const RequestKey& key, const Version& version) {
  Receipt receipt;
  const std::optional<std::string> stored = find_receipt(version, key.hash);
  if (!stored) return receipt;
  Decoder in(*stored);
  key.require_same(in.number());
  std::apply([&]<typename... T>(T&... number) { ((number = T(in.number())), ...); }, numbers_of(receipt));
  receipt.outcomes = in.rest();
  return receipt;
}

// Of a value or a match it keeps only what the request's answer shows.
void note_outcome(const Outcome& outcome, bool ids_only, Receipt& receipt) {
  std::string& out = receipt.outcomes;
  if (receipt.reported++ > 0 && out.empty()) return;
  put_number(out, outcome.line);
  put_bytes(out, outcome.id);
  put_number(out, static_cast<std::uint64_t>(outcome.result));
  put_bytes(out, ids_only ? "" : outcome.value);
  put_number(out, outcome.answer.total);
  put_number(out, outcome.answer.listed);
  for (const index::Match& match : outcome.answer.matches()) {
    if (out.size() > kMostOutcomeBytes) break;
    put_number(out, match.distance.numerator);
    put_number(out, match.distance.denominator);
    put_number(out, match.record.expires_at);
    for (const auto field : kMatchFields)
      put_bytes(out, ids_only && field != &index::Record::id ? "" : match.record.*field);
  }
  if (out.size() > kMostOutcomeBytes) std::string().swap(out);
}

class NotedMatches final : public index::MatchSource {
 public:
  NotedMatches(std::size_t count, Decoder& in) : matches_(count) {
    for (index::Match& match : matches_) {
      match.distance = {in.number(), in.number()};
      match.record.expires_at = in.number();
      for (const auto field : kMatchFields) match.record.*field = in.bytes();
    }
  }
  const index::Match& at(std::size_t position) override { return matches_[position]; }

 private:
  std::vector<index::Match> matches_;
};

}  // namespace

void Ticket::resume(const Version& version) {
  if (!key || std::exchange(has_resumed_, true)) return;
  receipt = load(*key, version);
  // A delete by filter finds other ids in each try, so it goes by seqs.
  operations_before_ = receipt.until == 0 ? receipt.operations : 0;
  changed_before_ = receipt.changed;
}

formats::ColumnSet Ticket::pin_unusual_columns(const Version& version) {
  if (!version.settings().has_conventions()) return 0;
  resume(version);
  if (receipt.commits == 0) receipt.unusual_columns = version.counters.unusual_columns;
  return receipt.unusual_columns;
}

StoreCounts Ticket::repeat_outcomes(const OutcomeSink& sink) const {
  for (Decoder in(receipt.outcomes); !in.done();) {
    const std::uint64_t line = in.number();
    const std::string_view id = in.bytes();
    const auto result = static_cast<WriteResult>(in.number());
    const std::string_view value = in.bytes();
    const std::uint64_t total = in.number();
    const std::size_t listed = in.number();
    NotedMatches matches(listed, in);
    sink({line, id, result, {matches, 0, listed, total}, value});
  }
  StoreCounts counts = receipt.counts;
  if (receipt.outcomes.empty()) counts.results_omitted = receipt.reported;
  return counts;
}

std::size_t Ticket::skip(std::size_t operations) {
  const std::size_t done = std::min<std::uint64_t>(operations, operations_before_);
  operations_before_ -= done;
  return done;
}

void Ticket::stamp(Receipt& next, const Version& version, Commit& commit) const {
  if (!key) return;
  if (load(*key, version).commits != receipt.commits ||
      std::ranges::count(commit.receipts, key->hash, &StoredReceipt::key) > 0)
    throw Error(ErrorCode::unavailable, "another request with the same Idempotency-Key is at work");
  ++next.commits;
  commit.receipts.push_back({key->hash, encode(next, *key)});
}

Stamps::Stamps(Decision& decision, std::span<const Operation> operations, const Version& version,
               UnixMillis now) {
  bool has_keys = false;
  for (const Operation& operation : operations) {
    if (stamps_.empty() || stamps_.back().request != operation.request) {
      const Ticket* ticket = operation.request->options.ticket;
      stamps_.push_back({operation.request, ticket != nullptr ? ticket->receipt : Receipt()});
      has_keys |= ticket != nullptr && ticket->key;
    }
    ++stamps_.back().receipt.operations;
  }
  if (!has_keys) return;
  rehearse(decision);
  Commit& commit =
      decision.commit ? *decision.commit : decision.commit.emplace(CommitDraft(version).finish());
  commit.time = now;
  for (auto& [request, receipt] : stamps_) {
    if (request->options.ticket != nullptr) request->options.ticket->stamp(receipt, version, commit);
  }
}

// A request hears of its results only once they are durable, but its receipt must have them before. So they
// are first reported to a stand-in.
void Stamps::rehearse(const Decision& decision) {
  std::list<OutcomeSink> sinks;
  StandIns stand_ins;
  for (Stamp& stamp : stamps_) {
    const StoreOptions& options = stamp.request->options;
    sinks.emplace_back([&](const Outcome& outcome) {
      if (options.ticket != nullptr && options.ticket->key)
        note_outcome(outcome, options.ids_only, stamp.receipt);
    });
    stand_ins[stamp.request] = {.options = options, .sink = &sinks.back(), .counts = stamp.receipt.counts};
  }
  decision.report(&stand_ins);
  for (auto& [request, receipt] : stamps_) {
    const WriteRequest& stand_in = stand_ins.at(request);
    if (stand_in.failure) std::rethrow_exception(stand_in.failure);
    receipt.counts = stand_in.counts;
    receipt.changed += stand_in.changed;
  }
}

void Stamps::hand_over() {
  for (auto& [request, receipt] : stamps_) {
    Ticket* ticket = request->options.ticket;
    if (ticket == nullptr) continue;
    ticket->has_written = true;
    ticket->receipt = std::move(receipt);
  }
}

}  // namespace nearjoin::storage
