#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace nearjoin::index {

using MetaVisitor = std::function<void(std::string_view meta)>;

// Tells a misnamed field of meta. If there are rows and none has it, this lists the fields that they have,
// for a message. It stops the reading, by an exception, at the first row that has it.
std::optional<std::string> fields_instead_of(std::string_view field,
                                             const std::function<void(const MetaVisitor&)>& read);

}  // namespace nearjoin::index
