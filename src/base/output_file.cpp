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

std::string temporary_beside(const std::string& path) {
  return std::filesystem::path(path).replace_filename(
      fmt::format(".perflet-{:08x}", std::random_device()()));
}

void keep_as_old(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || status.st_size == 0) return;

  const std::string old = path + ".old";
  if (rename(path.c_str(), old.c_str()) != 0) {
    throw Error::system("cannot rename {} to {}", path, old);
  }
}

}  // namespace

OutputFile OutputFile::create(const std::string& path, mode_t mode) {
  if (path == "-") return {"standard output", "", Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))};

  const AsSudoUser rights;
  struct stat status{};
  const bool in_place = stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string temporary = in_place ? "" : temporary_beside(path);
  Fd file(in_place ? open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY)
                   : open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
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
  if (temporary_path_.empty()) return;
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

void OutputFile::publish(Previous previous) {
  if (temporary_path_.empty()) return;

  const AsSudoUser rights;
  if (previous == Previous::keep_as_old) keep_as_old(path_);
  if (rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    throw Error::system("cannot create {}", path_);
  }
  temporary_path_.clear();
}

}  // namespace perflet
