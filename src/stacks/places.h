#pragma once

#include <deque>

#include "base/hash_map.h"
#include "stacks/machine.h"
#include "stacks/place.h"

namespace perflet::stacks {

// An address in a stack, and the index of its place.
struct Frame {
  u64 address = 0;
  u32 place = 0;
};

// What a call chain has as its root if its callers could not be found. No code is there, perf does
// not take it for a context, and a stray word is unlikely to equal it.
constexpr u64 cut_marker = 0xffff'ffff'ffc0'77ed;

// Finds the place of an address, for a thread as it is now. Places never move.
class Places {
 public:
  static constexpr u32 cut_index = 0;

  // What tells apart the places at one offset.
  enum Role : u8 { plain = 0, as_return_address = 1, with_inlined_calls = 2 };

  // The addresses that a thread has in one mode.
  struct View {
    const Thread& thread;
    u16 cpu_mode;
    u32 version;
  };

  // `on_new` is told of each place when it is first met.
  Places(const Machine& machine, Modules& modules, bool tells_unmapped_apart,
         std::function<void(const Place&)> on_new);

  View view(const Thread& thread, u16 cpu_mode) const {
    const bool is_kernel = cpu_mode == PERF_RECORD_MISC_KERNEL;
    const u32 version = is_kernel                           ? machine_.kernel_version()
                        : cpu_mode == PERF_RECORD_MISC_USER ? thread.memory->version()
                                                            : 0;
    return {thread, cpu_mode, (2 * version + static_cast<u32>(is_kernel)) << role_bits};
  }

  // `roles` are those of Role.
  u32 find(const View& view, u64 address, u8 roles) {
    const u32 tag = view.version | roles;
    Slot& slot = slots_[slot_of(address, tag)];
    if (slot.address != address || slot.tag != tag) [[unlikely]] {
      slot = {address, tag, search(view, address, roles)};
    }
    return slot.place;
  }

  void prefetch(const View& view, u64 address, u8 roles) const {
    __builtin_prefetch(&slots_[slot_of(address, view.version | roles)]);
  }

  // Frees what only `find` needs, which may not be called again.
  void close() {
    slots_ = decltype(slots_)();
    indices_ = decltype(indices_)();
  }

  const Place& operator[](u32 index) const { return places_[index]; }
  size_t size() const { return places_.size(); }

  // Whether code may be there. Quicker than asking the place.
  bool is_mapped(u32 index) const { return is_mapped_[index]; }

 private:
  static constexpr int role_bits = 2;

  // A megabyte, which is room for the hot code of a compiler.
  static constexpr size_t slot_count = 65536;

  struct Slot {
    u64 address = 0;
    u32 tag = ~0U;
    u32 place = 0;
  };

  static size_t slot_of(u64 address, u32 tag) {
    return Hash()(address ^ u64{tag} << 32) % slot_count;
  }

  u32 search(const View& view, u64 address, u8 roles);
  u32 add(Place place);

  const Machine& machine_;
  Modules& modules_;
  bool tells_unmapped_apart_;
  std::function<void(const Place&)> on_new_;
  std::vector<Slot> slots_ = std::vector<Slot>(slot_count);
  HashMap<std::pair<u64, u64>, u32> indices_;
  std::vector<const Module*> modules_by_origin_;
  std::deque<Place> places_;
  std::vector<bool> is_mapped_;
};

}  // namespace perflet::stacks
