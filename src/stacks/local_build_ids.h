#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"
#include "perfdata/build_id.h"

// The build ids of what is on this machine now.
namespace perflet::stacks {

// What a recording tells of a file. A 0 is something that it does not tell.
struct RecordedFile {
  std::string path;
  u64 inode = 0;
  u64 inode_generation = 0;
  u64 least_size = 0;

  // By the wall clock, in nanoseconds.
  u64 mapped_by = 0;
};

struct Identification {
  perfdata::BuildId id;

  // Why there is no id, if that is because the file is not, or is no longer, the recorded one.
  std::string_view mismatch;
};

Identification identify(const RecordedFile& recorded);

// Why `file` is not the recorded one, or nothing if it is. If it is not open, `errno` says why.
std::string_view mismatch(const RecordedFile& recorded, const Fd& file);

// When an open file's content last changed, by the wall clock.
u64 time_written(const Fd& file);

// "[ath9k_hw]" for "/lib/modules/…/ath9k-hw.ko.xz".
std::string kernel_module_name(std::string_view path);

// These are empty if there is none. A module's name has no brackets.
perfdata::BuildId kernel_build_id();
perfdata::BuildId module_build_id(std::string_view name);

}  // namespace perflet::stacks
