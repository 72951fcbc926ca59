#include "record/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/stop_request.h"

namespace perflet::record {
namespace {

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

Signals::Signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&wanted, signal);
  // That is what nohup asks for.
  if (!is_ignored(SIGHUP)) sigaddset(&wanted, SIGHUP);

  fd_ = Fd(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  sigset_t switching;
  sigemptyset(&switching);
  sigaddset(&switching, SIGUSR2);
  switch_fd_ = Fd(signalfd(-1, &switching, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_ || !switch_fd_) throw Error::system("cannot watch for signals");
  sigaddset(&wanted, SIGUSR2);

  // These two would kill perflet where a failed write lets it say why.
  sigaddset(&wanted, SIGPIPE);
  sigaddset(&wanted, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &wanted, &previous_mask_);
}

Signals::~Signals() {
  take();
  take_switch();
  sigaddset(&previous_mask_, SIGPIPE);
  sigaddset(&previous_mask_, SIGXFSZ);
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

std::optional<Signals::Stop> Signals::take(int milliseconds) const {
  pollfd request{.fd = fd(), .events = POLLIN};
  if (milliseconds != 0) poll(&request, 1, milliseconds);

  std::optional<Stop> stop;
  for (signalfd_siginfo signal{}; read(fd(), &signal, sizeof signal) == sizeof signal;) {
    if (signal.ssi_signo != SIGCHLD) stop = Stop{.from_terminal = signal.ssi_code == SI_KERNEL};
  }
  if (stop) note_stop_request();
  return stop;
}

bool Signals::take_switch() const {
  signalfd_siginfo signal{};
  return read(switch_fd(), &signal, sizeof signal) == sizeof signal;
}

}  // namespace perflet::record
