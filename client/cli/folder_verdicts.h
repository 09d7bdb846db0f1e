#pragma once

#include "client/cli/folder_rows.h"

// From dedup's answer about a folder's rows to an answer about its files.
namespace nearjoin::cli {

// Why a file is dropped.
struct Verdict {
  const FileRow* file;
  const FileRow* partner;  // which it repeats; null if that is a row in a file given by --against
  std::string partner_id;
  double distance;
};

// Reads the NDJSON of the dropped rows. The other files are those of --against.
std::vector<Verdict> verdicts_in(std::string_view dropped, const std::vector<FileRow>& files,
                                 const std::vector<FileRow>& others);

// Prints the path of each file that is not dropped.
void write_kept(const std::vector<Verdict>& verdicts, const std::vector<FileRow>& files, Terminal& terminal);

// Prints the HTML report, for which it reads the files in it once more.
void write_report(const std::vector<Verdict>& verdicts, std::size_t files, const index::Settings& settings,
                  const std::string& charset, Terminal& terminal);

}  // namespace nearjoin::cli
