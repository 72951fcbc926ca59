#include "record/control.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/folder_entry.h"
#include "base/text.h"
#include "base/user.h"

namespace perflet::record {
namespace {

// Open for writing too, a FIFO needs nobody at its other end, and outlasts those who come and go.
Fd open_fifo(std::string_view name) {
  const std::string path(name);
  const AsSudoUser rights;
  const auto entry = FolderEntry::to_write(path);
  const auto status = entry ? entry->status() : std::nullopt;
  if (status && !S_ISFIFO(status->st_mode)) {
    throw Error("--control: {} is not a FIFO", path).note("make one with mkfifo");
  }

  Fd fifo = entry && status ? entry->open(O_RDWR | O_NONBLOCK) : Fd();
  if (!fifo) throw Error::system("--control: cannot open {}", path);
  return fifo;
}

Fd adopt(std::string_view number) {
  Fd copy(fcntl(parse_integer<int>(number).value_or(-1), F_DUPFD_CLOEXEC, 0));
  if (!copy) throw Error::usage("--control: `{}` is not an open descriptor", number);
  return copy;
}

}  // namespace

Control::Control(std::string_view spec) {
  const auto [kind, ends] = cut(spec, ":");
  const auto [commands, answers] = cut(ends, ",");
  if ((kind != "fifo" && kind != "fd") || commands.empty()) {
    throw Error::usage("--control: `{}` is neither fifo:PATH[,PATH] nor fd:N[,N]", spec);
  }
  const auto open_end = kind == "fifo" ? open_fifo : adopt;
  commands_ = open_end(commands);
  if (!answers.empty()) answers_ = open_end(answers);
}

// Programs in C send the NUL too, or only that.
std::vector<std::string> Control::take_commands() {
  constexpr std::string_view endings("\n\0", 2);

  std::array<char, 4096> text{};
  const ssize_t size = read(commands_.get(), text.data(), text.size());
  if (size > 0) {
    unfinished_.append(text.data(), size);
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    commands_.close();
  }
  if (!commands_ || unfinished_.size() > text.size()) unfinished_ += '\n';

  const size_t end = unfinished_.find_last_of(endings) + 1;
  std::vector<std::string> commands;
  for (const std::string_view line : split(std::string_view(unfinished_).substr(0, end), endings)) {
    if (!trim(line).empty()) commands.emplace_back(trim(line));
  }
  unfinished_.erase(0, end);
  return commands;
}

// Those who wait for perf's answer read five bytes. One who has gone is no reason to stop.
void Control::acknowledge() const {
  constexpr std::string_view answer("ack\n\0", 5);
  if (answers_) std::ignore = write(answers_.get(), answer.data(), answer.size());
}

}  // namespace perflet::record
