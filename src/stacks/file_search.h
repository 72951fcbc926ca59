#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "binary/decompress.h"
#include "stacks/module.h"
#include "stacks/provenance.h"

namespace perflet::stacks {

// An ELF file that any thread may read.
struct FoundFile {
  // Nothing, if it is not ELF. It may be compressed as a whole, as kernel modules are.
  static std::optional<FoundFile> open(Fd file, std::string path);
  static std::optional<FoundFile> view(binary::Unpacked content, std::string path);
  static FoundFile of(binary::ElfFile elf, std::string path);

  // Whether it is of the build that a recording gives this id for.
  bool has_id(const perfdata::BuildId& recorded) const;

  binary::Unpacked content;
  binary::ElfFile elf;
  std::string path;
  perfdata::BuildId id;
  Bytes whole_id;  // It can be longer than a recording has room for.
  bool is_whole = true;
};

// The whole of a regular file, or nothing.
std::optional<Mapping> map_file(const Fd& file);

// The places on this machine that may have the files of one recording. Any thread may use it.
class FileSearch {
 public:
  FileSearch(const perfdata::Reader& reader, NameOptions options);

  const NameOptions& options() const { return options_; }
  const Provenance& provenance() const { return provenance_; }

  // Empty if the recording does not tell.
  const perfdata::BuildId& kernel_id() const { return kernel_id_; }

  // Whether the running kernel is of the recorded build.
  bool is_running_kernel() const;

  // Whether a file in /tmp, where anyone can write, may have this owner.
  bool trusts(uid_t owner) const;

  // The entries for a build in perf's caches. `kind` is "elf", "debug", "vdso" or "kallsyms".
  std::vector<std::string> cached(const perfdata::BuildId& id, std::string_view kind) const;

  // The first of `paths` that is of this build.
  static std::optional<FoundFile> first_with(const perfdata::BuildId& id,
                                             const std::vector<std::string>& paths);

  // From perf's caches, or from where distributions put debug files.
  std::optional<FoundFile> installed_debug_file(const perfdata::BuildId& id) const;

  // The separate debug file of `code`, from those places or by its debug link.
  std::optional<FoundFile> installed_debug_file(const FoundFile& code) const;

 private:
  NameOptions options_;
  Provenance provenance_;
  perfdata::BuildId kernel_id_;
  std::vector<std::string> caches_;
  bool trusts_any_owner_;
};

// perf's caches of binaries. The last is that of the user who has asked.
std::vector<std::string> cache_folders();

}  // namespace perflet::stacks
