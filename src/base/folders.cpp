#include "base/folders.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/output_file.h"
#include "base/user.h"

namespace perflet {
namespace {

namespace fs = std::filesystem;

// A copy belongs to whoever makes it, so it must not run as its owner.
constexpr mode_t copied_mode_bits = S_ISVTX | ACCESSPERMS;

// The source is opened with perflet's own rights: under sudo, it may well be root's.
void copy_regular_file(const fs::path& from, const fs::path& to) {
  constexpr size_t step = size_t{1} << 30;

  const Fd source = open_regular_file(from);
  if (!source) throw Error::system("cannot read {}", from.string());
  OutputFile copy = OutputFile::create(to);
  while (const ssize_t sent = sendfile(copy.fd(), source.get(), nullptr, step)) {
    if (sent < 0) throw Error::system("cannot copy {}", from.string());
  }
  copy.publish();
}

}  // namespace

void make_private_folder(const fs::path& path) {
  const AsSudoUser rights;
  if (mkdir(path.c_str(), S_IRWXU) != 0) throw Error::system("cannot create {}", path.string());
}

void make_or_reuse_private_folder(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return make_private_folder(path);
  if (!S_ISDIR(status.st_mode) || status.st_uid != (sudo_user() ? sudo_user()->uid : geteuid())) {
    throw Error("cannot write to {}: it is there already, and is not a folder of yours",
                path.string());
  }
}

void copy_tree(const fs::path& from, const fs::path& to) {
  struct stat status{};
  if (lstat(from.c_str(), &status) != 0) throw Error::system("cannot read {}", from.string());

  if (S_ISLNK(status.st_mode)) {
    const fs::path target = fs::read_symlink(from);
    const AsSudoUser rights;
    return fs::create_symlink(target, to);
  }
  if (S_ISDIR(status.st_mode)) {
    if (access(from.c_str(), R_OK) != 0) throw Error::system("cannot read {}", from.string());
    make_private_folder(to);
    for (const std::string& name : list_folder(from)) copy_tree(from / name, to / name);
  } else if (S_ISREG(status.st_mode)) {
    copy_regular_file(from, to);
  } else {
    throw Error("cannot copy {}: it is neither a file nor a folder", from.string());
  }

  const AsSudoUser rights;
  if (chmod(to.c_str(), status.st_mode & copied_mode_bits) != 0) {
    throw Error::system("cannot give the copy of {} its mode", from.string());
  }
}

void remove_tree(const fs::path& path) {
  const AsSudoUser rights;
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path, ignored))) {
    chmod(path.c_str(), S_IRWXU);
    for (const std::string& name : list_folder(path)) remove_tree(path / name);
  }
  fs::remove(path, ignored);
}

void Staged::rename_to(const fs::path& path) const {
  const AsSudoUser rights;
  if (rename(path_.c_str(), path.c_str()) != 0) {
    throw Error::system("cannot create {}", path.string());
  }
}

}  // namespace perflet
