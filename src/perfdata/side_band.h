#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "perfdata/build_id.h"
#include "perfdata/record.h"
#include "perfdata/sample.h"

// The records other than samples, as values. Their text is a view: of the record when decoded,
// and of the caller's string when given to a RecordBuffer.
namespace perflet::perfdata {

// The `pid` of the kernel's own mappings, and the `cpu` or `tid` of an event that has none.
constexpr s32 no_id = -1;

struct Comm {
  static Comm decode(const Record& record);

  s32 pid = 0;
  s32 tid = 0;
  std::string_view name;
  bool is_exec = false;
};

struct Fork {
  static Fork decode(const Record& record);

  s32 pid = 0;
  s32 parent_pid = 0;
  s32 tid = 0;
  s32 parent_tid = 0;
  u64 time = 0;

  // The task was there before the recording, so its mappings follow instead of being inherited.
  bool is_synthesized = false;
};

struct Mmap {
  // Also decodes the part that an MMAP2 has in common with an MMAP.
  static Mmap decode(const Record& record);

  u16 cpu_mode = PERF_RECORD_MISC_USER;
  s32 pid = 0;
  s32 tid = 0;
  u64 start = 0;
  u64 length = 0;
  u64 file_offset = 0;
  std::string_view path;
  bool is_data = false;
};

struct Mmap2 {
  static Mmap2 decode(const Record& record);

  // Takes an MMAP too.
  static Mmap2 decode_either(const Record& record) {
    return record.type() == RecordType::mmap2 ? decode(record) : Mmap2{Mmap::decode(record)};
  }

  Mmap map;

  // A build id, if there is one, is stored in place of the four fields that follow it.
  BuildId build_id;
  u32 device_major = 0;
  u32 device_minor = 0;
  u64 inode = 0;
  u64 inode_generation = 0;

  u32 protection = 0;
  u32 flags = 0;
};

// The task that a COMM, FORK, EXIT, MMAP, MMAP2 or NAMESPACES record is about.
std::optional<SampleId> task_in(const Record& record);

struct Ksymbol {
  static Ksymbol decode(const Record& record);

  u64 address = 0;
  u32 length = 0;
  u16 type = PERF_RECORD_KSYMBOL_TYPE_BPF;
  u16 flags = 0;
  std::string_view name;
};

struct Namespaces {
  struct Link {
    u64 device = 0;
    u64 inode = 0;
  };
  s32 pid = 0;
  s32 tid = 0;
  std::vector<Link> links;
};

struct Cgroup {
  u64 id = 0;
  std::string_view path;
};

// Records of any type that did not fit in a ring buffer.
struct Lost {
  static Lost decode(const Record& record);

  u64 id = 0;
  u64 count = 0;
};

struct LostSamples {
  static LostSamples decode(const Record& record);

  // The bit of the record's `misc` for samples that one of perf's BPF filters dropped on purpose.
  static constexpr u16 by_filter = 1 << 15;

  u64 count = 0;
  bool is_by_filter = false;
};

struct IdIndex {
  struct Entry {
    u64 id = 0;
    u64 ring = 0;
    s64 cpu = no_id;
    s64 tid = no_id;
  };
  std::vector<Entry> entries;
};

struct ThreadMap {
  struct Thread {
    s64 tid = no_id;
    std::string_view name;
  };
  std::vector<Thread> threads;
};

struct CpuMap {
  std::vector<s32> cpus;
};

struct FinishedInit {};
struct FinishedRound {};

}  // namespace perflet::perfdata
