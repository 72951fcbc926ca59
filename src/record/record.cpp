#include "record/record.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop_request.h"
#include "kernel/privilege.h"
#include "record/arming.h"
#include "record/command.h"
#include "record/late_close.h"
#include "record/runtime_frames.h"
#include "record/signals.h"
#include "record/status_line.h"
#include "record/steering.h"

namespace perflet::record {
namespace {

// Hooks see a sample two passes after it was taken, and a file is best opened while its process
// lives.
constexpr int longest_pause_ms = 25;

// For a command that has had the terminal's Ctrl-C to end in its own way.
constexpr int grace_ms = 2000;

probe::Surroundings surroundings(const Options& options, const Target& target) {
  const bool is_running =
      target.kind == Target::Kind::processes || target.kind == Target::Kind::threads;
  return {.search = {.command = options.command.empty() ? "" : options.command[0],
                     .processes = is_running ? target.ids : std::vector<pid_t>()},
          .vmlinux = options.vmlinux};
}

// Where that is allowed, the drainer gets a CPU as soon as a ring needs it, however busy the
// recorded program keeps them. The threads and processes that exist already are not affected.
class Precedence {
 public:
  Precedence() { setpriority(PRIO_PROCESS, 0, before_ - 20); }
  Precedence(const Precedence&) = delete;
  Precedence& operator=(const Precedence&) = delete;
  ~Precedence() { setpriority(PRIO_PROCESS, 0, before_); }

 private:
  int before_ = getpriority(PRIO_PROCESS, 0);
};

// The order of starting and stopping. Members are destroyed from the last to the first.
class Recorder {
 public:
  // The command comes first, so that it inherits nothing that perflet changes or opens.
  explicit Recorder(const Options& options)
      : options_(options),
        control_(options.control.empty() ? std::nullopt
                                         : std::make_optional<Control>(options.control)),
        command_(options.command.empty()
                     ? std::nullopt
                     : std::make_optional<Command>(options.command, options.run_as,
                                                   options.output == "-", options.runtime_frames)),
        target_(Target::from(options, command_ ? std::optional(command_->pid()) : std::nullopt)),
        scriptlets_(target_.scope(), options.compiler, surroundings(options, target_)) {}

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ~Recorder() {
    // An error has cut the usual ending short.
    if (command_ && std::uncaught_exceptions() != 0 && is_stop_requested()) command_->terminate();

    description_.reset();
    std::vector<int> slow = scriptlets_.descriptors();
    if (events_) slow.append_range(events_->tracepoint_descriptors());
    if (plan_) slow.push_back(plan_->tracefs_fd());
    late_close_.take_copies(std::move(slow), scriptlets_.definitions());
  }

  Outcome run() {
    prepare();
    if (options_.dry_run) return {.has_failed_hook = options_.runs_tests && !passes_tests()};

    const Signals signals;
    start_hooks_and_arm();
    Recording recording(*plan_, *description_, *events_, scriptlets_, hooks_ ? &*hooks_ : nullptr);
    if (hooks_ && !hooks_->await_start(stop_on(signals))) {
      throw Error("nothing was recorded, since a hook on record_start did not succeed");
    }
    Steering steering(
        {*plan_, target_, *events_, scriptlets_, recording, control_ ? &*control_ : nullptr});
    start(recording, steering);
    const std::optional<Signals::Stop> stop = drain_until_the_end(recording, steering, signals);
    steering.stop();
    arming_.reset();

    Outcome outcome{.summary = recording.finish(), .was_interrupted = stop && stop->from_terminal};
    if (recording.samples() > 0) recording.publish();
    outcome.has_failed_to_write = report_early_end(recording.progress());
    if (command_) outcome.exit_status = end_command(stop, signals, !outcome.has_failed_to_write);
    if (hooks_) {
      hooks_->finish(stop_on(signals));
      outcome.has_failed_hook = hooks_->has_failed();
      if (!hooks_->has_printed()) recording.publish();
    }
    outcome.summary.is_written = recording.is_published();
    return outcome;
  }

 private:
  static hooks::Runner::Stop stop_on(const Signals& signals) {
    return {signals.fd(), [&signals] { return signals.take().has_value(); }};
  }

  bool passes_tests() {
    if (!hook_table_.has(hooks::Point::test)) {
      throw Error("{} has no test", options_.events.front().name)
          .note("put SEC(\"perfhook:test\") before a function");
    }
    const Signals signals;
    hooks_.emplace(hook_table_, hooks::Runner::Options{.is_test = true});
    hooks_->finish(stop_on(signals));
    return !hooks_->has_failed();
  }

  void prepare() {
    signal(SIGCHLD, SIG_DFL);
    kernel::raise_descriptor_limit();

    plan_.emplace(options_, target_, scriptlets_);
    if (!options_.dry_run) description_.emplace(*plan_);
    if (plan_->has_programs()) scriptlets_.attach();
    for (const scriptlet::Scriptlet& scriptlet : scriptlets_.scriptlets()) {
      hook_table_.add(scriptlet);
    }
    hook_table_.add_summaries(options_.summary_format);
    if (options_.dry_run) return;

    events_.emplace(*plan_, target_);
    description_->add_events(*events_, scriptlets_);
    if (plan_->has_programs()) connect_outputs(scriptlets_.runtime());
    for (const MapSetting& setting : plan_->map_settings()) apply(setting);
    if (!options_.pin_folder.empty()) scriptlets_.pin(options_.pin_folder);
  }

