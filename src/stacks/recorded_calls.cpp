#include "stacks/recorded_calls.h"

#include <algorithm>

#include "base/text.h"
#include "stacks/function_choice.h"

namespace perflet::stacks {

RecordedCalls::RecordedCalls(const perfdata::Header& header, std::span<const std::string> functions)
    : is_probe_(header.events.size()) {
  for (size_t event = 0; event < header.events.size(); ++event) {
    std::string_view name = header.events[event].name;
    if (!remove_prefix(name, "perf_bpf_probe:")) continue;

    for (const std::string& function : functions) {
      if (!names_function(function, name)) continue;
      if (!durations_) durations_.emplace(header, "duration");
      if (!durations_->has(event)) continue;
      is_probe_[event] = true;
      probed_.push_back(function);
    }
  }
}

bool RecordedCalls::are_recorded(const std::string& function) const {
  return std::ranges::contains(probed_, function);
}

void RecordedCalls::add(u32 event, const perfdata::Sample& sample) {
  if (!durations_ || event >= is_probe_.size() || !is_probe_[event]) return;
  const u64 start = sample.time - std::min(sample.time, durations_->of(event, sample));
  starts_.erase(starts_.lower_bound({sample.tid, start}),
                starts_.upper_bound({sample.tid, sample.time}));
  starts_[{sample.tid, sample.time}] = start;
}

bool RecordedCalls::has_one_at(s32 tid, u64 time) const {
  const auto call = starts_.lower_bound({tid, time});
  return call != starts_.end() && call->first.first == tid && call->second <= time;
}

}  // namespace perflet::stacks
