#include "client/cli/complaint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/error.h"
#include "client/cli/printable.h"

namespace nearjoin::cli {
namespace {

// The advice in the API's messages, and the same for a command line.
constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kSpellings{{
    {" value_field", " --value-field"},
    {" id_field", " --id-field"},
    {" charset=", " --charset="},
    {" encoding=", " --encoding="},
    {" escape=", " --escape="},
    {" header=", " --header="},
    {" missing=", " --missing="},
    {" format=", " --format="},
    {" metric=", " --metric="},
    {"set charset", "set --charset"},
    {"set encoding", "set --encoding"},
    {"set header", "set --header"},
    {"set metric", "set --metric"},
    {"create it with PUT first", "nearjoin list shows them, and nearjoin create makes one"},
    {", and if curl sends it, use --data-binary", ""},
}};

// What is in quotes is the user's own text, and stays.
std::string respelled(std::string_view rest) {
  std::string message;
  for (bool in_quotes = false; !rest.empty();) {
    const auto* const spelling =
        std::ranges::find_if(kSpellings, [&](const auto& pair) { return rest.starts_with(pair.first); });
    if (!in_quotes && spelling != kSpellings.end()) {
      message += spelling->second;
      rest.remove_prefix(spelling->first.size());
      continue;
    }
    if (rest.front() == '"') in_quotes = !in_quotes;
    const std::string_view next = rest.substr(0, in_quotes && rest.front() == '\\' ? 2 : 1);
    message += next;
    rest.remove_prefix(next.size());
  }
  return message;
}

void list_rows(const std::vector<RowError>& rows) {
  constexpr std::size_t kListed = 5;
  // The message has named the first.
  for (std::size_t i = 1; i < std::min(rows.size(), kListed); ++i)
    complain(fmt::format("line {}: {}", rows[i].line, worded(rows[i].message)));
}

}  // namespace

void complain(std::string_view message) {
  std::string line = Printable()(respelled(message));
  std::ranges::replace(line, '\n', '?');
  std::fprintf(stderr, "nearjoin: %s\n", line.c_str());
}

void complain(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return complain("out of memory; nearjoind can join more rows than fit in it");
  complain(failure.what());
  if (const auto* error = dynamic_cast<const Error*>(&failure)) list_rows(error->rows());
}

}  // namespace nearjoin::cli
