#include "kernel/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace perflet::kernel {
namespace {

MutableBytes whole_records(MutableBytes bytes) {
  size_t end = 0;
  while (bytes.size() - end >= sizeof(perf_event_header)) {
    const size_t size = load<perf_event_header>(&bytes[end]).size;
    if (size > bytes.size() - end) break;
    end += size;
  }
  return bytes.first(end);
}

}  // namespace

size_t page_size() {
  return sysconf(_SC_PAGESIZE);
}

std::optional<Ring> Ring::map(const PerfEvent& owner, size_t pages) {
  // Mapping it writable makes the kernel drop new records when it is full, and count them,
  // rather than overwrite old ones.
  auto mapping = Mapping::create(owner.fd(), (1 + pages) * page_size(), PROT_READ | PROT_WRITE);
  return mapping ? std::optional(Ring(std::move(*mapping))) : std::nullopt;
}

Ring::Ring(Mapping mapping)
    : mapping_(std::move(mapping)), records_(mapping_.bytes().subspan(page_size())) {}

perf_event_mmap_page& Ring::control() const {
  return *reinterpret_cast<perf_event_mmap_page*>(mapping_.bytes().data());
}

MutableBytes Ring::take(MutableBytes space) {
  const u64 head = std::atomic_ref(control().data_head).load(std::memory_order_acquire);
  const u64 tail = control().data_tail;
  const size_t size = std::min<u64>(head - tail, space.size());
  if (size == 0) return {};

  const size_t start = tail & (records_.size() - 1);
  const size_t before_wrap = std::min(size, records_.size() - start);
  std::memcpy(space.data(), records_.data() + start, before_wrap);
  std::memcpy(space.data() + before_wrap, records_.data(), size - before_wrap);

  // The head is always at the end of a record; only a copy that stops short of it can cut one.
  const MutableBytes taken = tail + size == head ? space.first(size) : whole_records(space);
  std::atomic_ref(control().data_tail).store(tail + taken.size(), std::memory_order_release);
  return taken;
}

}  // namespace perflet::kernel
