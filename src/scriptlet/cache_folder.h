#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/temporary_folder.h"

namespace perflet::scriptlet {

// A folder that only this user can change. What is in it ends up running in the kernel, so a
// folder that anyone else could tamper with is never used: root under `sudo -E` passes over the
// caller's home, and with no safe place the folder is a temporary one.
class CacheFolder {
 public:
  CacheFolder();

  std::filesystem::path path_of(const std::string& name) const { return root_ / name; }

  std::optional<std::string> read(const std::string& name) const;

  // Readers see the old content or the new, never a part.
  void write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path root_;
  std::optional<TemporaryFolder> temporary_;
};

}  // namespace perflet::scriptlet
