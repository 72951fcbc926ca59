#include "scriptlet/cache_folder.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"

namespace perflet::scriptlet {
namespace {

namespace fs = std::filesystem;

// Whether nobody else can replace what this user puts into the folder.
bool is_safe_parent(const struct stat& folder) {
  const bool open_to_group = (folder.st_mode & S_IWGRP) != 0 && folder.st_gid != getegid();
  const bool open_to_others = open_to_group || (folder.st_mode & S_IWOTH) != 0;
  return S_ISDIR(folder.st_mode) && (folder.st_uid == geteuid() || folder.st_uid == 0) &&
         (!open_to_others || (folder.st_mode & S_ISVTX) != 0);
}

// Walks down from the root, so that nothing is created below a folder that is not safe.
std::optional<fs::path> prepare_below(const fs::path& parent) {
  std::error_code failure;
  const fs::path wanted = fs::weakly_canonical(parent, failure) / "perflet";
  if (failure || !parent.is_absolute()) return std::nullopt;

  fs::path path;
  struct stat status{};
  for (const fs::path& part : wanted) {
    path /= part;
    mkdir(path.c_str(), 0700);
    if (lstat(path.c_str(), &status) != 0 || !is_safe_parent(status)) return std::nullopt;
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
    return;
  }
  log::verbose("no private folder for a cache: compiled scriptlets are not kept");
  root_ = temporary_.emplace().path();
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  return try_read_file(path_of(name));
}

void CacheFolder::write(const std::string& name, std::string_view content) const {
  const fs::path path = path_of(name);
  fs::create_directories(path.parent_path());

  std::string temporary = path.string() + ".XXXXXX";
  const Fd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) throw Error::system("cannot create {}", temporary);
  write_all(file.get(), bytes_of(content), temporary);
  fs::rename(temporary, path);
}

}  // namespace perflet::scriptlet
