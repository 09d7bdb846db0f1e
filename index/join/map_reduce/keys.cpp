#include "index/join/map_reduce/keys.h"

#include <algorithm>

#include "index/schemes/planner.h"

namespace nearjoin::index {

JobScheme::JobScheme(const Job& job)
    : scheme_(make_scheme(job.settings, job.plan)),
      shapes_(scheme_->tables()),
      threshold_(job.settings.threshold),
      rows_(job.rows) {}

std::unique_ptr<Lookup> JobScheme::prepare(ValueSpan values, Stretch queries) const {
  return scheme_->prepare({values.subspan(queries.begin, queries.end - queries.begin), threshold_, rows_,
                           queries.begin, [values](std::span<const Ref> refs, const ValueVisitor& visit) {
                             for (std::size_t i = 0; i < refs.size(); ++i) visit(i, values[refs[i]]);
                           }});
}

void JobScheme::for_each_key(ValueSpan values, const KeyVisitor& visit) const {
  const std::unique_ptr<Lookup> lookup = prepare(values, {0, values.size()});
  for (unsigned table = 0; table < shapes_.size(); ++table) {
    const Access access = lookup->open(table);
    if (access == Access::skip) continue;
    const RunBuffer entries = entries_of(*scheme_, table, values, {0, values.size()});
    const Run run = entries.run();
    for (std::size_t i = 0; i < run.count; ++i)
      visit(run.ref(i), key_of(table, access, run.first_word(i)), Role::stored);
    if (access == Access::scan) continue;
    ProbeQueue probes([&](std::span<const Probe> chunk) {
      for (const Probe& probe : chunk) visit(probe.query, {table, probe.key}, Role::probed);
    });
    for (std::uint32_t query = 0; query < values.size(); ++query) lookup->add_probes(query, probes);
    probes.flush();
  }
}

void for_each_few(ValueSpan values, const std::function<void(std::size_t, ValueSpan)>& body) {
  constexpr std::size_t kFew = 256;
  for (std::size_t first = 0; first < values.size(); first += kFew)
    body(first, values.subspan(first, std::min(kFew, values.size() - first)));
}

}  // namespace nearjoin::index
