#pragma once

#include <span>

#include "storage/state/commit.h"
#include "storage/write/operation.h"

namespace nearjoin::storage {

struct Decision {
  std::optional<Commit> commit;    // none if nothing changes
  index::PacedBatches::Done done;  // how many of the operations it covers, and how many hits that took
  std::function<void()>
      report;  // tells the operations' requests their results; call it once the commit is durable
};

// Decides what a prefix of the operations does to the version, exactly as if one followed another. It changes
// nothing, so the decision may be thrown away. The operations must all be able to share a commit. They, the
// version and the context must outlive the decision. Throws TooManyHits past the context's `most_hits`, or if
// the working memory runs out. For a single operation it throws overloaded instead. The time of each
// record that it stores runs from `now`.
Decision decide(const Version& version, std::span<const Operation> operations, const QueryContext& context,
                UnixMillis now = 0);

}  // namespace nearjoin::storage
