#include "base/folders.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/output_file.h"
#include "base/user.h"

namespace perflet {
namespace {

namespace fs = std::filesystem;

// A copy belongs to whoever makes it, so it must not run as its owner.
constexpr mode_t copied_mode_bits = S_ISVTX | ACCESSPERMS;

FolderEntry entry_to_create(const fs::path& path) {
  auto entry = FolderEntry::at(path);
  if (!entry) throw Error::system("cannot create {}", path.string());
  return std::move(*entry);
}

// chmod(2) would follow a link that has taken the name.
bool set_mode(const FolderEntry& entry, mode_t mode) {
  return fchmodat(entry.folder(), entry.name(), mode, AT_SYMLINK_NOFOLLOW) == 0;
}

// Returns false if `folder` cannot be read.
bool for_each_child(const FolderEntry& folder, const auto& visit) {
  const Fd self = folder.open(O_RDONLY | O_DIRECTORY);
  if (!self) return false;

  for (const std::string& name : list_folder(path_of_descriptor(self.get()))) {
    visit(FolderEntry(Fd(fcntl(self.get(), F_DUPFD_CLOEXEC, 0)), name));
  }
  return true;
}

void copy_content(const Fd& source, const fs::path& from, const fs::path& to) {
  constexpr size_t step = size_t{1} << 30;

  if (!source) throw Error::system("cannot read {}", from.string());
  OutputFile copy = OutputFile::create_regular(to);
  while (const ssize_t sent = sendfile(copy.fd(), source.get(), nullptr, step)) {
    if (sent < 0) throw Error::system("cannot copy {}", from.string());
  }
  copy.publish();
}

// `source` is what `from` names. It is read with perflet's own rights: under sudo, it may well be
// root's.
void copy_entry(const FolderEntry& source, const fs::path& from, const fs::path& to) {
  const auto status = source.status();
  if (!status) throw Error::system("cannot read {}", from.string());

  if (S_ISLNK(status->st_mode)) return make_link(fs::read_symlink(source.path()), to);
  if (S_ISDIR(status->st_mode)) {
    make_private_folder(to);
    const auto copy_child = [&](const FolderEntry& child) {
      copy_entry(child, from / child.name(), to / child.name());
    };
    if (!for_each_child(source, copy_child)) throw Error::system("cannot read {}", from.string());
  } else if (S_ISREG(status->st_mode)) {
    copy_content(source.open_regular(), from, to);
  } else {
    throw Error("cannot copy {}: it is neither a file nor a folder", from.string());
  }

  const AsSudoUser rights;
  if (!set_mode(entry_to_create(to), status->st_mode & copied_mode_bits)) {
    throw Error::system("cannot give the copy of {} its mode", from.string());
  }
}

void remove_entry(const FolderEntry& entry) {
  const auto status = entry.status();
  const bool is_folder = status && S_ISDIR(status->st_mode);
  if (is_folder) {
    set_mode(entry, S_IRWXU);
    for_each_child(entry, remove_entry);
  }
  unlinkat(entry.folder(), entry.name(), is_folder ? AT_REMOVEDIR : 0);
}

}  // namespace

void make_private_folder(const fs::path& path) {
  const AsSudoUser rights;
  const FolderEntry entry = entry_to_create(path);
  if (mkdirat(entry.folder(), entry.name(), S_IRWXU) != 0) {
    throw Error::system("cannot create {}", path.string());
  }
}

void make_or_reuse_private_folder(const fs::path& path) {
  const auto status = entry_to_create(path).status();
  if (!status) return make_private_folder(path);
  if (!S_ISDIR(status->st_mode) || status->st_uid != (sudo_user() ? sudo_user()->uid : geteuid())) {
    throw Error("cannot write to {}: it is there already, and is not a folder of yours",
                path.string());
  }
}

void make_folders(const fs::path& path, mode_t mode) {
  const AsSudoUser rights;
  if (path.empty() || FolderEntry::at(path / "")) return;
  if (errno != ENOENT) throw Error::system("cannot create {}", path.string());

  make_folders(path.parent_path(), mode);
  const FolderEntry entry = entry_to_create(path);
  if (mkdirat(entry.folder(), entry.name(), mode) != 0 && errno != EEXIST) {
    throw Error::system("cannot create {}", path.string());
  }
}

void make_link(const fs::path& target, const fs::path& path) {
  const AsSudoUser rights;
  const Staged link(temporary_beside(path));
  const FolderEntry entry = entry_to_create(link.path());
  if (symlinkat(target.c_str(), entry.folder(), entry.name()) != 0) {
    throw Error::system("cannot create {}", path.string());
  }
  link.rename_to(path);
}

void copy_tree(const fs::path& from, const fs::path& to) {
  const auto folder = FolderEntry::to_read(from.parent_path() / ".");
  const auto source = folder ? folder->child(from.filename()) : std::nullopt;
  if (!source) throw Error::system("cannot read {}", from.string());
  copy_entry(*source, from, to);
}

void remove_tree(const fs::path& path) {
  const AsSudoUser rights;
  if (const auto entry = FolderEntry::at(path)) remove_entry(*entry);
}

void Staged::rename_to(const fs::path& path) const {
  const AsSudoUser rights;
  if (!rename_entry(path_, path)) {
    throw Error::system("cannot create {}", path.string());
  }
}

}  // namespace perflet
