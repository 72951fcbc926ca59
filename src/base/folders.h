#pragma once

#include <sys/types.h>

#include <filesystem>

// Output that is more than one file. Under sudo, all of it is made with the user's rights.
namespace perflet {

void make_private_folder(const std::filesystem::path& path);

// Throws if that name is anything but a folder of the user's own: a link could lead anywhere.
void make_or_reuse_private_folder(const std::filesystem::path& path);

// Makes those of the folders along `path` that are missing, with `mode` less the umask.
void make_folders(const std::filesystem::path& path, mode_t mode);

// Replaces whatever has the name, in one step.
void make_link(const std::filesystem::path& target, const std::filesystem::path& path);

// Keeps modes, and copies symbolic links as links. `to` must not exist.
void copy_tree(const std::filesystem::path& from, const std::filesystem::path& to);

// Removes what it can, folders that are not writable included.
void remove_tree(const std::filesystem::path& path);

// A temporary name. Whatever still has it is removed with this object.
class Staged {
 public:
  explicit Staged(std::filesystem::path path) : path_(std::move(path)) {}
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() { remove_tree(path_); }

  const std::filesystem::path& path() const { return path_; }
  void rename_to(const std::filesystem::path& path) const;

 private:
  std::filesystem::path path_;
};

}  // namespace perflet
