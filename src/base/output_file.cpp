#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/user.h"

namespace perflet {
namespace {

bool can_be_replaced(const std::string& path, const struct stat& status) {
  const bool is_descriptor =
      path == "/dev/stdout" || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  return !is_descriptor && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

// Network file systems and FAT have no files without a name.
Fd create_unpublished(const std::string& temporary, mode_t mode) {
  const std::string folder = std::filesystem::path(temporary).replace_filename(".");
  Fd file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (file || errno != EOPNOTSUPP) return file;
  return Fd(open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

}  // namespace

std::string temporary_beside(const std::string& path) {
  return std::filesystem::path(path).replace_filename(
      fmt::format(".perflet-{:08x}", std::random_device()()));
}

OutputFile OutputFile::create(const std::string& path, mode_t mode) {
  if (path == "-") return {"standard output", "", Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))};
  if (path.empty()) throw Error::usage("the output's name is empty");

  const AsSudoUser rights;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno == ENAMETOOLONG) throw Error::system("cannot create {}", path);

  const bool in_place = exists && !can_be_replaced(path, status);
  const std::string temporary = in_place ? "" : temporary_beside(path);
  Fd file = in_place ? Fd(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY))
                     : create_unpublished(temporary, mode);
  if (!file) {
    const bool denied_under_sudo = errno == EACCES && sudo_user();
    throw Error::system("cannot create {}", path)
        .note("{}", denied_under_sudo ? "under sudo, output is written with your own rights" : "");
  }
  return {path, temporary, std::move(file)};
}

OutputFile::OutputFile(std::string path, std::string temporary_path, Fd file)
    : path_(std::move(path)), temporary_path_(std::move(temporary_path)), file_(std::move(file)) {}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : OutputFile(std::move(other.path_), std::exchange(other.temporary_path_, {}),
                 std::move(other.file_)) {}

OutputFile::~OutputFile() {
  if (is_in_place()) return;
  const AsSudoUser rights;
  unlink(temporary_path_.c_str());
}

void OutputFile::write(Bytes bytes) {
  write_all(file_.get(), bytes, path_);
}

void OutputFile::write_at(u64 offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) throw Error::system("cannot write {}", path_);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

// Only a rename replaces a file in one step, so a file without a name gets the temporary one first.
void OutputFile::publish_as(const std::string& path) {
  if (is_in_place()) return;

  const AsSudoUser rights;
  struct stat status{};
  const std::string self = fmt::format("/proc/self/fd/{}", fd());
  if (fstat(fd(), &status) != 0 ||
      (status.st_nlink == 0 &&
       linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      rename(temporary_path_.c_str(), path.c_str()) != 0) {
    throw Error::system("cannot create {}", path_);
  }
}

}  // namespace perflet
