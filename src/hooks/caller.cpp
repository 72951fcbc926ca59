#include "hooks/caller.h"

#include <unistd.h>

#include <csetjmp>
#include <cstdio>
#include <cwchar>

#include "base/error.h"
#include "base/log.h"
#include "base/truncation.h"

namespace perflet::hooks {
namespace {

// Null in the threads that hooks start, and between hooks.
thread_local sigjmp_buf* way_out = nullptr;

void abandon_hook(int signal, siginfo_t* details, void* /*context*/) {
  if (absorb_truncation(*details)) return;
  if (way_out != nullptr) siglongjmp(*way_out, signal);
  if (signal == Caller::interrupting_signal) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Caller::Caller(std::span<const Hook> hooks, Status& status)
    : hooks_(hooks), status_(status), has_failed_(hooks.size()), signal_stack_(size_t{64} << 10) {
  // A hook may have used up its stack.
  const stack_t stack{.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_sigaction = abandon_hook;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (const int signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, interrupting_signal}) {
    sigaction(signal, &action, nullptr);
  }

  // These end the recording, after which the last hooks are still to run.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void Caller::call(Point point, const perflet_sample* sample) {
  for (size_t index = 0; index < hooks_.size(); ++index) {
    if (hooks_[index].point != point || has_failed_[index]) continue;
    status_.running_hook.store(static_cast<int>(index), std::memory_order_relaxed);
    call_one(index, {status_.samples.load(std::memory_order_relaxed), sample});
    way_out = nullptr;
    status_.running_hook.store(Status::no_hook, std::memory_order_relaxed);
  }
}

void Caller::call_one(size_t index, const Occasion& occasion) {
  // Saving the signal mask would take a system call, and the handler leaves it alone.
  sigjmp_buf here;
  if (const int signal = sigsetjmp(here, 0)) {
    way_out = nullptr;
    return fail(index, signal == interrupting_signal ? "hangs, and is abandoned"
                                                     : formatted("crashed: {}", strsignal(signal)));
  }

  way_out = &here;
  try {
    if (const s64 result = hooks_[index].run(occasion)) {
      fail(index, formatted("failed: it returned {}", result));
    }
  } catch (const Error& error) {
    fail(index, formatted("failed: {}", error.what()));
  }
  way_out = nullptr;
}

void Caller::fail(size_t index, std::string_view how) {
  has_failed_[index] = true;
  status_.has_failed = true;
  flush();
  log::write_line("error: ", formatted("{} {}", hooks_[index].description, how));
}

// A stream has no orientation until it is first used.
void Caller::flush() const {
  if (std::fwide(stdout, 0) != 0) status_.has_printed = true;
  std::fflush(stdout);
}

}  // namespace perflet::hooks
