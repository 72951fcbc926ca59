#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/stop_request.h"
#include "base/user.h"

namespace perflet {
namespace {

bool is_written_in_place(const FolderEntry& entry) {
  const auto status = entry.status();
  return entry.is_descriptor() ||
         (status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode));
}

// A FIFO opens once it has a reader. Waiting for one in open(2) would miss a request to stop.
Fd open_in_place(const FolderEntry& entry) {
  constexpr useconds_t pause = 10'000;

  const auto status = entry.status();
  if (!status || !S_ISFIFO(status->st_mode)) return entry.open(O_WRONLY);
  while (true) {
    Fd fifo = entry.open(O_WRONLY | O_NONBLOCK);
    if (fifo || errno != ENXIO) return fifo;
    errno = EINTR;
    if (is_stop_requested()) return {};
    usleep(pause);
  }
}

// Network file systems and FAT have no files without a name.
Fd create_unpublished(const FolderEntry& temporary, mode_t mode) {
  Fd file(openat(temporary.folder(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (file || errno != EOPNOTSUPP) return file;
  return temporary.open(O_RDWR | O_CREAT | O_EXCL, mode);
}

bool give_name(int fd, const std::string& path) {
  const auto entry = FolderEntry::at(path);
  return entry && linkat(AT_FDCWD, path_of_descriptor(fd).c_str(), entry->folder(), entry->name(),
                         AT_SYMLINK_FOLLOW) == 0;
}

Error creation_failure(const std::string& path) {
  const bool denied_under_sudo = errno == EACCES && sudo_user();
  return Error::system("cannot create {}", path)
      .note("{}", denied_under_sudo ? "under sudo, output is written with your own rights" : "");
}

}  // namespace

std::string temporary_beside(const std::string& path) {
  return std::filesystem::path(path).replace_filename(
      formatted(".perflet-{:08x}", std::random_device()()));
}

OutputFile OutputFile::create(const std::string& path, mode_t mode) {
  if (path == "-") return {"standard output", "", Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))};
  if (path.empty()) throw Error::usage("the output's name is empty");

  const AsSudoUser rights;
  // A link of the user's own that leads nowhere is replaced like any other.
  const auto entry = FolderEntry::to_write(path);
  if (!entry && (errno == EACCES || errno == ENAMETOOLONG)) throw creation_failure(path);
  if (!entry || !is_written_in_place(*entry)) return create_regular(path, mode);

  Fd file = open_in_place(*entry);
  if (!file) throw creation_failure(path);
  return {path, "", std::move(file)};
}

OutputFile OutputFile::create_regular(const std::string& path, mode_t mode) {
  const AsSudoUser rights;
  const std::string temporary = temporary_beside(path);
  const auto entry = FolderEntry::at(temporary);
  Fd file = entry ? create_unpublished(*entry, mode) : Fd();
  if (!file) throw creation_failure(path);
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
  if (const auto entry = FolderEntry::at(temporary_path_)) {
    unlinkat(entry->folder(), entry->name(), 0);
  }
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
  if (fstat(fd(), &status) != 0 || (status.st_nlink == 0 && !give_name(fd(), temporary_path_)) ||
      !rename_entry(temporary_path_, path)) {
    throw Error::system("cannot create {}", path_);
  }
}

}  // namespace perflet
