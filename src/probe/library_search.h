#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probe/linker_cache.h"

namespace perflet::probe {

// Whether people call the file `name`: "libc.so.6" is also "libc.so", "libc" and "c".
bool is_library_called(std::string_view file_name, std::string_view name);

bool is_x86_64_elf(const std::string& path);

// Finds libraries where the dynamic linker would, for one program.
class LibrarySearch {
 public:
  // `program` may be empty, or a script, and then has no say.
  explicit LibrarySearch(std::string program);

  // Of the versions that there are, the one that the program needs, or else the newest.
  std::optional<std::string> find(const std::string& name) const;

  // `user` is the program, or a library of it.
  std::optional<std::string> find_needed(const std::string& soname, const std::string& user) const;

 private:
  using NameTest = std::function<bool(std::string_view file_name)>;

  std::optional<std::string> find_among_needed(const NameTest& is_wanted) const;
  std::optional<std::string> find_first(const NameTest& is_wanted, const std::string& user) const;
  std::vector<std::string> folders_before_cache(const std::string& user) const;

  std::string program_;
  std::vector<CachedLibrary> cache_;
};

}  // namespace perflet::probe
