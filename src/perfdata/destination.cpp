#include "perfdata/destination.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/folders.h"
#include "base/text.h"
#include "base/user.h"

namespace perflet::perfdata {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kcore_folder_prefix = "kcore_dir";

bool is_part_of_recording(std::string_view name) {
  const auto [stem, number] = cut(name, ".");
  return name == "data" || (stem == "data" && parse_integer<u32>(number)) ||
         name.starts_with(kcore_folder_prefix);
}

bool is_folder(const std::string& path) {
  std::error_code absent;
  return fs::is_directory(fs::symlink_status(path, absent));
}

void refuse_other_folder(const std::string& path) {
  if (is_folder(path) && !std::ranges::all_of(list_folder(path), is_part_of_recording)) {
    throw Error("{} is a folder, and not a recording to be replaced", path);
  }
}

// Whether `path` is `place`, or is somewhere in it.
bool is_within(const std::string& path, const std::string& place) {
  std::error_code absent;
  fs::path step =
      fs::weakly_canonical(fs::absolute(path == "-" ? "/dev/stdin" : path, absent), absent);
  for (; step.has_relative_path(); step = step.parent_path()) {
    if (fs::equivalent(step, place, absent)) return true;
  }
  return false;
}

std::string checked(std::string path, const std::string& input) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (path == "-") return path;

  if (is_within(fs::path(path).replace_filename("."), input)) {
    throw Error("cannot write {} inside the recording that it is made from", path);
  }
  const AsSudoUser rights;
  refuse_other_folder(path);
  if (access(path.c_str(), F_OK) == 0) refuse_other_folder(path + ".old");
  return path;
}

}  // namespace

Destination::Destination(const std::string& path, const std::string& input)
    : path_(checked(path, input)),
      file_(OutputFile::create(path_)),
      is_stream_(path_ == "-" || lseek(file_.fd(), 0, SEEK_CUR) != 0),
      keeps_previous_(!is_within(input, path_ + ".old")) {}

void Destination::publish(const FolderFiller& add_to_folder) {
  if (file_.is_in_place()) return;

  // Taking a name needs room on the disk, so that is done before anything is moved.
  const Staged staged(temporary_beside(path_));
  if (add_to_folder) {
    make_private_folder(staged.path());
    add_to_folder(staged.path());
  }
  file_.publish_as(add_to_folder ? staged.path() / "data" : staged.path());
  set_previous_aside();
  staged.rename_to(path_);
}

void Destination::set_previous_aside() const {
  const AsSudoUser rights;
  struct stat status{};
  if (lstat(path_.c_str(), &status) != 0) return;

  if (!keeps_previous_) {
    const Staged unwanted(temporary_beside(path_));
    rename_entry(path_, unwanted.path());
    return;
  }

  const std::string old = path_ + ".old";
  if (S_ISREG(status.st_mode) && status.st_size == 0) return remove_tree(path_);
  // A rename replaces only a file by a file.
  if (is_folder(old) || is_folder(path_)) {
    refuse_other_folder(old);
    remove_tree(old);
  }
  if (!rename_entry(path_, old)) {
    throw Error::system("cannot rename {} to {}", path_, old);
  }
}

std::vector<fs::path> kcore_folders_in(const std::string& path) {
  std::vector<fs::path> folders;
  for (const std::string& name : list_folder(path)) {
    if (name.starts_with(kcore_folder_prefix)) folders.push_back(fs::path(path) / name);
  }
  return folders;
}

}  // namespace perflet::perfdata
