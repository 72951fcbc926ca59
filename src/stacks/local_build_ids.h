#pragma once

#include <string>
#include <string_view>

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

// These are empty if there is none. A module's name has no brackets.
perfdata::BuildId kernel_build_id();
perfdata::BuildId module_build_id(std::string_view name);

}  // namespace perflet::stacks
