#pragma once

#include "base/fd.h"
#include "perfdata/build_id.h"
#include "record/hit_pages.h"

// perf's cache of binaries by build id, which both tools read. Under sudo it is the invoking
// user's. These do nothing for a build that it has already.
namespace perflet::record {

// Whether it is a package's file. Those are upgraded by renaming; any other may be overwritten.
inline bool is_installed(std::string_view path) {
  return path.starts_with("/usr/") && !path.starts_with("/usr/local/");
}

// As most containers' files are. Once such a file has been changed in any way, even by a new link
// to it, some kernels give it one inode number in their records and another in stat(2).
bool is_on_overlay(const Fd& file);

// `path` is the one that the file was mapped by.
void cache_file(const perfdata::BuildId& id, const std::string& path, const Fd& file);

// The symbols of the running kernel and of its modules that were hit, whose addresses only root may
// be able to see.
void cache_kernel_symbols(const HitPages& hits);

}  // namespace perflet::record
