#include "server/http/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/pct_string_view.hpp>

namespace nearjoin::server {
namespace {

// What comes before the first separator, and what comes after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string decode(std::string_view text, bool plus_is_space) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) {
    refuse(fmt::format("'{}' in the URL is not percent-encoded properly; write a % itself as %25",
                       verbatim(text)));
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return encoded->decode(options);
}

}  // namespace

std::vector<std::string> path_segments(std::string_view target) {
  std::vector<std::string> segments;
  for (const std::string_view segment : engine::split(cut(target, '?').first, '/')) {
    segments.push_back(decode(segment, /*plus_is_space=*/false));
  }
  return segments;
}

engine::Parameters::Given query_parameters(std::string_view target, const engine::Options& accepted) {
  engine::Parameters::Given given;
  for (const std::string_view parameter : engine::split(cut(target, '?').second, '&')) {
    if (parameter.empty()) continue;
    const auto [encoded_name, encoded_value] = cut(parameter, '=');
    std::string name = decode(encoded_name, /*plus_is_space=*/true);
    if (std::ranges::count(accepted, name, &engine::Option::name) == 0) {
      std::string names;
      for (const engine::Option& option : accepted) names += (names.empty() ? "" : ", ") + option.name;
      refuse(fmt::format("unknown parameter '{}'; this route takes {}", verbatim(name),
                         names.empty() ? "none" : names));
    }
    given.emplace_back(std::move(name), decode(encoded_value, /*plus_is_space=*/true));
  }
  return given;
}

}  // namespace nearjoin::server
