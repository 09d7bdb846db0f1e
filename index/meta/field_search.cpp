#include "index/meta/field_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "formats/json/json_view.h"

namespace nearjoin::index {
namespace {

struct FieldIsThere {};

}  // namespace

std::optional<std::string> fields_instead_of(std::string_view field,
                                             const std::function<void(const MetaVisitor&)>& read) try {
  constexpr std::size_t kMostListed = 30;
  bool has_rows = false;
  std::vector<std::string> seen;
  read([&](std::string_view json) {
    has_rows = true;
    const formats::JsonView meta(json);
    if (meta.find(field)) throw FieldIsThere{};
    for (formats::JsonParts parts(meta); seen.size() < kMostListed && parts.next();) {
      if (std::string name = excerpt(parts.name()); std::ranges::count(seen, name) == 0)
        seen.push_back(std::move(name));
    }
  });
  return has_rows ? std::optional(fmt::format("[{}]", fmt::join(seen, ", "))) : std::nullopt;
} catch (const FieldIsThere&) {
  return std::nullopt;
}

}  // namespace nearjoin::index