  void connect_outputs(scriptlet::Runtime& runtime) const {
    for (const auto& output : events_->output().descriptors) {
      runtime.set_output(output.place.cpu, output.event.fd());
    }
    for (const auto& output : events_->shallow_output().descriptors) {
      runtime.set_shallow_output(output.place.cpu, output.event.fd());
    }
    if (!plan_->waits()) return;
    for (const auto& output : events_->source(plan_->waits()->wakeups).descriptors) {
      runtime.set_wakeup_output(output.place.cpu, output.event.fd());
    }
    runtime.follow_wakeups();
  }

  // The hooks' process is forked before any thread is started.
  void start_hooks_and_arm() {
    if (!hook_table_.all().empty()) {
      hooks_.emplace(hook_table_,
                     hooks::Runner::Options{.header = description_->stored(),
                                            .prints_to_stderr = options_.output == "-"});
    }
    arming_.emplace(scriptlets_.types_to_arm(), target_);
  }

  void apply(const MapSetting& setting) const {
    const scriptlet::Map map = setting.scriptlet->map(setting.term.map);
    if (setting.term.event.empty()) return map.fill(setting.term);

    for (const auto& descriptor : events_->source(setting.event).descriptors) {
      const int event = descriptor.event.fd();
      if (setting.term.covers(descriptor.place.cpu)) map.update(descriptor.place.cpu, &event);
    }
  }

  // Changes are tracked before the state is read, so that none falls between the two.
  void start(Recording& recording, Steering& steering) {
    const u64 time = now(options_.clock);
    if (target_.kind != Target::Kind::command) events_->enable_tracking();
    recording.write_initial_state(target_, time);
    steering.start(time);

    if (command_) command_->start();
    // A scriptlet that prints its result and keeps no sample needs no file.
    if (!hooks_ || options_.names_output || options_.writes_series()) recording.publish();
    if (!command_) log::info("recording; press Ctrl-C to stop");
  }

  enum Watched { stop_signals, switch_signal, control_channel };

  std::vector<pollfd> things_to_watch(const Signals& signals) {
    std::vector<pollfd> watched;
    for (const int fd : {signals.fd(), signals.switch_fd(), control_ ? control_->fd() : -1}) {
      watched.push_back({.fd = fd, .events = POLLIN});
    }
    for (const int fd : events_->rings().descriptors()) {
      watched.push_back({.fd = fd, .events = POLLIN});
    }
    return watched;
  }

  // Returns the request to stop, if that was the end.
  std::optional<Signals::Stop> drain_until_the_end(Recording& recording, Steering& steering,
                                                   const Signals& signals) {
    const Precedence precedence;
    StatusLine status(options_.shows_status);
    std::vector<pollfd> watched = things_to_watch(signals);
    while (command_ || !events_->has_outlived_its_tasks()) {
      poll(watched.data(), watched.size(), steering.milliseconds_to_spare(longest_pause_ms));
      if (watched[stop_signals].revents != 0) {
        if (const auto stop = signals.take()) return stop;
        if (command_ && command_->wait_status()) break;
      }
      if (watched[switch_signal].revents != 0 && signals.take_switch() &&
          options_.switching.on_signal) {
        steering.switch_output();
      }
      if (watched[control_channel].revents != 0) {
        if (!steering.obey()) return Signals::Stop();
        watched[control_channel].fd = control_->fd();
      }
      steering.keep_time();

      recording.drain();
      if (recording.samples() > 0) recording.publish();
      if (recording.progress().is_full || (hooks_ && hooks_->is_output_closed())) {
        return Signals::Stop();
      }
      status.show(recording.samples(), recording.lost_records(), recording.progress().size);
    }
    return std::nullopt;
  }

  // Returns whether that is a failure.
  bool report_early_end(const Store::Progress& progress) {
    if (!progress.failure) {
      if (progress.is_full) log::info("the recording has reached --max-size");
      return false;
    }
    const bool goes_on = command_ && !command_->wait_status();
    const Error error = Error(*progress.failure)
                            .note("the recording ends there, and holds what was written")
                            .note("{}", goes_on ? options_.command[0] + " runs on" : "");
    log::write_line("error: ", error.what());
    return true;
  }

  // A failure of perflet's own is no reason to end it.
  int end_command(std::optional<Signals::Stop> stop, const Signals& signals, bool terminates) {
    if (stop && stop->from_terminal && !command_->wait_status()) signals.take(grace_ms);
    if (terminates) command_->terminate();
    while (!command_->wait_status()) {
      if (signals.take(-1)) return 0;
    }

    const int status = *command_->wait_status();
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    const int signal = WTERMSIG(status);
    if (stop && stop->from_terminal && signal == SIGINT) return 128 + signal;
    if (stop && (signal == SIGINT || signal == SIGTERM)) return 0;
    log::warning("{} was ended by a signal: {}", options_.command[0], strsignal(signal));
    return 128 + signal;
  }

  const Options& options_;
  LateClose late_close_;
  std::optional<Control> control_;
  std::optional<Command> command_;
  Target target_;
  scriptlet::Installation scriptlets_;
  std::optional<Plan> plan_;
  std::optional<Description> description_;
  std::optional<OpenEvents> events_;
  hooks::HookTable hook_table_;
  std::optional<hooks::Runner> hooks_;
  std::optional<Arming> arming_;
};

}  // namespace

Outcome record(const Options& options) {
  const auto logs = options.runtime_frames ? std::make_optional<NodeLogs>() : std::nullopt;
  const Outcome outcome = Recorder(options).run();
  if (logs) logs->remove();
  return outcome;
}

}  // namespace perflet::record
