#pragma once

#include "record/control.h"
#include "record/recording.h"

namespace perflet::record {

// Turns a recording's events on and off and switches its files, as -D, --control and
// --switch-output ask.
class Steering {
 public:
  struct Parts {
    const Plan& plan;
    const Target& target;
    OpenEvents& events;
    scriptlet::Installation& scriptlets;
    Recording& recording;
    Control* control;  // May be null.
  };

  explicit Steering(const Parts& parts) : parts_(parts), options_(parts.plan.options()) {}

  // The times count from here. `time` is from before any event was enabled.
  void start(u64 time);
  void stop();

  // How long it can wait for `keep_time`, if that is less than `longest`.
  int milliseconds_to_spare(int longest) const;
  void keep_time();

  // For when the control's descriptor is readable. False if it says to stop.
  bool obey();

  void switch_output();

 private:
  void set_sampling(bool is_on, u64 time);
  void set_sampling(std::string_view event, bool is_on);
  void set_sampling_aloud(bool is_on);
  void run(std::string_view command);
  u64 next_toggle() const;

  Parts parts_;
  const Options& options_;
  u64 start_ = 0;
  size_t toggles_done_ = 0;
  u64 next_switch_ = UINT64_MAX;
};

}  // namespace perflet::record
