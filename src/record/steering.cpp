#include "record/steering.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::record {

// The command's events are enabled by its exec.
void Steering::start(u64 time) {
  start_ = now(CLOCK_MONOTONIC);
  if (options_.switching.interval_ns) next_switch_ = start_ + *options_.switching.interval_ns;
  if (options_.delays) return;

  if (parts_.target.kind != Target::Kind::command) parts_.events.set_sampling(true);
  if (parts_.plan.has_programs()) parts_.scriptlets.runtime().start(parts_.target.cpus);
  parts_.recording.mark(Mark::resume, time);
}

void Steering::stop() {
  set_sampling(false, now(options_.clock));
  parts_.events.disable();
}

void Steering::set_sampling(bool is_on, u64 time) {
  parts_.recording.mark(is_on ? Mark::resume : Mark::pause, time);
  parts_.events.set_sampling(is_on);
  if (!parts_.plan.has_programs()) return;
  is_on ? parts_.scriptlets.runtime().start(parts_.target.cpus)
        : parts_.scriptlets.runtime().stop();
}

void Steering::set_sampling_aloud(bool is_on) {
  set_sampling(is_on, now(options_.clock));
  log::info("events are {}", is_on ? "on" : "off");
}

void Steering::set_sampling(std::string_view event, bool is_on) {
  const auto events = parts_.plan.events();
  const auto found = std::ranges::find(events, event, &PlannedEvent::name);
  const auto index = static_cast<size_t>(found - events.begin());
  if (found == events.end()) {
    log::warning("--control: there is no event `{}`", event);
  } else if (found->site || (parts_.plan.waits() && index >= parts_.plan.waits()->departures)) {
    log::warning("--control: {} goes on and off only with all the other events", event);
  } else {
    parts_.events.set_sampling(index, is_on);
  }
}

u64 Steering::next_toggle() const {
  const bool has_more = options_.delays && toggles_done_ < options_.delays->size();
  return has_more ? start_ + (*options_.delays)[toggles_done_] * nanoseconds_per_millisecond
                  : UINT64_MAX;
}

int Steering::milliseconds_to_spare(int longest) const {
  const u64 time = now(CLOCK_MONOTONIC);
  const u64 left = std::max(std::min(next_toggle(), next_switch_), time) - time;
  return static_cast<int>(std::min<u64>(left / nanoseconds_per_millisecond + 1, longest));
}

void Steering::keep_time() {
  parts_.events.repeat_changes();
  const u64 time = now(CLOCK_MONOTONIC);
  while (time >= next_toggle()) set_sampling_aloud(toggles_done_++ % 2 == 0);
  if (time >= next_switch_) {
    next_switch_ += round_up(time + 1 - next_switch_, *options_.switching.interval_ns);
    switch_output();
  }
}

void Steering::switch_output() {
  parts_.recording.mark(Mark::switch_output, now(options_.clock));
}

bool Steering::obey() {
  bool goes_on = true;
  for (const std::string& command : parts_.control->take_commands()) {
    if (command == "stop") {
      goes_on = false;
    } else {
      run(command);
    }
    parts_.control->acknowledge();
  }
  return goes_on;
}

void Steering::run(std::string_view command) {
  const auto [verb, rest] = cut(command, " ");
  if (verb == "enable" || verb == "disable") {
    trim(rest).empty() ? set_sampling_aloud(verb == "enable")
                       : set_sampling(trim(rest), verb == "enable");
  } else if (verb == "evlist") {
    for (const PlannedEvent& event : parts_.plan.events()) log::write_line("", event.name);
  } else if (verb == "snapshot" && options_.switching.is_wanted) {
    switch_output();
  } else if (verb != "ping") {
    log::warning("--control: `{}` is not enable, disable, evlist, ping or stop{}", command,
                 verb == "snapshot" ? "; it needs --switch-output" : "");
  }
}

}  // namespace perflet::record
