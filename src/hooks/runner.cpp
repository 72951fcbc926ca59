#include "hooks/runner.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "hooks/caller.h"
#include "hooks/follower.h"
#include "perfdata/record.h"

namespace perflet::hooks {
namespace {

using Stage = Status::Stage;

// Once the recording is over, hooks get 3 s to catch up with its samples, and then 2 s to return.
// Time in which nobody reads their output does not count.
constexpr int tick_ms = 100;
constexpr int ticks_to_catch_up = 30;
constexpr int ticks_to_return = 50;

struct Pipe {
  static Pipe create() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error::system("cannot start the hooks");
    return {Fd(ends[0]), Fd(ends[1])};
  }

  Fd reading;
  Fd writing;
};

Mapping new_status() {
  const Fd memory(memfd_create("perflet-status", MFD_CLOEXEC));
  auto mapping = memory && ftruncate(memory.get(), sizeof(Status)) == 0
                     ? Mapping::create(memory.get(), sizeof(Status), PROT_READ | PROT_WRITE)
                     : std::nullopt;
  if (!mapping) throw Error::system("cannot start the hooks");
  new (mapping->bytes().data()) Status();
  return std::move(*mapping);
}

void run_hooks(const HookTable& table, const Runner::Options& options, Fd records, const Fd& news,
               Status& status) {
  // Standard output is flushed after each batch of samples, not after each line.
  static std::array<char, size_t{64} << 10> buffer;
  if (options.prints_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  if (table.has(Point::sample) || table.has(Point::poll)) {
    std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
  }

  Caller caller(table.all(), status);
  caller.call(options.is_test ? Point::test : Point::record_start);
  caller.flush();
  if (options.is_test || status.has_failed) return;

  status.stage = Stage::recording;
  if (write(news.get(), "", 1) != 1) return;
  follow(std::move(records), options.header, caller, status);

  status.stage = Stage::ending;
  caller.call(Point::record_end);
  caller.flush();
}

}  // namespace

Runner::Runner(const HookTable& table, const Options& options)
    : table_(table),
      wants_samples_(table.has(Point::sample)),
      output_(options.prints_to_stderr ? STDERR_FILENO : STDOUT_FILENO),
      shared_(new_status()) {
  Pipe records = Pipe::create();
  Pipe news = Pipe::create();
  const pid_t parent = getpid();
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw Error::system("cannot start the hooks");
  if (pid_ > 0) {
    feed_.emplace(std::move(records.writing));
    news_ = std::move(news.reading);
    return;
  }

  records.writing.close();
  prctl(PR_SET_NAME, "perflet-hooks");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    if (getppid() == parent) {
      run_hooks(table, options, std::move(records.reading), news.writing, status());
    }
  } catch (const std::exception& error) {
    log::write_line("error: ", error.what());
    status().has_failed = true;
  }
  // For the files that hooks have left open.
  std::fflush(nullptr);
  status().stage = Stage::finished;
  _exit(0);
}

Runner::~Runner() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Runner::await_start(const Stop& stop) {
  wait_for(Stage::recording, stop);
  return !has_failed();
}

void Runner::send(Bytes records) {
  if (wants_samples_) feed_->send(records);
}

void Runner::end_round(u64 samples_so_far) {
  status().samples = samples_so_far;
  feed_->send(perfdata::round_marker());
}

void Runner::finish(const Stop& stop) {
  wait_for(Stage::finished, stop);
  if (status().stage == Stage::recording || status().stage == Stage::ending) print_what_is_left();
  if (const u64 skipped = feed_->skipped_samples() + status().skipped_samples) {
    log::warning("the hooks on `sample` fell behind and skipped {}, which the recording has",
                 count_of(skipped, "sample"));
  }
}

// The log and the summaries are in maps, which outlive the hooks' process.
void Runner::print_what_is_left() {
  const size_t last = status().running_hook;
  if (last < table_.all().size() && table_.all()[last].is_built_in) return;

  dup2(output_, STDOUT_FILENO);
  for (const Hook& hook : table_.all()) {
    if (!hook.is_built_in || hook.point != Point::record_end) continue;
    hook.run({});
    status().has_printed = true;
  }
}

void Runner::wait_for(Stage stage, const Stop& stop) {
  const bool is_last = stage == Stage::finished;
  u64 next_tick = now(CLOCK_MONOTONIC);
  int busy_ticks = 0;
  while (pid_ != 0 && (is_last || status().stage != Stage::recording)) {
    if (is_last && !feed_->has_pending()) feed_->close();
    std::array watched{pollfd{.fd = news_.get(), .events = POLLIN},
                       pollfd{.fd = stop.fd, .events = POLLIN},
                       pollfd{.fd = feed_->has_pending() ? feed_->fd() : -1, .events = POLLOUT}};
    poll(watched.data(), watched.size(), tick_ms);
    feed_->push();

    // A process that a hook has started may be keeping the pipe open.
    char news = 0;
    const bool has_ended = (watched[0].revents != 0 && read(news_.get(), &news, 1) == 0) ||
                           status().stage == Stage::finished;
    if (has_ended) return reap();
    if (watched[1].revents != 0 && stop.is_wanted()) {
      fail("was interrupted");
      kill(pid_, SIGKILL);
      waitpid(std::exchange(pid_, 0), nullptr, 0);
    } else if (now(CLOCK_MONOTONIC) >= next_tick) {
      next_tick = now(CLOCK_MONOTONIC) + tick_ms * nanoseconds_per_millisecond;
      if (output_state() != 0) hurry(++busy_ticks);
    }
  }
}

void Runner::hurry(int busy_ticks) const {
  const bool is_behind = status().stage == Stage::recording;
  if (is_behind && busy_ticks >= ticks_to_catch_up) status().must_skip_samples = true;
  if (is_behind && busy_ticks % ticks_to_return == 0) kill(pid_, Caller::interrupting_signal);
  if (!is_behind && busy_ticks % ticks_to_return == ticks_to_catch_up &&
      busy_ticks < 2 * ticks_to_return) {
    log::info("{} is still running; Ctrl-C ends it", running_hook());
  }
}

void Runner::reap() {
  int result = 0;
  waitpid(std::exchange(pid_, 0), &result, 0);
  if (status().stage == Stage::finished) return;
  fail(WIFEXITED(result)
           ? formatted("ended all hooks by exiting with status {}", WEXITSTATUS(result))
           : formatted("ended all hooks with a signal: {}", strsignal(WTERMSIG(result))));
}

void Runner::fail(std::string_view how) {
  status().has_failed = true;
  log::write_line("error: ", formatted("{} {}", running_hook(), how));
}

std::string Runner::running_hook() const {
  const size_t index = status().running_hook;
  return index < table_.all().size() ? table_.all()[index].description : "a hook";
}

// 0 while it is full.
short Runner::output_state() const {
  pollfd request{.fd = output_, .events = POLLOUT};
  poll(&request, 1, 0);
  return request.revents;
}

bool Runner::is_output_closed() const {
  return has_printed() && (output_state() & POLLERR) != 0;
}

}  // namespace perflet::hooks
