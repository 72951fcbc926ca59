#pragma once

#include <string>
#include <string_view>

#include "perfdata/build_id.h"
#include "stacks/local_build_ids.h"

namespace perflet::binary {
class JitDump;
}

namespace perflet::stacks {

// How recordings name the kernel's own image.
constexpr std::string_view kernel_name = "[kernel.kallsyms]";

// What a recording tells of something that was mapped. Two builds at one path are two origins.
//
// An offset in an origin is one in its file. Those in the kernel, perf maps and plain memory have
// no such thing, and their offsets are the addresses themselves.
struct Origin {
  enum class Kind {
    file,
    vdso,
    kernel,
    kernel_module,
    kernel_function,  // Such as a BPF program. `name` is its symbol.
    perf_map,         // Generated code, which `name` may list.
    jit_dump,         // Generated code, by its offset in `dump`.
    memory,           // Holds no code that has a name: data, "[vsyscall]", "[uprobes]".
  };

  bool is_in_kernel() const {
    return kind == Kind::kernel || kind == Kind::kernel_module || kind == Kind::kernel_function;
  }

  // `inject --jit`, perf's or perflet's, puts generated code in files of that name.
  bool is_generated() const {
    return kind == Kind::perf_map || kind == Kind::jit_dump || name.contains("/jitted-");
  }
  bool has_own_offsets() const {
    return !is_in_kernel() && kind != Kind::perf_map && kind != Kind::memory;
  }

  Kind kind = Kind::memory;

  // As `script` prints it.
  std::string name;

  // Has no `mapped_by`, which is by the wall clock.
  RecordedFile file;

  // The time of its first mapping, by the recording's clock. 0 if it was there from the start.
  u64 mapped_at = 0;

  // From the mapping's record, or else from the header. Empty if neither has it.
  perfdata::BuildId build_id;
  bool has_id_from_mapping = false;

  // The process that first mapped it, which may be alive still.
  s32 pid = 0;

  // For those in the kernel: where it was.
  u64 start = 0;
  u64 end = 0;

  // A 64-bit kernel gives 32-bit processes another vDSO under the same name.
  bool is_32_bit_vdso = false;

  // For the kernel's image: a symbol such as "_text", and its address when recorded, or 0.
  std::string anchor;
  u64 anchor_address = 0;

  const binary::JitDump* dump = nullptr;

  // Counts from 0, in the order that they were met.
  u32 index = 0;
};

}  // namespace perflet::stacks
