#pragma once

#include <string>

#include "formats/row/rows.h"
#include "index/meta/field_search.h"
#include "index/model/answers.h"

// Keeps only the pairs whose rows differ in a field of meta. Of a row, a join remembers only the id. So it is
// given ids that start with the field, and the sink takes that off again.
namespace nearjoin::index {

formats::RowSet with_field_in_ids(formats::RowSet rows, std::string field);
// For OneShot::side_of. It gives the field as it was written, so the sink still has to tell that 1.0 is 1.
std::string_view field_in_id(std::string_view id);
PairSink only_across(PairSink sink);

// Throws bad_request, with the fields that there are, if there are rows and none has this one.
void require_across(std::string_view field, const std::function<void(const MetaVisitor&)>& read);
void require_across(std::string_view field, const formats::RowSet& rows);

}  // namespace nearjoin::index
