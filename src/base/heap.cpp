#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <climits>
#include <cstdlib>
#include <memory>

namespace perflet {

// glibc has a setting for this, but reads it only from the environment, before `main`.
void expect_large_heap(std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);

  const std::unique_ptr<void, decltype(&std::free)> room(
      std::aligned_alloc(huge_page, size / huge_page * huge_page), std::free);
  if (room) madvise(room.get(), size / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace perflet
