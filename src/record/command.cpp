#include "record/command.h"

#include <grp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/program.h"
#include "record/runtime_frames.h"

namespace perflet::record {
namespace {

bool become(const User& user) {
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.gid) == 0 &&
         setuid(user.uid) == 0 && setenv("HOME", user.home.c_str(), 1) == 0 &&
         setenv("USER", user.name.c_str(), 1) == 0 && setenv("LOGNAME", user.name.c_str(), 1) == 0;
}

// A byte on the channel means go. A successful exec closes it, and a failed one sends `errno`.
[[noreturn]] void await_start(const Fd& channel, std::span<std::string> words,
                              const std::optional<User>& user, bool runtime_frames) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(channel.get(), &go, 1)) == 1) {
    if ((!user || become(*user)) && (!runtime_frames || enable_runtime_frames())) {
      execvp(words[0].c_str(), argv_of(words).data());
    }
    const int failure = errno;
    send(channel.get(), &failure, sizeof failure, MSG_NOSIGNAL);
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

Command::Command(std::vector<std::string> words, const std::optional<User>& user,
                 bool prints_to_stderr, bool runtime_frames)
    : name_(words[0]) {
  if (user && geteuid() != 0) {
    throw Error("cannot run {} as {}: --run-as needs root", name_, user->name);
  }

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error::system("cannot start {}", name_);
  }
  channel_ = Fd(ends[0]);
  const Fd far_end(ends[1]);

  pid_ = fork();
  if (pid_ < 0) throw Error::system("cannot start {}", name_);
  if (pid_ == 0) {
    channel_.close();
    if (prints_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    await_start(far_end, words, user, runtime_frames);
  }
}

Command::~Command() {
  if (started_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Command::start() {
  int failure = 0;
  if (send(channel_.get(), "", 1, MSG_NOSIGNAL) != 1 ||
      TEMP_FAILURE_RETRY(read(channel_.get(), &failure, sizeof failure)) != 0) {
    if (failure == 0) throw Error("cannot run {}: interrupted", name_);
    errno = failure;
    throw Error::system("cannot run {}", name_);
  }
  started_ = true;
}

std::optional<int> Command::wait_status() {
  int status = 0;
  if (!wait_status_ && waitpid(pid_, &status, WNOHANG) == pid_) wait_status_ = status;
  return wait_status_;
}

void Command::terminate() {
  if (!wait_status()) kill(pid_, SIGTERM);
}

}  // namespace perflet::record
