#include "record/process_watch.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>

#include <csignal>

#include "kernel/cpus.h"
#include "perfdata/side_band.h"

namespace perflet::record {
namespace {

// Room for a thousand records.
constexpr size_t ring_pages = 8;

}  // namespace

ProcessWatch::ProcessWatch(const Target& target, Listener listener)
    : listener_(std::move(listener)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      buffer_(2 * perfdata::Record::largest_size) {
  if (!stop_) throw Error::system("cannot watch for new processes");
  for (const int cpu : kernel::online_cpus()) open(target, cpu);
  thread_ = std::thread(&ProcessWatch::watch, this);
}

ProcessWatch::~ProcessWatch() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void ProcessWatch::open(const Target& target, int cpu) {
  const perf_event_attr attribute{.type = PERF_TYPE_SOFTWARE,
                                  .config = PERF_COUNT_SW_DUMMY,
                                  .inherit = 1,
                                  .task = 1,
                                  .watermark = 1,
                                  .wakeup_watermark = 1};
  const size_t first = events_.size();
  for (const pid_t tid : target.threads()) {
    auto event = kernel::PerfEvent::open(attribute, {tid, cpu});
    if (!event && errno == ESRCH) continue;
    if (!event) throw kernel::open_failure("the watch for new processes", attribute, {tid, cpu});

    if (events_.size() > first) {
      event->write_into_ring_of(events_[first]);
    } else if (auto ring = kernel::Ring::map(*event, ring_pages)) {
      rings_.push_back(std::move(*ring));
    } else {
      throw Error::system("cannot map a ring buffer to watch for new processes");
    }
    events_.push_back(std::move(*event));
  }
}

void ProcessWatch::watch() {
  // Signals are the main thread's. A short-lived process must not run its course first.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const sched_param lowest_real_time{.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO, &lowest_real_time);

  std::vector<pollfd> watched{{.fd = stop_.get(), .events = POLLIN}};
  for (const kernel::PerfEvent& event : events_) {
    watched.push_back({.fd = event.fd(), .events = POLLIN});
  }
  while (poll(watched.data(), watched.size(), -1) >= 0 && watched[0].revents == 0) {
    drain();
    std::erase_if(watched, [](const pollfd& event) { return (event.revents & POLLHUP) != 0; });
  }
}

void ProcessWatch::drain() {
  using perfdata::RecordType;
  for (kernel::Ring& ring : rings_) {
    const Bytes records = ring.take(buffer_);
    for (size_t at = 0; at < records.size();) {
      const perfdata::Record record(&records[at]);
      at += record.size();
      if (record.type() != RecordType::fork && record.type() != RecordType::exit) continue;

      const auto task = perfdata::Fork::decode(record);
      if (task.pid == task.tid) listener_(task.pid, record.type() == RecordType::fork);
    }
  }
}

}  // namespace perflet::record
