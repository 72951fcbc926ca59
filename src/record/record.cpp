#include "record/record.h"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/log.h"
#include "kernel/privilege.h"
#include "record/arming.h"
#include "record/command.h"
#include "record/late_close.h"
#include "record/signals.h"

namespace perflet::record {
namespace {

// A slow event would otherwise sit in its ring until that is half full.
constexpr int longest_pause_ms = 250;

// Hooks see a sample two passes after it was taken, and a file is best opened while its process
// lives.
constexpr int longest_live_pause_ms = 25;

// For a command that has had the terminal's Ctrl-C to end in its own way.
constexpr int grace_ms = 2000;

probe::Surroundings surroundings(const Options& options, const Target& target) {
  const bool is_running =
      target.kind == Target::Kind::processes || target.kind == Target::Kind::threads;
  return {.search = {.command = options.command.empty() ? "" : options.command[0],
                     .processes = is_running ? target.ids : std::vector<pid_t>()},
          .vmlinux = options.vmlinux};
}

// The order of starting and stopping. Members are destroyed from the last to the first.
class Recorder {
 public:
  // The command comes first, so that it inherits nothing that perflet changes or opens.
  explicit Recorder(const Options& options)
      : options_(options),
        command_(options.command.empty()
                     ? std::nullopt
                     : std::make_optional<Command>(options.command, options.run_as,
                                                   options.output == "-")),
        target_(Target::from(options, command_ ? std::optional(command_->pid()) : std::nullopt)),
        scriptlets_(target_.scope(), options.compiler, surroundings(options, target_)) {}

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ~Recorder() {
    std::vector<int> slow = scriptlets_.descriptors();
    if (events_) std::ranges::copy(events_->tracepoint_descriptors(), std::back_inserter(slow));
    if (plan_) slow.push_back(plan_->tracefs_fd());
    late_close_.take_copies(std::move(slow), scriptlets_.definitions());
  }

  Outcome run() {
    prepare();
    if (options_.dry_run) return {.has_failed_hook = options_.runs_tests && !passes_tests()};

    const Signals signals;
    start_hooks_and_arm();
    Recording recording(options_.output, *plan_, *events_, scriptlets_,
                        hooks_ ? &*hooks_ : nullptr);
    if (hooks_ && !hooks_->await_start(stop_on(signals))) {
      throw Error("nothing was recorded, since a hook on record_start did not succeed");
    }
    start(recording);
    const std::optional<Signals::Stop> stop = drain_until_the_end(recording, signals);
    if (has_scriptlets()) scriptlets_.runtime().stop();
    events_->disable();
    arming_.reset();

    Outcome outcome{.summary = recording.finish(), .was_interrupted = stop && stop->from_terminal};
    if (recording.samples() > 0) recording.publish();
    if (command_) outcome.exit_status = end_command(stop, signals);
    if (hooks_) {
      hooks_->finish(stop_on(signals));
      outcome.has_failed_hook = hooks_->has_failed();
      if (!hooks_->has_printed()) recording.publish();
    }
    outcome.summary.is_written = recording.is_published();
    return outcome;
  }

 private:
  bool has_scriptlets() const { return !scriptlets_.scriptlets().empty(); }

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
    if (has_scriptlets()) scriptlets_.attach();
    for (const scriptlet::Scriptlet& scriptlet : scriptlets_.scriptlets()) {
      hook_table_.add(scriptlet);
    }
    hook_table_.add_summaries(options_.summary_format);
    if (options_.dry_run) return;

    events_.emplace(*plan_, target_, options_.ring_pages);
    for (const auto& output : events_->output().descriptors) {
      scriptlets_.runtime().set_output(output.place.cpu, output.event.fd());
    }
    for (const MapSetting& setting : plan_->map_settings()) apply(setting);
    if (!options_.pin_folder.empty()) scriptlets_.pin(options_.pin_folder);
  }

  // The hooks' process is forked before any thread is started.
  void start_hooks_and_arm() {
    if (!hook_table_.all().empty()) {
      hooks_.emplace(hook_table_, hooks::Runner::Options{
                                      .header = describe_events(*plan_, *events_, scriptlets_),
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

  // Changes are tracked before the state is read, so that none falls between the two. The
  // command's events are enabled by its exec.
  void start(Recording& recording) {
    const bool is_running = target_.kind != Target::Kind::command;
    if (is_running) events_->enable_tracking();
    recording.write_initial_state(target_);
    if (is_running) events_->enable_sampling();
    if (has_scriptlets()) scriptlets_.runtime().start(target_.cpus);

    if (command_) command_->start();
    // A scriptlet that prints its result and keeps no sample needs no file.
    if (!hooks_ || options_.names_output) recording.publish();
    if (!command_) log::info("recording; press Ctrl-C to stop");
  }

  // Returns the request to stop, if that was the end.
  std::optional<Signals::Stop> drain_until_the_end(Recording& recording, const Signals& signals) {
    // Any event of a ring hears that it is filling, and one hangs up when its tasks are all gone.
    std::vector<pollfd> watched{{.fd = signals.fd(), .events = POLLIN}};
    for (const auto& descriptor : events_->tracking().descriptors) {
      watched.push_back({.fd = descriptor.event.fd(), .events = POLLIN});
    }

    while (command_ || watched.size() > 1) {
      poll(watched.data(), watched.size(),
           hooks_ || options_.unwinds() ? longest_live_pause_ms : longest_pause_ms);
      if (watched[0].revents != 0) {
        if (const auto stop = signals.take()) return stop;
        if (command_ && command_->wait_status()) break;
      }
      recording.drain();
      if (recording.samples() > 0) recording.publish();
      if (hooks_ && hooks_->is_output_closed()) return Signals::Stop();
      std::erase_if(watched, [](const pollfd& event) { return (event.revents & POLLHUP) != 0; });
    }
    return std::nullopt;
  }

  int end_command(std::optional<Signals::Stop> stop, const Signals& signals) {
    if (stop && stop->from_terminal && !command_->wait_status()) signals.take(grace_ms);
    command_->terminate();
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
  std::optional<Command> command_;
  Target target_;
  scriptlet::Installation scriptlets_;
  std::optional<Plan> plan_;
  std::optional<OpenEvents> events_;
  hooks::HookTable hook_table_;
  std::optional<hooks::Runner> hooks_;
  std::optional<Arming> arming_;
};

}  // namespace

Outcome record(const Options& options) {
  return Recorder(options).run();
}

}  // namespace perflet::record
