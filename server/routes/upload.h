#pragma once

#include "engine/call.h"
#include "server/http/form.h"
#include "server/http/response.h"

namespace nearjoin::server {

// The files in a request's body. That is either the one named `file`, or a form.
class Upload {
 public:
  // `files` names those that the route takes in a form. Throws bad_request for a form that is malformed, or
  // that the route does not take.
  Upload(const Request& request, std::span<const std::string_view> files, std::uint64_t max_bytes);

  // Adds the form's other parts, each as the option of its name. Throws as Parameters does.
  engine::Parameters complete(const engine::Parameters& given, const engine::Options& options) const;

  bool has_part(std::string_view name) const { return find(name) != nullptr; }
  engine::Source open(std::string_view name, const formats::InputOptions& given) const;

 private:
  const FormPart* find(std::string_view name) const;
  engine::Source source_of(const FormPart& part) const;
  std::string text_of(const FormPart& part) const;

  const Request& request_;
  std::span<const std::string_view> files_;
  std::uint64_t max_bytes_;  // of a file, after decompression
  std::vector<FormPart> parts_;
};

}  // namespace nearjoin::server
