#include "kernel/probe_definitions.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

std::string file_for(ProbeDefinitions::Kind kind) {
  return kind == ProbeDefinitions::Kind::kprobe ? "kprobe_events" : "uprobe_events";
}

// Without O_APPEND, a shell would truncate it, and that removes everybody's probes.
Fd open_to_append(const std::string& path) {
  return Fd(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
}

bool send(const Fd& file, std::string_view command) {
  return file && write(file.get(), command.data(), command.size()) == std::ssize(command);
}

flock byte_lock(u64 number) {
  return {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(number), .l_len = 1};
}

}  // namespace

void ProbeDefinitions::require(Kind kind, const Tracefs& tracefs) {
  if (access(tracefs.path_of(file_for(kind)).c_str(), F_OK) == 0) return;
  if (kind == Kind::uprobe) {
    throw Error("cannot probe programs: this kernel has no uprobes")
        .note("it was built without CONFIG_UPROBE_EVENTS")
        .unavailable();
  }
  throw Error("cannot probe the kernel's functions: this kernel has no kprobes")
      .note(
          "it was built without CONFIG_KPROBE_EVENTS; tracepoints, and probes with exec=FILE;, do "
          "not need it")
      .unavailable();
}

ProbeDefinitions::ProbeDefinitions(const Tracefs& tracefs)
    : tracefs_(tracefs), list_(open_to_append(tracefs.path_of("dynamic_events"))) {
  std::random_device source;
  const u64 number = std::uniform_int_distribution<u64>(1, u64{1} << 48)(source);
  flock lock = byte_lock(number);
  if (!list_ || fcntl(list_.get(), F_OFD_SETLK, &lock) != 0) {
    throw Error::system("cannot define probes in tracefs")
        .note("that needs root, and a kernel that is not locked down")
        .unavailable();
  }
  group_ = formatted("{}{:x}", group_prefix, number);
  sweep();
}

void ProbeDefinitions::sweep() const {
  // Lines such as "p:group/event place".
  const std::string text = try_read_file(tracefs_.path_of("dynamic_events")).value_or("");
  std::set<std::string_view> events;
  for (const std::string_view line : lines(text)) {
    events.insert(cut(cut(line, " ").first, ":").second);
  }

  for (const std::string_view event : events) {
    if (!event.starts_with(group_prefix)) continue;
    const auto number = parse_integer<u64>(cut(event, "/").first.substr(group_prefix.size()), 16);
    flock lock = byte_lock(number.value_or(0));
    if (number && fcntl(list_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK &&
        send(list_, formatted("-:{}\n", event))) {
      log::verbose("removed the probe {}, which an earlier run left", event);
    }
  }
}

// The kernel's statistics leave out the group, so the name alone must be unique.
std::string ProbeDefinitions::new_event() {
  std::string event = formatted("{}_{}", group_, removals_.size());
  removals_.push_back(formatted("-:{}/{}\n", group_, event));
  return event;
}

bool ProbeDefinitions::add(ProbeDefinitions::Kind kind, std::string_view type,
                           const std::string& event, std::string_view place) {
  return send(open_to_append(tracefs_.path_of(file_for(kind))),
              formatted("{}:{}/{} {}\n", type, group_, event, place));
}

u32 ProbeDefinitions::id_of(const std::string& event) const {
  const std::string path = tracefs_.path_of(formatted("events/{}/{}/id", group_, event));
  return parse_integer<u32>(trim(read_file(path))).value_or(0);
}

u64 ProbeDefinitions::missed_by(const std::string& event) const {
  // Lines of a name, its hits and its misses.
  const std::string text = try_read_file(tracefs_.path_of("kprobe_profile")).value_or("");
  u64 missed = 0;
  for (const std::string_view line : lines(text)) {
    const auto words = split(line, " ");
    if (words.size() == 3 && words[0] == event) missed += parse_integer<u64>(words[2]).value_or(0);
  }
  return missed;
}

void ProbeDefinitions::remove() const {
  for (const std::string& removal : removals_) send(list_, removal);
}

}  // namespace perflet::kernel
