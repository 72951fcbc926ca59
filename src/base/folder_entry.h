#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/fd.h"

namespace perflet {

// A name in a folder that is held open, so that what is checked and what is then done concern the
// same folder, whatever is renamed meanwhile.
//
// Paths are followed a name at a time, since few machines have fs.protected_symlinks cover all
// that root needs. A link that another user may have planted is warned of, and fails with EACCES.
// On any failure, `errno` says why.
class FolderEntry {
 public:
  // What `path` leads to. Another user's link in a shared folder is not followed, unless the folder
  // is that user's too.
  static std::optional<FolderEntry> to_read(const std::string& path);

  // The same, through no link of another user's that is the last name or anywhere below a shared
  // folder. Nor may the path end at such a user's FIFO there.
  static std::optional<FolderEntry> to_write(const std::string& path);

  // The last name itself, to be created, renamed or removed. Its folder is found as for writing.
  static std::optional<FolderEntry> at(const std::string& path);

  FolderEntry(Fd folder, std::string name) : folder_(std::move(folder)), name_(std::move(name)) {}

  int folder() const { return folder_.get(); }
  const char* name() const { return name_.c_str(); }

  // Whether /proc has led straight to an open file, as for /dev/stdout.
  bool is_descriptor() const { return name_.empty(); }

  // Neither follows a link.
  std::optional<struct stat> status() const;
  Fd open(int flags, mode_t mode = 0) const;

  // Refuses a FIFO, which would block, and a device, which opening can act on.
  Fd open_regular() const;

  // A name in the folder that this is.
  std::optional<FolderEntry> child(const std::string& name) const;

  // For calls that take no folder. It is good while this lives.
  std::string path() const;

 private:
  Fd folder_;
  std::string name_;
};

// Whether the owner is neither root, nor the user, nor the user behind sudo.
bool is_foreign(const struct stat& status);

// Whether everyone may add names to a folder, as to /tmp.
bool is_shared(const struct stat& folder);

// rename(2), between the entries at two paths.
bool rename_entry(const std::string& from, const std::string& to);

// The name by which /proc leads to an open file.
std::string path_of_descriptor(int fd);

}  // namespace perflet
