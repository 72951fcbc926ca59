#pragma once

#include <string>
#include <vector>

#include "perfdata/build_id.h"
#include "perfdata/file_layout.h"
#include "perfdata/header.h"

// The feature sections as values, for Header's `get` and `set`. Lists of CPUs are text in the
// kernel's form, such as "0-3,8".
namespace perflet::perfdata {

template <Feature number>
struct TextSection {
  static constexpr Feature feature = number;
  std::string text;
};

using Hostname = TextSection<Feature::hostname>;
using OsRelease = TextSection<Feature::os_release>;
using Version = TextSection<Feature::version>;
using Arch = TextSection<Feature::arch>;
using CpuDescription = TextSection<Feature::cpu_description>;
using CpuId = TextSection<Feature::cpu_id>;

// The files of tracefs that are needed to print tracepoints, each as its text.
struct TracingData {
  static constexpr Feature feature = Feature::tracing_data;
  struct System {
    std::string name;
    std::vector<std::string> formats;
  };
  u8 long_size = sizeof(long);
  u32 page_size = 4096;
  std::string header_page;
  std::string header_event;
  std::vector<std::string> ftrace_formats;
  std::vector<System> systems;
  std::string kallsyms;
  std::string printk_formats;
  std::string saved_command_lines;
};

struct BuildIds {
  static constexpr Feature feature = Feature::build_id;
  struct File {
    u16 cpu_mode = PERF_RECORD_MISC_USER;
    s32 machine_pid = -1;  // The hypervisor of a guest, or -1 for the host.
    BuildId id;
    std::string path;
  };
  std::vector<File> files;
};

struct CpuCount {
  static constexpr Feature feature = Feature::cpu_count;
  u32 available = 0;
  u32 online = 0;
};

struct TotalMemory {
  static constexpr Feature feature = Feature::total_memory;
  u64 kilobytes = 0;
};

struct CommandLine {
  static constexpr Feature feature = Feature::command_line;
  std::vector<std::string> words;
};

struct EventDescriptions {
  static constexpr Feature feature = Feature::event_descriptions;
  std::vector<Event> events;
};

struct CpuTopology {
  static constexpr Feature feature = Feature::cpu_topology;
  struct Cpu {
    s32 core = 0;
    s32 socket = 0;
    s32 die = 0;  // Stored only if there are `dies`.
  };
  // The CPUs of each.
  std::vector<std::string> sockets;
  std::vector<std::string> cores;
  std::vector<std::string> dies;

  // One for each of CpuCount's available CPUs, or none in old files.
  std::vector<Cpu> cpus;
};

struct NumaTopology {
  static constexpr Feature feature = Feature::numa_topology;
  struct Node {
    u32 number = 0;
    u64 total_kilobytes = 0;
    u64 free_kilobytes = 0;
    std::string cpus;
  };
  std::vector<Node> nodes;
};

struct PmuMappings {
  static constexpr Feature feature = Feature::pmu_mappings;
  struct Pmu {
    u32 type = 0;
    std::string name;
  };
  std::vector<Pmu> pmus;
};

struct GroupDescriptions {
  static constexpr Feature feature = Feature::group_descriptions;
  struct Group {
    std::string name;
    u32 leader = 0;  // An index of the header's events. The other members follow it.
    u32 size = 0;
  };
  std::vector<Group> groups;
};

// Where the AUXTRACE records are in the file.
struct AuxtraceIndex {
  static constexpr Feature feature = Feature::auxtrace;
  std::vector<Extent> records;  // Each without its payload.
};

struct Caches {
  static constexpr Feature feature = Feature::caches;
  struct Cache {
    u32 level = 0;
    u32 line_size = 0;
    u32 sets = 0;
    u32 ways = 0;
    std::string type;
    std::string size;
    std::string cpus;
  };
  std::vector<Cache> caches;
};

struct SampleTime {
  static constexpr Feature feature = Feature::sample_time;
  u64 first = 0;
  u64 last = 0;
};

struct MemoryTopology {
  static constexpr Feature feature = Feature::memory_topology;
  struct Node {
    u64 number = 0;
    std::vector<u64> blocks;  // The N of each of the node's `memoryN` folders.
  };
  u64 block_size = 0;
  std::vector<Node> nodes;
};

// perf calls this section CLOCKID.
struct ClockResolution {
  static constexpr Feature feature = Feature::clock_resolution;
  u64 nanoseconds = 0;
};

struct DirectoryFormat {
  static constexpr Feature feature = Feature::directory_format;
  u64 version = 1;
};

struct Compression {
  static constexpr Feature feature = Feature::compression;
  static constexpr u32 zstd = 1;
  u32 version = 0;
  u32 type = zstd;
  u32 level = 0;
  u32 ratio = 0;
  u32 largest_piece = 0;  // When decompressed.
};

struct Capability {
  std::string name;
  std::string value;
};

struct CpuPmuCapabilities {
  static constexpr Feature feature = Feature::cpu_pmu_capabilities;
  std::vector<Capability> capabilities;
};

// One instant, on the wall clock and on the clock of the records.
struct ClockData {
  static constexpr Feature feature = Feature::clock_data;
  u32 clock_id = 0;
  u64 wall_nanoseconds = 0;
  u64 clock_nanoseconds = 0;
};

struct HybridTopology {
  static constexpr Feature feature = Feature::hybrid_topology;
  struct Pmu {
    std::string name;
    std::string cpus;
  };
  std::vector<Pmu> pmus;
};

struct PmuCapabilities {
  static constexpr Feature feature = Feature::pmu_capabilities;
  struct Pmu {
    std::string name;
    std::vector<Capability> capabilities;
  };
  std::vector<Pmu> pmus;
};

}  // namespace perflet::perfdata
