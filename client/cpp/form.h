#pragma once

#include "nearjoin/rows.h"

namespace nearjoin::client {

struct FormPart {
  std::string name;
  Body body;  // The server tells gzip by its first bytes.
  std::optional<Format> format;
};

// Gives the request a multipart/form-data body, whose parts are sent as they are read or made.
void send_as_form(std::vector<FormPart> parts, Request& request);

}  // namespace nearjoin::client
