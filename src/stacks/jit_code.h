#pragma once

#include <deque>
#include <list>

#include "base/mapping.h"
#include "binary/jit_dump.h"
#include "stacks/machine.h"
#include "stacks/module.h"

namespace perflet::stacks {

// Finds the jitdumps that a recording leads to, and puts their code in its processes as time goes
// by.
class JitCode {
 public:
  JitCode(const perfdata::Reader& reader, Machine& machine, std::string symfs)
      : reader_(reader), machine_(machine), symfs_(std::move(symfs)) {}

  // Takes the records other than samples, in time order, before the machine does.
  void apply(const perfdata::Entry& entry);

  void advance_to(u64 time) {
    if (time >= next_time_) [[unlikely]] {
      place_up_to(time);
    }
  }

  // Why generated code has no name, if its process has a dump.
  std::optional<Lack> lack_of(s32 pid) const;

  // Of the dumps that are missing, damaged or of another run.
  const std::map<s32, Lack>& lacks() const { return lacks_; }
  bool has_dumps() const { return !dumps_.empty(); }

 private:
  using Placement = binary::JitDump::Placement;

  // From cycles to the recording's nanoseconds.
  struct CycleClock {
    static CycleClock decode(const perfdata::Record& record);
    u64 time_of(u64 cycles) const;

    u64 shift = 0;
    u64 factor = 0;
    u64 zero = 0;
    u64 base = 0;
    u64 mask = ~u64{0};
  };

  struct Dump {
    Mapping file;
    binary::JitDump content;
    const Origin* origin = nullptr;
  };

  struct Pending {
    Placement placement;
    const Dump* dump;
  };

  void open(const perfdata::Mmap2& mapping, u64 time);
  std::optional<Lack> schedule(const Dump& dump, bool is_recorded_file, u64 mapped_at);
  bool shares_clock() const;
  bool reuses_addresses(const Dump& dump);
  static Region region_of(const Dump& dump, const Placement& placement);
  void place_up_to(u64 time);
  void place(const Dump& dump, const Placement& placement);

  const perfdata::Reader& reader_;
  Machine& machine_;
  std::string symfs_;
  std::optional<CycleClock> cycles_;
  std::set<std::pair<s32, std::string>> seen_;
  std::list<Dump> dumps_;
  std::map<s32, Lack> lacks_;

  // By time.
  std::deque<Pending> pending_;
  u64 next_time_ = ~u64{0};
};

}  // namespace perflet::stacks
