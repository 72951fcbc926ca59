#pragma once

#include "scriptlet/code.h"
#include "scriptlet/hit_writer.h"
#include "scriptlet/site_groups.h"

namespace perflet::scriptlet {

// A running call. Its value is its perflet_hit from `started` on.
struct CallKey {
  u64 owner;
  u64 stack;
  u64 depth;
  u64 function;
};

struct FetcherMaps {
  int counts = -1;
  int calls = -1;
};

u32 call_value_size(const ProbeRecord& record);

// The program that runs first at a group's sites. If the thread is recorded, it reads the arguments
// into a perflet_hit, for the scriptlet's gate to find.
//
// It is apart from the scriptlet so that it can sleep while a program's memory is paged in, and
// call what only GPL-compatible programs may.
Instructions fetcher(const SiteGroup& group, const ProbeRecord& record, bool for_every_task,
                     FetcherMaps maps, const Linkage& linkage);

}  // namespace perflet::scriptlet
