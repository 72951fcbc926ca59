#include "base/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/folder_entry.h"
#include "base/stop_request.h"
#include "base/text.h"

namespace perflet {
namespace {

bool is_kernel_interface(const Fd& file) {
  constexpr std::array kinds{PROC_SUPER_MAGIC, SYSFS_MAGIC, TRACEFS_MAGIC, DEBUGFS_MAGIC,
                             SECURITYFS_MAGIC};
  struct statfs system{};
  return fstatfs(file.get(), &system) == 0 && std::ranges::contains(kinds, system.f_type);
}

void await_room(int fd, std::string_view name) {
  constexpr int patience_ms = 2000;

  pollfd request{.fd = fd, .events = POLLOUT};
  while (poll(&request, 1, patience_ms) == 0) {
    if (is_stop_requested()) throw Error("cannot finish {}: its reader has stalled", name);
  }
}

}  // namespace

std::optional<std::string> read_to_end(int fd) {
  std::string content;
  std::array<char, size_t{64} * 1024> chunk;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk.data(), chunk.size()))) {
    if (size < 0) return std::nullopt;
    content.append(chunk.data(), size);
  }
  return content;
}

std::optional<std::string> try_read_file(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_to_end(file.get()) : std::nullopt;
}

std::string read_file(const std::string& path) {
  const auto entry = FolderEntry::to_read(path);
  const Fd file = entry ? entry->open(O_RDONLY) : Fd();
  auto content = file ? read_to_end(file.get()) : std::nullopt;
  if (!content) throw Error::system("cannot read {}", path);
  return std::move(*content);
}

std::string read_setting(const std::string& path) {
  return std::string(trim(try_read_file(path).value_or("")));
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(path, failure), end; entry != end;
       entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<u64> numbered_entries(std::string_view folder, std::string_view stem) {
  std::vector<u64> numbers;
  for (const std::string& name : list_folder(std::string(folder))) {
    if (!name.starts_with(stem)) continue;
    if (const auto number = parse_integer<u64>(name.substr(stem.size()))) {
      numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

void write_all(int fd, Bytes bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN) {
      await_room(fd, name);
    } else {
      const bool is_source_gone = errno == EFAULT;
      throw Error::system("cannot write {}", name)
          .note("{}", is_source_gone ? "its source was cut short while it was being read" : "");
    }
  }
}

Fd open_regular_file(const std::string& path) {
  const auto entry = FolderEntry::to_read(path);
  const Fd handle = entry ? entry->open(O_PATH) : Fd();
  if (!entry || !handle) return {};

  errno = EINVAL;
  return is_kernel_interface(handle) ? Fd() : entry->open_regular();
}

}  // namespace perflet
