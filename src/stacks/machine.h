#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "perfdata/header.h"
#include "perfdata/side_band.h"
#include "stacks/address_space.h"

namespace perflet::stacks {

// A thread is still sampled for a moment after its EXIT record. In nanoseconds.
constexpr u64 time_to_exit = 1'000'000'000;

struct Thread {
  s32 pid = 0;

  // Empty if the recording never gave one. Equal names are the same view, valid as long as the
  // Machine, so what is derived from one can be kept under its address.
  std::string_view name;

  std::shared_ptr<AddressSpace> memory;
  bool has_exited = false;
};

// As perf shows it: ":1234" if it has none.
inline std::string name_of(const Thread& thread, s32 tid) {
  return thread.name.data() != nullptr ? std::string(thread.name) : ':' + std::to_string(tid);
}

// The recorded machine's threads and mappings, as they were at the latest record applied.
class Machine {
 public:
  explicit Machine(const perfdata::Header& header);

  // Takes records of any type, in time order.
  void apply(const perfdata::Record& record, u64 time = 0);

  // One that has not been heard of is made up. A thread is remembered for a second after
  // it has gone, since its last samples follow its EXIT record.
  const Thread& thread(s32 pid, s32 tid) {
    Recent& recent = recent_[static_cast<u32>(tid) % recent_.size()];
    if (recent.thread == nullptr || recent.tid != tid) recent = {&find_or_add(pid, tid), tid};
    return *recent.thread;
  }

  // Null if nothing is known to be there.
  const Region* region_at(const Thread& thread, u16 cpu_mode, u64 address) const;

  // For one that no record tells of. Gives it its index.
  const Origin& add_origin(Origin origin);

  // Changes whenever the kernel's regions do, and is never that of an address space.
  u32 kernel_version() const {
    return std::max(kernel_image_.version(), kernel_additions_.version());
  }

 private:
  struct Recent {
    const Thread* thread = nullptr;
    s32 tid = 0;
  };

  using OriginKey = std::tuple<std::string, u64, u64, std::string>;

  void add_build_ids(const perfdata::Header& header);
  Region region_of(const perfdata::Mmap2& mapping, Origin::Kind kind, std::string_view name,
                   u64 time);
  Thread& find_or_add(s32 pid, s32 tid);
  std::string_view intern(std::string_view text);
  void forget_exited(u64 time);
  void fork(const perfdata::Fork& fork);
  void map_in_kernel(const perfdata::Mmap2& mapping, u64 time);
  void map_in_process(const perfdata::Mmap2& mapping, u64 time);
  void apply_symbol(const perfdata::Ksymbol& symbol, u64 time);

  std::set<std::string, std::less<>> names_;
  std::map<std::string, perfdata::BuildId, std::less<>> build_ids_;
  std::map<OriginKey, Origin, std::less<>> origins_;
  std::unordered_map<s32, Thread> threads_;
  std::array<Recent, 256> recent_;
  std::deque<std::pair<u64, s32>> exits_;

  // The image is apart because old recordings let it span the modules too.
  AddressSpace kernel_image_;
  AddressSpace kernel_additions_;
};

}  // namespace perflet::stacks
