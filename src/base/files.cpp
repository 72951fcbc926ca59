#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace perflet {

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
  auto content = try_read_file(path);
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

void write_all(int fd, Bytes bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) throw Error::system("cannot write {}", name);
    bytes = bytes.subspan(written);
  }
}

Fd open_regular_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return {};
  }
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

}  // namespace perflet
