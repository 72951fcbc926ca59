#include "hooks/follower.h"

#include "base/clock.h"
#include "hooks/named_stacks.h"

namespace perflet::hooks {
namespace {

constexpr u64 interval_ns = 1'000'000'000;

class Follower {
 public:
  Follower(Fd records, const perfdata::Header& header, Caller& caller, Status& status)
      : reader_(perfdata::Input::of_records(std::move(records), header), perfdata::Order::by_time),
        machine_(header),
        samples_(header.events.size()),
        caller_(caller),
        status_(status) {
    const auto has_stacks = [](const perfdata::Event& event) {
      return event.attribute.samples(PERF_SAMPLE_CALLCHAIN);
    };
    if (std::ranges::any_of(header.events, has_stacks)) stacks_.emplace(reader_, machine_);
  }

  void run() {
    while (reader_.read([&](const perfdata::Entry& entry) { visit(entry); })) {
      caller_.call(Point::poll);
      keep_time();
      caller_.flush();
    }
  }

 private:
  void visit(const perfdata::Entry& entry) {
    if (entry.record.type() != perfdata::RecordType::sample) {
      if (stacks_) stacks_->apply(entry);
      return machine_.apply(entry.record, entry.time);
    }
    if (entry.event == perfdata::Entry::no_event) return;
    if (status_.must_skip_samples.load(std::memory_order_relaxed)) {
      ++status_.skipped_samples;
      return;
    }

    perfdata::Sample& sample = samples_[entry.event];
    reader_.events().layout(entry.event).decode(entry.record, sample);
    const perfdata::Event& event = reader_.header().events[entry.event];
    const stacks::Thread& thread = machine_.thread(sample.pid, sample.tid);
    perflet_sample view{
        .event = event.name.c_str(),
        .time = sample.time,
        .ip = sample.ip,
        .period = sample.period,
        .cpu = sample.cpu,
        .pid = sample.pid,
        .tid = sample.tid,
        .size = static_cast<u32>(sample.raw.size()),
        .data = aligned(sample.raw),
        .stack = stacks_ ? &stacks_->of(event.attribute, sample, thread) : &NamedStacks::none};
    thread.name.copy(view.comm, sizeof view.comm - 1);
    caller_.call(Point::sample, &view);
  }

  // In a record it follows a 32-bit size.
  const void* aligned(Bytes raw) {
    raw_.assign_range(raw);
    return raw_.data();
  }

  // Intervals that have been missed are not made up for.
  void keep_time() {
    const u64 time = now(CLOCK_MONOTONIC);
    if (time < next_interval_ || status_.must_skip_samples) return;
    next_interval_ += round_up(time + 1 - next_interval_, interval_ns);
    caller_.call(Point::interval);
  }

  perfdata::Reader reader_;
  stacks::Machine machine_;
  std::optional<NamedStacks> stacks_;
  std::vector<perfdata::Sample> samples_;
  Buffer raw_;
  Caller& caller_;
  Status& status_;
  u64 next_interval_ = now(CLOCK_MONOTONIC) + interval_ns;
};

}  // namespace

void follow(Fd records, const perfdata::Header& header, Caller& caller, Status& status) {
  // The hooks on `record_end` may still use stacks and their names.
  static std::optional<Follower> follower;
  follower.emplace(std::move(records), header, caller, status).run();
}

}  // namespace perflet::hooks
