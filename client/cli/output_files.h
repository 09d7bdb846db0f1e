#pragma once

#include <filesystem>

#include "client/cli/input_files.h"

namespace nearjoin::cli {

// The folder of --output-dir. It gets a file for each package, of the same name and packed the same way. Each
// is whole or absent.
class OutputFiles {
 public:
  // Throws bad_request if an output would take the place of a package, or of one of the other inputs.
  OutputFiles(const std::filesystem::path& folder, std::vector<Package> packages,
              std::span<const std::string> other_inputs);
  ~OutputFiles();

  // These take the packages' files in turn, as InputFiles lists them.
  formats::ByteSink begin_file();
  void end_file();

 private:
  struct Draft;

  std::vector<Package> packages_;
  std::vector<std::filesystem::path> targets_;
  std::size_t package_ = 0;
  std::size_t member_ = 0;
  std::unique_ptr<Draft> draft_;
};

}  // namespace nearjoin::cli
