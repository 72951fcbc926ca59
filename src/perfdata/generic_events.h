#pragma once

#include <array>

// The names of the events that every kernel has. Each list is in the order of the kernel's numbers.
namespace perflet::perfdata {

// An event's usual name comes first, and then any alias.
constexpr std::array hardware_events{
    "cycles cpu-cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches branch-instructions",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend idle-cycles-frontend",
    "stalled-cycles-backend idle-cycles-backend",
    "ref-cycles",
};

constexpr std::array software_events{
    "cpu-clock",
    "task-clock",
    "page-faults faults",
    "context-switches cs",
    "cpu-migrations migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
    "bpf-output",
    "cgroup-switches",
};

constexpr std::array caches{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
constexpr std::array cache_accesses{"loads", "stores", "prefetches"};
constexpr std::array cache_misses{"load-misses", "store-misses", "prefetch-misses"};

}  // namespace perflet::perfdata
