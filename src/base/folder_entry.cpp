#include "base/folder_entry.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <mutex>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "base/user.h"

namespace perflet {
namespace {

// The kernel's own limit.
constexpr int most_links = 40;

struct stat status_of(const Fd& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status;
}

// Only the kernel makes those, and their text need not be a path.
bool is_in_proc(const Fd& link) {
  struct statfs system{};
  return fstatfs(link.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

class Walk {
 public:
  enum class Purpose { reading, writing, naming };

  Walk(const std::string& path, Purpose purpose) : path_(path), purpose_(purpose) {}

  std::optional<FolderEntry> run() && {
    if (!go_through(path_)) return std::nullopt;

    while (!names_.empty()) {
      name_ = std::move(names_.back());
      names_.pop_back();
      if (purpose_ != Purpose::reading) is_below_shared_ |= is_shared(status_of(folder_));
      if (!step()) return std::nullopt;
    }
    return FolderEntry(std::move(folder_), std::move(name_));
  }

 private:
  Fd open_name(int flags) const {
    return Fd(openat(folder_.get(), name_.c_str(), O_PATH | O_CLOEXEC | flags));
  }

  bool go_through(std::string_view path) {
    errno = ENOENT;
    if (path.empty()) return false;

    const std::vector<std::string_view> names = split(path, "/");
    if (path.ends_with('/')) names_.emplace_back(".");
    names_.insert(names_.end(), names.rbegin(), names.rend());
    if (path.starts_with('/') || !folder_) {
      folder_ = Fd(open(path.starts_with('/') ? "/" : ".", O_PATH | O_CLOEXEC));
      is_below_shared_ = false;
    }
    return static_cast<bool>(folder_);
  }

  bool step() {
    const bool is_last = names_.empty();
    if (is_last && purpose_ == Purpose::naming) return true;
    if (!is_last) {
      if (Fd next = open_name(O_NOFOLLOW | O_DIRECTORY)) {
        folder_ = std::move(next);
        return true;
      }
      if (errno != ENOTDIR) return false;
    }

    const Fd found = open_name(O_NOFOLLOW);
    if (!found) return is_last && errno == ENOENT;
    const struct stat status = status_of(found);
    if (S_ISLNK(status.st_mode)) return follow(found, status);
    if (is_last && is_below_shared_ && S_ISFIFO(status.st_mode) && is_foreign(status)) {
      return refuse("FIFO", status);
    }
    errno = ENOTDIR;
    return is_last;
  }

  bool follow(const Fd& link, const struct stat& status) {
    if (is_in_proc(link)) {
      folder_ = open_name(0);
      name_.clear();
      return static_cast<bool>(folder_);
    }
    if (is_planted(status)) return refuse("symbolic link", status);

    errno = ELOOP;
    if (++links_ > most_links) return false;
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlinkat(link.get(), "", target.data(), target.size());
    return size >= 0 && go_through({target.data(), static_cast<size_t>(size)});
  }

  bool is_planted(const struct stat& link) const {
    if (!is_foreign(link)) return false;
    if (purpose_ != Purpose::reading) return is_below_shared_ || names_.empty();

    const struct stat folder = status_of(folder_);
    return is_shared(folder) && folder.st_uid != link.st_uid;
  }

  // Some files are looked for again and again.
  bool refuse(std::string_view kind, const struct stat& status) const {
    static std::mutex mutex;
    static std::set<std::pair<dev_t, ino_t>> refused;

    if (const std::scoped_lock lock(mutex); refused.emplace(status.st_dev, status.st_ino).second) {
      log::warning("{} is not used: `{}` is a {} that user {} may have planted", path_, name_, kind,
                   status.st_uid);
    }
    errno = EACCES;
    return false;
  }

  const std::string& path_;
  Purpose purpose_;

  Fd folder_;
  std::string name_;
  std::vector<std::string> names_;  // Those still to come, with the next at the back.
  int links_ = 0;
  bool is_below_shared_ = false;
};

}  // namespace

std::optional<FolderEntry> FolderEntry::to_read(const std::string& path) {
  return Walk(path, Walk::Purpose::reading).run();
}

std::optional<FolderEntry> FolderEntry::to_write(const std::string& path) {
  return Walk(path, Walk::Purpose::writing).run();
}

std::optional<FolderEntry> FolderEntry::at(const std::string& path) {
  return Walk(path, Walk::Purpose::naming).run();
}

std::optional<struct stat> FolderEntry::status() const {
  struct stat status{};
  const bool exists = fstatat(folder(), name(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0;
  return exists ? std::optional(status) : std::nullopt;
}

Fd FolderEntry::open(int flags, mode_t mode) const {
  flags |= O_CLOEXEC | O_NOCTTY;
  return Fd(is_descriptor() ? ::open(path().c_str(), flags, mode)
                            : openat(folder(), name(), flags | O_NOFOLLOW, mode));
}

// Between the two checks, a user without privilege can put a FIFO there, but no device.
Fd FolderEntry::open_regular() const {
  const auto is_regular = [](const struct stat& status) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode);
  };

  const auto before = status();
  Fd file = before && is_regular(*before) ? open(O_RDONLY | O_NONBLOCK) : Fd();
  return file && is_regular(status_of(file)) ? std::move(file) : Fd();
}

std::optional<FolderEntry> FolderEntry::child(const std::string& name) const {
  Fd self = open(O_PATH | O_DIRECTORY);
  return self ? std::optional(FolderEntry(std::move(self), name)) : std::nullopt;
}

std::string FolderEntry::path() const {
  return path_of_descriptor(folder()) + (is_descriptor() ? "" : "/") + name_;
}

// In a user namespace, root's files may be shown as those of an unknown user. So is `/`.
bool is_foreign(const struct stat& status) {
  const uid_t owner = status.st_uid;
  if (owner == 0 || owner == geteuid() || (sudo_user() && owner == sudo_user()->uid)) return false;

  struct stat root{};
  return stat("/", &root) != 0 || root.st_uid != owner;
}

bool is_shared(const struct stat& folder) {
  return (folder.st_mode & S_IWOTH) != 0;
}

bool rename_entry(const std::string& from, const std::string& to) {
  const auto source = FolderEntry::at(from);
  const auto target = source ? FolderEntry::at(to) : std::nullopt;
  return source && target &&
         renameat(source->folder(), source->name(), target->folder(), target->name()) == 0;
}

std::string path_of_descriptor(int fd) {
  return formatted("/proc/self/fd/{}", fd);
}

}  // namespace perflet
