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

size_t Ring::filled() const {
  return std::atomic_ref(control().data_head).load(std::memory_order_acquire) - control().data_tail;
}

size_t Ring::start() const {
  return control().data_tail & (records_.size() - 1);
}

void Ring::copy_to(MutableBytes space) const {
  const size_t before_wrap = std::min(space.size(), records_.size() - start());
  std::memcpy(space.data(), &records_[start()], before_wrap);
  std::memcpy(space.data() + before_wrap, records_.data(), space.size() - before_wrap);
}

MutableBytes Ring::take(MutableBytes space) {
  const size_t size = filled();
  if (size == 0) return {};
  copy_to(space.first(std::min(size, space.size())));

  // The head is always at the end of a record; only a copy that stops short of it can cut one.
  const MutableBytes taken = size <= space.size() ? space.first(size) : whole_records(space);
  pop(taken.size());
  return taken;
}

Bytes Ring::front(Buffer& spare) const {
  if (filled() == 0) return {};

  // Records are aligned, so a header is never in two pieces.
  const Bytes rest = records_.subspan(start());
  const size_t size = load<perf_event_header>(rest.data()).size;
  if (size <= rest.size()) return rest.first(size);

  spare.resize(size);
  copy_to(spare);
  return spare;
}

void Ring::pop(size_t size) {
  std::atomic_ref(control().data_tail).store(control().data_tail + size, std::memory_order_release);
}

}  // namespace perflet::kernel
