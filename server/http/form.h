#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/http/spool.h"

// Bodies of the type multipart/form-data, as RFC 7578 defines it.
namespace nearjoin::server {

// A header's value in lower case, without its parameters.
std::string bare_value(std::string_view header);
// A header's parameter without its quotes; empty if there is none. Give the name in lower case.
std::string parameter_in(std::string_view header, std::string_view name);

inline bool is_form(std::string_view content_type) {
  return bare_value(content_type) == "multipart/form-data";
}

// A part's bytes stay where they are in the body.
struct FormPart {
  std::string name;
  std::string file_name;
  std::string content_type;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Throws bad_request if the form is malformed or cut short.
std::vector<FormPart> parts_of_form(const Spool& body, std::string_view content_type);

}  // namespace nearjoin::server
