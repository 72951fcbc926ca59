#include "record/open_events.h"

#include <algorithm>
#include <bit>

#include "base/log.h"
#include "base/text.h"
#include "kernel/cpus.h"
#include "record/attributes.h"

namespace perflet::record {
namespace {

using kernel::PerfEvent;
using kernel::Place;
using Source = OpenEvents::Source;

// A flood of tracepoints writes about 400 MB/s on each CPU, and the drainer is woken at half
// full. So 2 MB allow it to be 2.5 ms late, where perf's 512 kB allow 0.6 ms.
// Copies of stacks come at 65 MB/s, but for as long as a CPU is busy, when the drainer must wait
// for its turn on one. So they get four times as much, which allows 60 ms.
size_t default_ring_pages(size_t cpus, bool copies_stacks) {
  constexpr size_t smallest = size_t{512} << 10;
  constexpr size_t largest = size_t{2} << 20;
  constexpr size_t for_all_cpus = size_t{64} << 20;
  const size_t size = std::clamp(for_all_cpus / cpus, smallest, largest) * (copies_stacks ? 4 : 1);
  return std::bit_floor(size / kernel::page_size());
}

// Does nothing if the thread has gone.
void open(Source& source, Place place) {
  auto event = PerfEvent::open(source.attribute, place);
  if (!event && errno == EINVAL && source.descriptors.empty() &&
      kernel::counts_losses(source.attribute)) {
    source.attribute.read_format = 0;
    event = PerfEvent::open(source.attribute, place);
  }
  if (!event && errno == ESRCH) return;
  if (!event) throw kernel::open_failure(source.name, source.attribute, place);

  if (!source.filter.empty() && !event->set_filter(source.filter)) {
    throw Error("the kernel does not accept the filter `{}` for {}", source.filter, source.name)
        .note("a filter compares the tracepoint's fields, as in 'ret < 0 && comm ~ \"cc*\"'");
  }
  const u64 id = event->id();
  source.descriptors.push_back({std::move(*event), place, id});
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

u64 Source::lost() const {
  u64 total = 0;
  if (!kernel::counts_losses(attribute)) return total;
  for (const Descriptor& descriptor : descriptors) total += descriptor.event.lost();
  return total;
}

OpenEvents::OpenEvents(const Plan& plan, const Target& target, std::optional<size_t> ring_pages)
    : cpus_(kernel::online_cpus()),
      copies_stacks_(std::ranges::any_of(plan.events(), [](const PlannedEvent& event) {
        return event.attribute.sample_stack_user > 0;
      })) {
  open_threads(plan, target);
  for (Source& source : sources_) {
    if (!is_bpf_output(source.attribute)) continue;
    for (const int cpu : target.cpus) open(source, {.cpu = cpu});
  }

  const auto site =
      std::ranges::find_if(plan.events(), [](const auto& event) { return event.site.has_value(); });
  if (site != plan.events().end()) {
    output_ = {.name = site->name, .attribute = output_attribute(site->attribute)};
    for (const int cpu : target.cpus) open(output_, {.cpu = cpu});
  }
  map_rings(ring_pages);
}

// A thread that starts meanwhile may have inherited all of the events, some, or none, and there is
// no telling which. So the work is repeated until a pass sees no new thread.
void OpenEvents::open_threads(const Plan& plan, const Target& target) {
  constexpr int most_passes = 50;

  std::vector<pid_t> threads = target.threads();
  for (int pass = 1;; ++pass) {
    // Closing a tracepoint's last event is slow, so the old ones stay until the new are open.
    const std::vector<Source> previous = std::exchange(sources_, {});
    const PlannedEvent& first = plan.events().front();
    tracking_ = {.name = first.name,
                 .attribute = tracking_attribute(first.attribute, target,
                                                 copies_stacks_ && !plan.options().unwinds())};
    for (const PlannedEvent& event : plan.events()) {
      sources_.push_back({event.name, event.attribute, event.filter});
    }
    for (const pid_t tid : threads) open_thread(tid, plan, target);

    const std::vector<pid_t> opened = std::exchange(threads, target.threads());
    if (std::ranges::includes(opened, threads)) return;
    if (pass == most_passes) {
      log::warning("threads are starting faster than events can be opened; some may be missed");
      return;
    }
  }
}

void OpenEvents::open_thread(pid_t tid, const Plan& plan, const Target& target) {
  for (size_t event = 0; event < sources_.size(); ++event) {
    if (plan.events()[event].site || is_bpf_output(sources_[event].attribute)) continue;
    for (const int cpu : target.cpus) open(sources_[event], {tid, cpu});
  }
  // A task's mappings matter wherever it made them.
  for (const int cpu : cpus_) open(tracking_, {tid, cpu});
}

void OpenEvents::map_rings(std::optional<size_t> requested_pages) {
  std::vector<const PerfEvent*> owners(cpus_.size());
  for (const Descriptor& descriptor : tracking_.descriptors) {
    owners[ring_of(descriptor.place.cpu)] = &descriptor.event;
  }
  if (std::ranges::count(owners, nullptr) > 0) throw Error("what was to be recorded has exited");

  size_t pages = requested_pages.value_or(default_ring_pages(cpus_.size(), copies_stacks_));
  while (rings_.size() < owners.size()) {
    if (auto ring = kernel::Ring::map(*owners[rings_.size()], pages)) {
      rings_.push_back(std::move(*ring));
    } else if (requested_pages || pages == 1) {
      throw ring_failure(pages);
    } else {
      rings_.clear();
      pages /= 2;
    }
  }
  log::verbose("each CPU has a ring buffer of {}", count_of(pages, "page"));

  for (const Source* source : all_sources()) {
    for (const Descriptor& descriptor : source->descriptors) {
      const PerfEvent* owner = owners[ring_of(descriptor.place.cpu)];
      if (owner != &descriptor.event) descriptor.event.write_into_ring_of(*owner);
    }
  }
}

size_t OpenEvents::ring_of(int cpu) const {
  return std::ranges::lower_bound(cpus_, cpu) - cpus_.begin();
}

std::vector<const Source*> OpenEvents::all_sources() const {
  std::vector<const Source*> all{&output_};
  for (const Source& source : sources_) all.push_back(&source);
  all.push_back(&tracking_);
  return all;
}

perfdata::IdIndex OpenEvents::id_index() const {
  perfdata::IdIndex index;
  for (const Source* source : all_sources()) {
    for (const auto& [event, place, id] : source->descriptors) {
      index.entries.push_back({id, ring_of(place.cpu), place.cpu, place.tid});
    }
  }
  return index;
}

void OpenEvents::enable_tracking() const {
  for (const Descriptor& descriptor : tracking_.descriptors) descriptor.event.enable();
}

void OpenEvents::enable_sampling() const {
  for (const Source& source : sources_) {
    for (const Descriptor& descriptor : source.descriptors) descriptor.event.enable();
  }
}

void OpenEvents::disable() const {
  for (const Source* source : all_sources()) {
    for (const Descriptor& descriptor : source->descriptors) descriptor.event.disable();
  }
}

std::vector<int> OpenEvents::tracepoint_descriptors() const {
  std::vector<int> descriptors;
  for (const Source& source : sources_) {
    if (source.attribute.type != PERF_TYPE_TRACEPOINT || source.descriptors.empty()) continue;
    descriptors.push_back(source.descriptors.front().event.fd());
  }
  return descriptors;
}

}  // namespace perflet::record
