#include "scriptlet/cache_folder.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/log.h"
#include "base/output_file.h"

namespace perflet::scriptlet {
namespace {

namespace fs = std::filesystem;

// Many systems give each user a group of the same name, and then let groups write by default.
// Under an access list, the group's bits stand for whoever that names.
bool is_group_private(const fs::path& path, gid_t id) {
  const passwd* user = getpwuid(geteuid());
  const group* members = getgrgid(id);
  return geteuid() != 0 && user != nullptr && members != nullptr && user->pw_gid == id &&
         std::string_view(user->pw_name) == members->gr_name && members->gr_mem[0] == nullptr &&
         getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) < 0;
}

// Whether nobody else can replace what this user puts into the folder.
bool is_safe_parent(const fs::path& path, const struct stat& folder) {
  const bool open_to_others = is_shared(folder) || ((folder.st_mode & S_IWGRP) != 0 &&
                                                    !is_group_private(path, folder.st_gid));
  return S_ISDIR(folder.st_mode) && (folder.st_uid == geteuid() || folder.st_uid == 0) &&
         (!open_to_others || (folder.st_mode & S_ISVTX) != 0);
}

// Walks down from the root, so that nothing is created below a folder that is not safe.
std::optional<fs::path> prepare_below(const fs::path& parent) {
  std::error_code failure;
  const fs::path wanted = fs::weakly_canonical(parent, failure) / "perflet";
  if (failure || !parent.is_absolute()) return std::nullopt;
  if (!FolderEntry::at(parent / "perflet") && errno != ENOENT) return std::nullopt;

  fs::path path;
  struct stat status{};
  for (const fs::path& part : wanted) {
    path /= part;
    mkdir(path.c_str(), 0700);
    if (lstat(path.c_str(), &status) != 0 || !is_safe_parent(path, status)) return std::nullopt;
  }
  const bool is_private = status.st_uid == geteuid() && (status.st_mode & 077) == 0;
  return is_private && access(path.c_str(), W_OK) == 0 ? std::optional(path) : std::nullopt;
}

std::optional<fs::path> find_private_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME")) {
    if (auto folder = prepare_below(cache)) return folder;
  }
  if (const char* home = std::getenv("HOME")) {
    if (auto folder = prepare_below(fs::path(home) / ".cache")) return folder;
  }
  const passwd* user = getpwuid(geteuid());
  if (user == nullptr || access(user->pw_dir, W_OK) != 0) return std::nullopt;
  return prepare_below(fs::path(user->pw_dir) / ".cache");
}

}  // namespace

CacheFolder::CacheFolder() {
  if (auto folder = find_private_folder()) {
    root_ = std::move(*folder);
  } else {
    become_temporary("there is no private folder for it");
  }
}

void CacheFolder::become_temporary(std::string_view reason) {
  log::verbose("not using a cache: {}", reason);
  root_ = temporary_.emplace().path();
}

std::string CacheFolder::provide(const std::string& name, const std::function<Files()>& make) {
  // Written last. A file is whole or absent, but a run can be killed between two.
  const std::string seal = name + "/.complete";
  if (fs::exists(root_ / seal)) return root_ / name;

  const Files files = make();
  const auto write_all_files = [&] {
    for (const auto& [file, content] : files) write(formatted("{}/{}", name, file), content);
    write(seal, "");
  };
  try {
    write_all_files();
  } catch (const std::exception& error) {
    if (temporary_) throw;
    become_temporary(error.what());
    write_all_files();
  }
  return root_ / name;
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  return try_read_file(root_ / name);
}

// Not an OutputFile, which under sudo would belong to the user.
void CacheFolder::write(const std::string& name, std::string_view content) const {
  const fs::path path = root_ / name;
  fs::create_directories(path.parent_path());

  const std::string temporary = temporary_beside(path);
  try {
    const Fd file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) throw Error::system("cannot create {}", temporary);
    write_all(file.get(), bytes_of(content), temporary);
    fs::rename(temporary, path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace perflet::scriptlet
