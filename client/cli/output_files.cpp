#include "client/cli/output_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <random>
#include <set>

namespace nearjoin::cli {
namespace {

namespace fs = std::filesystem;

// Tells one file from another, through links of both kinds.
std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status{};
  if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

// The files' own names or, if two are alike, their paths below the folder that all share.
std::vector<fs::path> names_of(const std::vector<Package>& packages) {
  std::vector<fs::path> names;
  std::set<fs::path> paths;
  for (const Package& package : packages) {
    if (package.path == "-")
      refuse("⟦output_dir⟧ names each file after its input, and standard input has no name");
    names.push_back(fs::absolute(package.path).lexically_normal());
    if (!paths.insert(names.back()).second) refuse(verbatim(package.path) + " is given twice");
  }
  std::set<fs::path> own;
  fs::path shared = names.front().parent_path();
  for (const fs::path& name : names) {
    own.insert(name.filename());
    while (*name.lexically_relative(shared).begin() == "..") shared = shared.parent_path();
  }
  for (fs::path& name : names)
    name = own.size() == names.size() ? name.filename() : name.lexically_relative(shared);
  return names;
}

// A file that has a hidden name until all of it is on the disk.
class WholeFile {
 public:
  WholeFile(fs::path target, fs::perms permissions)
      : target_(std::move(target)),
        hidden_(target_.parent_path() / fmt::format(".nearjoin-{:08x}.part", std::random_device()())),
        descriptor_(open(hidden_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         (static_cast<mode_t>(permissions) & 0666) | 0600)) {
    check(descriptor_ >= 0);
  }
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile() {
    close(descriptor_);
    unlink(hidden_.c_str());
  }

  void append(std::string_view bytes) { buffer_.append(bytes); }

  void commit() {
    buffer_.drain();
    check(fsync(descriptor_) == 0 && rename(hidden_.c_str(), target_.c_str()) == 0);
  }

 private:
  void write_all(std::string_view bytes) const {
    for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      count = write(descriptor_, bytes.data(), bytes.size());
      check(count >= 0);
    }
  }

  void check(bool is_good) const {
    if (is_good) return;
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, "cannot write " + target_.string());
  }

  fs::path target_;
  fs::path hidden_;
  int descriptor_;
  formats::OutputBuffer buffer_{std::bind_front(&WholeFile::write_all, this)};
};

}  // namespace

// The package that is being written. An archive must be told a member's size first, so that waits in scratch
// space.
struct OutputFiles::Draft {
  Draft(const fs::path& target, const Package& package)
      : file(target, fs::status(package.path).permissions()),
        packed(formats::compressor(package.compression, std::bind_front(&WholeFile::append, &file))) {
    if (package.archive != formats::Archive::none) archive.emplace(package.archive, packed.write);
  }

  WholeFile file;
  formats::Compressor packed;
  std::optional<formats::ArchiveWriter> archive;
  engine::Scratch member_bytes;
  std::uint64_t member_size = 0;
  formats::Compressor member;
};

OutputFiles::OutputFiles(const fs::path& folder, std::vector<Package> packages,
                         std::span<const std::string> other_inputs)
    : packages_(std::move(packages)) {
  if (folder.empty()) refuse("⟦output_dir⟧ needs the name of a folder");
  std::map<std::pair<dev_t, ino_t>, std::string> inputs;
  const auto protect = [&](const std::string& path) {
    if (const auto identity = identity_of(path)) inputs.emplace(*identity, path);
  };
  for (const Package& package : packages_) protect(package.path);
  for (const std::string& path : other_inputs) {
    protect(path);
    if (path == "-" || !fs::is_directory(path)) continue;
    for (const fs::path& below :
         fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied))
      protect(below);
  }

  // A path such as new/../a.csv leads to its file only once the folders are there.
  std::set<fs::path> taken;
  for (const fs::path& name : names_of(packages_)) {
    const fs::path& target = targets_.emplace_back(folder / name);
    std::error_code failure;
    fs::create_directories(target.parent_path(), failure);
    if (failure) throw std::system_error(failure, "cannot make the folder " + target.parent_path().string());
    if (const auto identity = identity_of(target); identity && inputs.contains(*identity)) {
      refuse(fmt::format("{} would overwrite the input {}; give another ⟦output_dir⟧",
                         verbatim(target.string()), verbatim(inputs[*identity])));
    }
    if (fs::is_directory(target) ||
        !taken.insert(fs::canonical(target.parent_path()) / target.filename()).second)
      refuse(verbatim(target.string()) + " is a folder, or another output too; give another ⟦output_dir⟧");
  }
}

OutputFiles::~OutputFiles() = default;

formats::ByteSink OutputFiles::begin_file() {
  const Package& package = packages_.at(package_);
  if (!draft_) draft_ = std::make_unique<Draft>(targets_[package_], package);
  if (!draft_->archive) return draft_->packed.write;
  draft_->member_bytes = temporary_scratch();
  draft_->member_size = 0;
  draft_->member = formats::compressor(package.members[member_].compression, [this](std::string_view part) {
    draft_->member_bytes.append(part);
    draft_->member_size += part.size();
  });
  return draft_->member.write;
}

void OutputFiles::end_file() {
  const Package& package = packages_.at(package_);
  if (draft_->archive) {
    draft_->member.finish();
    draft_->archive->add(package.members[member_].name, draft_->member_bytes.read_at, draft_->member_size);
    if (++member_ < package.members.size()) return;
    draft_->archive->finish();
  }
  draft_->packed.finish();
  draft_->file.commit();
  draft_.reset();
  member_ = 0;
  ++package_;
}

}  // namespace nearjoin::cli
