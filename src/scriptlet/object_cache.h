#pragma once

#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scriptlet/cache_folder.h"
#include "scriptlet/clang.h"

namespace perflet::scriptlet {

// The cache's place for one source, compiled with one compiler and set of flags, on this kernel.
// Make it before compiling: what changes after that moment is not trusted.
class CachedObject {
 public:
  CachedObject(const CacheFolder& cache, const Clang& clang, const std::string& source,
               std::span<const std::string> flags);

  // Nothing, if any input has changed.
  std::optional<Clang::Outcome> find() const;

  void store(const Clang::Outcome& outcome) const;

 private:
  const CacheFolder& cache_;
  std::string name_;
  std::vector<std::string> include_folders_;
  bool cacheable_ = true;
  timespec started_{};
};

}  // namespace perflet::scriptlet
