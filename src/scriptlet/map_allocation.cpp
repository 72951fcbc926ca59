#include "scriptlet/map_allocation.h"

#include <bpf/bpf.h>

#include <array>
#include <cerrno>

#include "base/fd.h"
#include "scriptlet/instructions.h"

namespace perflet::scriptlet {
namespace {

// This type of program is the one that earlier kernels refuse outright, with no warning.
bool is_refused() {
  constexpr const char* name = "perflet_alloc";
  const bpf_map_create_opts options{.sz = sizeof options, .map_flags = BPF_F_NO_PREALLOC};
  const Fd map(bpf_map_create(BPF_MAP_TYPE_HASH, name, sizeof(int), sizeof(int), 1, &options));
  if (!map) return false;

  const auto [low, high] = op::set_to_map(r1, map.get());
  const std::array code{low, high, op::set(r0, 0), op::exit()};
  const Fd program(
      bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, name, "MIT", code.data(), code.size(), nullptr));
  return !program && errno == EINVAL;
}

}  // namespace

bool can_allocate_in_programs() {
  static const bool can = !is_refused();
  return can;
}

}  // namespace perflet::scriptlet
