#pragma once

#include <map>
#include <span>
#include <vector>

#include "probe/probe.h"

namespace perflet::scriptlet {

// The sites that one event of the kernel's, and one fetcher, serve.
//
// Each event takes over 100 ms to close, so there should be few. But the kernel does not tell a
// program which of its event's sites was hit, and a file's addresses differ between processes.
// Their low 12 bits do not: those are a site's tag, and sites with the same tag must need the same
// code.
struct SiteGroup {
  static constexpr s32 tag_mask = 0xfff;

  std::vector<const probe::Site*> sites;

  // One site for each different code, and which of those each tag stands for.
  std::vector<const probe::Site*> kinds;
  std::map<s32, size_t> kind_by_tag;
};

std::vector<SiteGroup> group_sites(std::span<const probe::Site> sites);

}  // namespace perflet::scriptlet
