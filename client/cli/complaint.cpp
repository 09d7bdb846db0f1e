#include "client/cli/complaint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "index/error.h"

namespace nearjoin::cli {
namespace {

// The advice in the API's messages, and the same for a command line.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kSpellings{{
    {" value_field", " --value-field"},
    {" id_field", " --id-field"},
    {" charset=", " --charset="},
    {" encoding=", " --encoding="},
    {" format=", " --format="},
    {" metric=", " --metric="},
    {" on_error=", " --on-error="},
    {"set charset", "set --charset"},
    {"set encoding", "set --encoding"},
    {"set metric", "set --metric"},
    {", and if curl sends it, use --data-binary", ""},
}};

template <typename Row>
void list_rows(const std::vector<Row>& rows) {
  constexpr std::size_t kListed = 5;
  // The message has named the first.
  for (std::size_t i = 1; i < std::min(rows.size(), kListed); ++i)
    complain(fmt::format("line {}: {}", rows[i].line, rows[i].message));
}

}  // namespace

void complain(std::string message) {
  for (const auto& [api, option] : kSpellings) {
    for (std::size_t at = 0; (at = message.find(api, at)) != std::string::npos; at += option.size())
      message.replace(at, api.size(), option);
  }
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  std::fprintf(stderr, "nearjoin: %s\n", message.c_str());
}

void complain(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return complain("out of memory; nearjoind can join more rows than fit in it");
  complain(failure.what());
  if (const auto* error = dynamic_cast<const Error*>(&failure)) list_rows(error->rows());
}

}  // namespace nearjoin::cli
