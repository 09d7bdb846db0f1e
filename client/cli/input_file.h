#pragma once

#include <string>

#include "client/cli/terminal.h"
#include "index/join/join_input.h"

namespace nearjoin::cli {

// A file that the user named, or standard input for "-". What can be read only once, such as a pipe, is
// copied to a temporary file.
class InputFile {
 public:
  // Takes the format and the charset from the options. The terminal must outlive the file.
  InputFile(const std::string& path, const Parameters& options, Terminal& terminal);

  // As they are in the file, until check() has run.
  const ReadAt& bytes() const { return bytes_; }
  std::uint64_t size() const { return size_; }
  bool is_gzip() const;
  // As given, or as the extension says. If empty, the text will have to tell.
  std::optional<Format> format() const { return format_; }

  // Unpacks and checks the rows. A failure names the file.
  Input check(JoinInput reading);

 private:
  void unpack();

  Terminal& terminal_;
  std::string name_;
  std::optional<Format> format_;
  std::string charset_;
  ReadAt bytes_;
  std::uint64_t size_ = 0;
  bool is_unpacked_ = false;
};

}  // namespace nearjoin::cli
