#pragma once

#include <functional>

#include "storage/state/version.h"

namespace nearjoin::storage {

// As a GroupSink, but with more of the record.
using MemberSink = std::function<void(Seq, const index::Record&, std::uint64_t position, std::uint64_t size)>;

// Goes through the stored groups, in order of their oldest members.
void for_each_member(const Version& version, Detail detail, const QueryContext& context,
                     const MemberSink& sink);

}  // namespace nearjoin::storage
