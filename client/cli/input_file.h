#pragma once

#include <string>

#include "client/cli/terminal.h"
#include "engine/join_input.h"
#include "index/model/values.h"

namespace nearjoin::cli {

// As given, or as the name's extension says. If empty, the text will have to tell.
std::optional<formats::Format> format_of(const std::string& path, const formats::InputOptions& options);

// A file that the user named, or standard input for "-". What can be read only once, such as a pipe, is
// copied to a temporary file.
class InputFile {
 public:
  // Takes the format and the charset from the options. The terminal must outlive the file.
  InputFile(const std::string& path, const engine::Parameters& options, Terminal& terminal);

  // As they are in the file, until check() has run.
  const formats::ReadAt& bytes() const { return bytes_; }
  std::uint64_t size() const { return size_; }
  bool is_gzip() const;
  std::optional<formats::Format> format() const { return format_; }

  // Both unpack the text first, and name the file in a failure. The second prints how the rows are read.
  index::Input check(engine::JoinInput reading);
  void inspect(formats::InputOptions options);

 private:
  void unpack();
  [[noreturn]] void refuse(const Error& cause) const;

  Terminal& terminal_;
  std::string name_;
  std::optional<formats::Format> format_;
  std::string charset_;  // as given, and once unpacked as found
  formats::ReadAt bytes_;
  std::uint64_t size_ = 0;
  bool is_unpacked_ = false;
};

}  // namespace nearjoin::cli
