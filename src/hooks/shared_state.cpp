#include "hooks/shared_state.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/log.h"
#include "kernel/cpus.h"

namespace perflet::hooks {
namespace {

bool is_per_cpu(u32 type) {
  return type == BPF_MAP_TYPE_PERCPU_ARRAY || type == BPF_MAP_TYPE_PERCPU_HASH ||
         type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

// The kernel's copy of a per-CPU value: one part for each CPU, padded to 8 bytes.
struct PerCpuValue {
  PerCpuValue(size_t value_size, size_t cpus)
      : stride(round_up(value_size, sizeof(u64))), bytes(stride * cpus) {}

  std::byte* of(size_t cpu) { return &bytes[cpu * stride]; }

  size_t stride;
  Buffer bytes;
};

using Integer = scriptlet::Map::Integer;

u64 read_integer(const std::byte* value, Integer integer) {
  u64 number = 0;
  for (u32 bit = 0; bit < integer.bits; ++bit) {
    const u32 at = integer.first_bit + bit;
    number |= (std::to_integer<u64>(value[at / 8]) >> at % 8 & 1) << bit;
  }
  return number;
}

void write_integer(std::byte* value, Integer integer, u64 number) {
  for (u32 bit = 0; bit < integer.bits; ++bit) {
    const u32 at = integer.first_bit + bit;
    const std::byte mask = std::byte{1} << at % 8;
    value[at / 8] = (number >> bit & 1) != 0 ? value[at / 8] | mask : value[at / 8] & ~mask;
  }
}

// Adds up the integers. The rest, such as text, is that of the first CPU that has any.
std::byte* merge(PerCpuValue& all, size_t cpus, std::span<const Integer> integers) {
  std::vector<u64> sums(integers.size());
  std::byte* merged = nullptr;
  for (size_t cpu = 0; cpu < cpus; ++cpu) {
    const std::span value(all.of(cpu), all.stride);
    const auto is_blank = [&] {
      return std::ranges::count(value, std::byte{0}) == std::ssize(value);
    };
    if (is_blank()) continue;

    for (size_t index = 0; const Integer integer : integers) {
      sums[index++] += read_integer(value.data(), integer);
      write_integer(value.data(), integer, 0);
    }
    if (merged == nullptr && !is_blank()) merged = value.data();
  }
  if (merged == nullptr) merged = all.of(0);
  for (size_t index = 0; const Integer integer : integers) {
    write_integer(merged, integer, sums[index++]);
  }
  return merged;
}

}  // namespace

MapAccess::MapAccess(scriptlet::Map map) : map_(std::move(map)) {
  if (!is_per_cpu(map_.shape.type)) return;
  cpus_ = kernel::possible_cpus();
  integers_ = map_.value_integers();
}

int MapAccess::lookup(const void* key, void* value, int cpu) const {
  if (cpus_ == 0) return bpf_map_lookup_elem(map_.fd, key, value);
  if (cpu < all_cpus || cpu >= static_cast<int>(cpus_)) return -EINVAL;

  PerCpuValue all(value_size(), cpus_);
  if (const int failure = bpf_map_lookup_elem(map_.fd, key, all.bytes.data())) return failure;
  std::memcpy(value, cpu == all_cpus ? merge(all, cpus_, integers_) : all.of(cpu), value_size());
  return 0;
}

// A value for all CPUs goes to the first, so that the sum is what was stored.
int MapAccess::update(const void* key, const void* value, u64 flags, int cpu) const {
  if (cpus_ == 0) return bpf_map_update_elem(map_.fd, key, value, flags);
  if (cpu < all_cpus || cpu >= static_cast<int>(cpus_)) return -EINVAL;

  PerCpuValue all(value_size(), cpus_);
  if (cpu != all_cpus) bpf_map_lookup_elem(map_.fd, key, all.bytes.data());
  std::memcpy(all.of(std::max(cpu, 0)), value, value_size());
  return bpf_map_update_elem(map_.fd, key, all.bytes.data(), flags);
}

int MapAccess::remove(const void* key) const {
  return bpf_map_delete_elem(map_.fd, key);
}

int MapAccess::next_key(const void* key, void* next) const {
  return bpf_map_get_next_key(map_.fd, key, next);
}

int MapAccess::pin(const char* path) const {
  return bpf_obj_pin(map_.fd, path);
}

SharedState::SharedState(const scriptlet::Scriptlet& scriptlet)
    : path_(scriptlet.path()), globals_(scriptlet.globals()) {
  for (scriptlet::Map& map : scriptlet.maps()) {
    if (!map.holds_globals) {
      maps_.emplace_back(std::move(map));
    } else if (map.fd >= 0 && (map.shape.flags & BPF_F_MMAPABLE) != 0) {
      const bool is_constant = (map.shape.flags & BPF_F_RDONLY_PROG) != 0;
      auto mapping = Mapping::create(map.fd, map.shape.value_size,
                                     is_constant ? PROT_READ : PROT_READ | PROT_WRITE);
      if (!mapping) throw Error::system("cannot share the globals of {}", path_);
      sections_.emplace(map.name, std::move(*mapping));
    }
  }
}

const MapAccess* SharedState::find_map(std::string_view name) const {
  const auto found = std::ranges::find(maps_, name, &MapAccess::name);
  return found != maps_.end() ? &*found : nullptr;
}

MutableBytes SharedState::section(std::string_view name) const {
  const auto found = sections_.find(name);
  return found != sections_.end() ? found->second.bytes() : MutableBytes();
}

MutableBytes SharedState::global(std::string_view name) const {
  const auto place = std::ranges::find(globals_, name, &scriptlet::GlobalPlace::name);
  const MutableBytes data = place != globals_.end() ? section(place->section) : MutableBytes();
  return data.empty() ? data : data.subspan(place->offset, place->size);
}

int SharedState::not_a_map(std::string_view hook) const {
  if (!std::exchange(has_warned_, true)) {
    log::warning(
        "{} passes a map function something that is not a map\n  {}", hook,
        maps_.empty() ? "the scriptlet has no maps" : "pass a map's address, as in &counts");
  }
  return maps_.empty() ? -EINVAL : -ENOENT;
}

}  // namespace perflet::hooks
