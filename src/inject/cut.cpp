#include "inject/cut.h"

#include <algorithm>

#include "base/log.h"

namespace perflet::inject {
namespace {

using namespace perfdata;

// Those that tell of one moment, where others tell of how things are from then on.
bool is_momentary(RecordType type) {
  return type == RecordType::context_switch || type == RecordType::context_switch_cpu_wide ||
         type == RecordType::throttle || type == RecordType::unthrottle || type == RecordType::read;
}

}  // namespace

Cut::Cut(const stacks::Selection& selection, const Reader& reader, EventSubset& events,
         RecordWriter& out)
    : selection_(selection),
      reader_(reader),
      events_(events),
      out_(out),
      histories_(out),
      prunes_tasks_(selection.chooses_tasks_or_times()) {
  for (const Event& event : reader.header().events) {
    prunes_tasks_ &= event.attribute.samples(PERF_SAMPLE_TID);
  }
}

void Cut::apply(const Entry& entry, stacks::Machine& machine) {
  const RecordType type = entry.record.type();
  if (type == RecordType::auxtrace_info && !std::exchange(has_hardware_trace_, true)) {
    log::warning("the hardware trace is kept whole, with all the records that decoding it needs");
  }
  if (!wants(entry, machine)) return;

  const Bytes bytes = events_.relabel(entry);
  if (prunes_tasks_ && !has_hardware_trace_ && TaskHistories::takes(entry.record)) {
    histories_.add(entry, bytes);
  } else if (bytes.data() == entry.bytes().data()) {
    out_.add(entry);
  } else {
    out_.add_copy(bytes, is_from_kernel(type));
  }
}

bool Cut::selects(const SampleId& origin, stacks::Machine& machine) const {
  const std::string_view comm = machine.thread(origin.pid, origin.tid).name;
  return selection_.keeps(origin.time, origin.cpu, origin.pid, origin.tid, comm);
}

Bytes Cut::choose_sample(const Entry& entry, stacks::Machine& machine) {
  if (entry.event == Entry::no_event || !events_.keeps(entry.event)) return {};
  if (entry.event >= samples_.size()) samples_.resize(entry.event + 1);
  Sample& sample = samples_[entry.event];
  reader_.events().layout(entry.event).decode(entry.record, sample);

  const bool has_totals = sample.counters.id_at != 0;
  const bool is_inherited = reader_.header().events[entry.event].attribute.inherit != 0;
  if (!selects({.pid = sample.pid, .tid = sample.tid, .time = sample.time, .cpu = sample.cpu},
               machine)) {
    if (has_totals) totals_.drop(sample, is_inherited);
    return {};
  }

  if (prunes_tasks_) histories_.need(sample.pid);
  if (sample.awaits_callchain()) awaiting_callchain_.insert(sample.tid);
  times_ = {sample_count_++ == 0 ? sample.time : std::min(times_.first, sample.time),
            std::max(times_.last, sample.time)};
  return has_totals ? totals_.keep(entry.record, sample, is_inherited) : entry.bytes();
}

bool Cut::wants(const Entry& entry, stacks::Machine& machine) {
  const RecordType type = entry.record.type();
  if (has_hardware_trace_) return true;
  if (type == RecordType::finished_round) return !prunes_tasks_;
  if (entry.event == Entry::no_event || entry.time == 0) return true;

  const SampleId origin = reader_.events().layout(entry.event).trailer(entry.record);
  if (type == RecordType::callchain_deferred) return awaiting_callchain_.erase(origin.tid) > 0;
  if (is_momentary(type)) {
    const bool is_selected = selects(origin, machine);
    if (is_selected && prunes_tasks_) histories_.need(origin.pid);
    return is_selected;
  }

  const auto is_still_to_end = [&](stacks::TimeRange range) { return entry.time <= range.end; };
  const bool is_loss = type == RecordType::lost || type == RecordType::lost_samples;
  return selection_.keeps_time(entry.time) ||
         (!is_loss && std::ranges::any_of(selection_.times, is_still_to_end));
}

}  // namespace perflet::inject
