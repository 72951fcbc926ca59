#pragma once

#include <array>

#include "scriptlet/code.h"
#include "scriptlet/site_groups.h"

namespace perflet::scriptlet {

// What a probe's fetchers count, on each CPU.
struct ProbeCounts {
  u64 hits = 0;
  u64 entries = 0;  // Of calls whose ends are awaited.
  u64 escapes = 0;  // Calls that fired at a jump, and lacked values for that.

  // Sites that were passed, by their probe::Site::Trap.
  u64 plain_traps = 0;
  u64 stepped_traps = 0;
  u64 borrowed_traps = 0;

  // The kernel had no memory for the thread's perflet_hit, or no room for one more running call.
  u64 dropped = 0;

  std::array<u64, probe::Probe::most_fields> failed_reads{};
};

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
