#pragma once

#include <vector>

#include "probe/probe.h"

namespace perflet::probe {

// The sites of one function or marker in a program.
class SiteList {
 public:
  // Actions at one instruction share a site, in the order of adding, up to one that fires. Throws
  // if the instruction cannot bear a probe.
  Site& add(const binary::Executable& file, u64 address, Action action);

  std::vector<Site> release() { return std::move(sites_); }

 private:
  std::vector<Site> sites_;
};

}  // namespace perflet::probe
