#pragma once

#include "client/cli/remote.h"

// Where folders and picture files enter the subcommands that otherwise read files of rows.
namespace nearjoin::cli {

inline Option move_to_option() {
  return {"move_to", Option::Type::text,
          "Move a folder's dropped files there; nearjoin restore moves them back"};
}

// Runs dedup or join if an input is a folder or a picture, and else returns false.
bool run_on_files(const engine::Verb& verb, const Arguments& arguments);

// Makes folders or pictures the request's body, as rows for the collection's metric. Returns false for files
// of rows.
bool attach_files(Remote& remote, std::span<const std::string> paths);

// What to search the collection for: the hash of a picture if the text names one and the collection holds
// pictures, or else the text.
std::string value_to_search(Remote& remote, const std::string& text);

}  // namespace nearjoin::cli
