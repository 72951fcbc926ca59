#pragma once

#include <filesystem>
#include <functional>
#include <map>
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
  // Contents, by their paths within a folder.
  using Files = std::map<std::string, std::string>;

  CacheFolder();

  // The path of the folder `name`, which is first filled from `make` unless it is there. If the
  // cache has no room, it is a temporary one.
  std::string provide(const std::string& name, const std::function<Files()>& make);

  bool holds(const std::string& path) const { return path.starts_with(root_.string() + '/'); }

  std::optional<std::string> read(const std::string& name) const;

  // Readers see the old content or the new, never a part.
  void write(const std::string& name, std::string_view content) const;

 private:
  void become_temporary(std::string_view reason);

  std::filesystem::path root_;
  std::optional<TemporaryFolder> temporary_;
};

}  // namespace perflet::scriptlet
