#include "server/http/accept.h"

#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "server/http/target.h"

namespace nearjoin::server {

double preference(std::string_view accept, std::string_view media_type) {
  for (const std::string_view range : engine::split(accept, ',')) {
    const std::vector<std::string_view> parts = engine::split(range, ';');
    if (!boost::iequals(trimmed(parts.front()), media_type)) continue;
    double weight = 1;
    for (const std::string_view part : parts) {
      const std::string_view parameter = trimmed(part);
      if (boost::istarts_with(parameter, "q="))
        std::from_chars(parameter.begin() + 2, parameter.end(), weight);
    }
    return std::fmax(std::fmin(weight, 1), 0);  // Unlike std::clamp, this lets no NaN through.
  }
  return 0;
}

}  // namespace nearjoin::server
