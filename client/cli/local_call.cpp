#include "client/cli/local_call.h"

#include <boost/algorithm/string/replace.hpp>

namespace nearjoin::cli {

std::string command_line_with(std::span<const std::string> words, std::string_view option,
                              std::string_view value) {
  std::string line = "nearjoin";
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string flag = words[i].substr(0, words[i].find('='));
    if (flag == "--explain") continue;
    if (flag == fmt::format("--{}", option) || flag == "--truth" || flag == "--api-key") {
      i += flag == words[i] ? 1 : 0;
      continue;
    }
    const bool is_plain = !words[i].empty() && std::ranges::all_of(words[i], [](unsigned char c) {
      return std::isalnum(c) != 0 ||
             std::string_view("-_./=:,").find(static_cast<char>(c)) != std::string_view::npos;
    });
    line += is_plain ? " " + words[i] : " '" + boost::replace_all_copy(words[i], "'", R"('\'')") + "'";
  }
  return fmt::format("{} --{} {}", line, option, value);
}

}  // namespace nearjoin::cli
