#pragma once

#include "client/cli/walk.h"
#include "engine/call.h"
#include "formats/pictures/picture.h"

// Turns files into rows: pictures into their hashes, and text files into their text.
namespace nearjoin::cli {

struct FileRow : File {
  formats::Picture picture{};  // without a hash for a text, and for a picture that is broken
  bool is_broken = false;      // it is not compared, and so is kept
};

// The hash that the metric of this name compares, if it is one for pictures.
std::optional<formats::PictureHash> picture_hash_named(std::string_view metric);

// Whether the path names a regular file that starts as a picture does.
bool is_picture(const std::string& path);

// Hashes the pictures among the files of a walk, on every core, and names those that are broken.
std::vector<FileRow> hash_pictures(const std::vector<File>& files, formats::PictureHash kind,
                                   Terminal& terminal);

// The content of a file. Throws bad_value if it has changed since it was listed, and std::system_error.
std::string bytes_of(const File& file);
// The same in UTF-8, or nothing if it is no text.
std::optional<std::string> text_of(const File& file, const std::string& charset);

struct FolderRows {
  std::vector<FileRow> files;  // in the order of the walk
  engine::Source source;       // NDJSON of those that are not broken; of pictures, the best come first
};

// Reads the files that the metric can compare. Throws bad_request if it compares neither pictures nor text.
FolderRows read_rows(const std::vector<File>& files, const index::Settings& settings,
                     const formats::InputOptions& given, Terminal& terminal);

}  // namespace nearjoin::cli
