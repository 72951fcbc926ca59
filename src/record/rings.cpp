#include "record/rings.h"

#include <algorithm>
#include <bit>

#include "base/log.h"
#include "base/text.h"
#include "record/attributes.h"

namespace perflet::record {
namespace {

// Sixteen of the longest copies.
constexpr size_t stacks_per_wakeup = size_t{1} << 20;

// A flood of tracepoints writes about 400 MB/s on each CPU, and the drainer is woken at half
// full. So 2 MB allow it to be 2.5 ms late, where perf's 512 kB allow 0.6 ms.
size_t usual_pages(size_t cpus) {
  constexpr size_t smallest = size_t{512} << 10;
  constexpr size_t largest = size_t{2} << 20;
  constexpr size_t for_all_cpus = size_t{64} << 20;
  return std::bit_floor(std::clamp(for_all_cpus / cpus, smallest, largest) / kernel::page_size());
}

// At 999 Hz, 8 MB of the longest copies allow the drainer to be 110 ms late. Events that are not
// paced by a frequency come in bursts, of which 32 MB hold 500.
size_t times_as_many_for_stacks(const Plan& plan) {
  constexpr u64 fast_stream = u64{128} << 20;
  size_t times = 0;
  for (const PlannedEvent& event : plan.events()) {
    const perf_event_attr& attribute = event.attribute;
    if (attribute.sample_stack_user == 0 || attribute.sample_period == 0) continue;
    const bool is_paced =
        attribute.freq != 0 && attribute.sample_freq * attribute.sample_stack_user < fast_stream;
    times = std::max<size_t>(times, is_paced ? 4 : 16);
  }
  return times;
}

Error ring_failure(size_t pages) {
  const bool is_over_limit = errno == EPERM;
  return Error::system("cannot map a ring buffer of {} for each CPU", count_of(pages, "page"))
      .note("{}", is_over_limit ? "kernel.perf_event_mlock_kb and `ulimit -l` limit them, unless "
                                  "perflet has CAP_IPC_LOCK"
                                : "")
      .note("ask for less with -m");
}

}  // namespace

Rings::Rings(std::vector<int> cpus, const Plan& plan)
    : cpus_(std::move(cpus)), clock_(plan.options().clock) {
  // With --overwrite, -m is about perflet's own memory.
  const bool is_requested = !plan.options().overwrites && plan.options().ring_pages;
  const size_t times = times_as_many_for_stacks(plan);
  size_t plain = usual_pages(cpus_.size());
  size_t stacks = plain * times;
  size_t& largest = times != 0 ? stacks : plain;
  if (is_requested) largest = *plan.options().ring_pages;

  const size_t page = kernel::page_size();
  for (const PlannedEvent& event : plan.events()) {
    if (event.attribute.sample_stack_user < largest * page) continue;
    throw Error::usage("-m leaves no room for one copy of a stack, which takes {}",
                       size_in_words(event.attribute.sample_stack_user));
  }
  while (!map(for_stacks_, stacks, std::min(stacks * page / 4, stacks_per_wakeup)) ||
         !map(plain_, plain, plain * page / 2)) {
    if (stacks != 0 && plain > 1 && (plain > stacks / 8 || is_requested)) {
      plain /= 2;
    } else if (is_requested || largest == 1) {
      throw ring_failure(largest);
    } else {
      largest /= 2;
    }
    plain_ = {};
  }
  log::verbose("each CPU has a ring buffer of {}{}", count_of(plain, "page"),
               stacks != 0 ? formatted(", and one of {} for stacks", stacks) : "");
}

// The owners are events on perflet itself, which unlike the recorded threads does not go away.
bool Rings::map(Set& set, size_t pages, size_t wakeup_size) const {
  set = {};
  if (pages == 0) return true;

  const perf_event_attr attribute = ring_owner_attribute(clock_, wakeup_size);
  for (const int cpu : cpus_) {
    const kernel::Place place{kernel::Place::this_thread, cpu};
    auto owner = kernel::PerfEvent::open(attribute, place);
    if (!owner) throw kernel::open_failure("dummy", attribute, place);
    auto ring = kernel::Ring::map(*owner, pages);
    if (!ring) return false;

    set.owners.push_back(std::move(*owner));
    set.rings.push_back(std::move(*ring));
  }
  return true;
}

void Rings::connect(const kernel::PerfEvent& event, int cpu, bool is_for_stacks) const {
  event.write_into_ring_of((is_for_stacks ? for_stacks_ : plain_).owners[index_of(cpu)]);
}

std::vector<int> Rings::descriptors() const {
  std::vector<int> all;
  for (const Set* set : {&plain_, &for_stacks_}) {
    for (const kernel::PerfEvent& owner : set->owners) all.push_back(owner.fd());
  }
  return all;
}

size_t Rings::index_of(int cpu) const {
  return std::ranges::lower_bound(cpus_, cpu) - cpus_.begin();
}

}  // namespace perflet::record
