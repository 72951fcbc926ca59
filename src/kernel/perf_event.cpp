#include "kernel/perf_event.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "kernel/privilege.h"

namespace perflet::kernel {
namespace {

constexpr u64 loss_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;

template <class Argument>
void control(int fd, unsigned long request, Argument argument, std::string_view action) {
  if (ioctl(fd, request, argument) != 0) throw Error::system("cannot {} an event", action);
}

// The highest kernel.perf_event_paranoid at which an ordinary user may open the event.
int paranoia_allowing(const perf_event_attr& attribute, Place place) {
  if (attribute.type == PERF_TYPE_TRACEPOINT) return -1;
  if (place.tid == Place::any) return 0;
  return attribute.exclude_kernel != 0 ? 2 : 1;
}

std::string privilege_remedy(const perf_event_attr& attribute, Place place) {
  if (has_capability(CAP_PERFMON)) {
    return "perflet has CAP_PERFMON, so a seccomp filter, a security module or a user namespace\n"
           "is in the way; containers must allow perf_event_open";
  }
  if (attribute.namespaces != 0) return "--namespaces needs CAP_PERFMON; run perflet with sudo";

  const int allowed = paranoia_allowing(attribute, place);
  const int paranoia = sysctl("perf_event_paranoid").value_or(allowed);
  if (paranoia > allowed) {
    return formatted(
        "this needs CAP_PERFMON, or kernel.perf_event_paranoid at {0} or less (it is {1})\n"
        "run perflet with sudo, or `sudo sysctl kernel.perf_event_paranoid={0}`",
        allowed, paranoia);
  }
  return "recording a process of another user needs CAP_PERFMON; run perflet with sudo";
}

// Many PMUs only count, and say no more of anything else than that it is invalid.
std::string pmu_remedy(std::string_view name, const perf_event_attr& attribute, Place place) {
  const perf_event_attr plain{.type = attribute.type,
                              .config = attribute.config,
                              .disabled = 1,
                              .config1 = attribute.config1,
                              .config2 = attribute.config2};
  if (!PerfEvent::open(plain, place)) {
    return place.tid == Place::any ? "" : "some PMUs count only whole CPUs, which takes -a or -C";
  }
  if (attribute.exclude_user != 0 || attribute.exclude_kernel != 0) {
    return "its PMU may not tell user space from the kernel; try it without u and k";
  }
  if (attribute.sample_period == 0) return "";
  return formatted(
      "its PMU counts, but does not take such samples\n"
      "another event can read it at each sample: -e '{{cpu-clock,{}}}:S'",
      name);
}

}  // namespace

std::optional<PerfEvent> PerfEvent::open(const perf_event_attr& attribute, Place place,
                                         const PerfEvent* leader) {
  perf_event_attr sized = attribute;
  sized.size = sizeof sized;
  const bool is_for_cgroup = place.cgroup >= 0;
  Fd fd(static_cast<int>(
      syscall(SYS_perf_event_open, &sized, is_for_cgroup ? place.cgroup : place.tid, place.cpu,
              leader != nullptr ? leader->fd() : -1,
              PERF_FLAG_FD_CLOEXEC | (is_for_cgroup ? PERF_FLAG_PID_CGROUP : 0))));
  return fd ? std::optional(PerfEvent(std::move(fd))) : std::nullopt;
}

u64 PerfEvent::id() const {
  u64 id = 0;
  control(fd(), PERF_EVENT_IOC_ID, &id, "identify");
  return id;
}

// The kernel gives a value, an id and a loss: of this event, or of all in its group after their
// count.
u64 PerfEvent::lost() const {
  constexpr size_t words_each = 3;
  constexpr size_t most_words = 2048;

  std::array<u64, most_words> words;
  const ssize_t size = read(fd(), words.data(), sizeof words);
  // A group cannot be read in the moment that an exiting task takes its copy apart.
  if (size < 0 && errno == ECHILD) return latest_lost_;
  if (size < 0) throw Error::system("cannot read an event's counts");

  const size_t count = size / sizeof(u64);
  for (size_t at = count % words_each; at < count; at += words_each) {
    if (count == words_each || words[at + 1] == id()) latest_lost_ = words[at + 2];
  }
  return latest_lost_;
}

void PerfEvent::enable() const {
  control(fd(), PERF_EVENT_IOC_ENABLE, 0, "enable");
}

void PerfEvent::disable() const {
  control(fd(), PERF_EVENT_IOC_DISABLE, 0, "disable");
}

void PerfEvent::write_into_ring_of(const PerfEvent& owner) const {
  control(fd(), PERF_EVENT_IOC_SET_OUTPUT, owner.fd(), "give a ring to");
}

bool PerfEvent::set_filter(const std::string& expression) const {
  return ioctl(fd(), PERF_EVENT_IOC_SET_FILTER, expression.c_str()) == 0;
}

void PerfEvent::set_program(int program) const {
  control(fd(), PERF_EVENT_IOC_SET_BPF, program, "attach a scriptlet to");
}

void count_losses(perf_event_attr& attribute) {
  attribute.read_format |= loss_format;
}

bool counts_losses(const perf_event_attr& attribute) {
  return (attribute.read_format & loss_format) == loss_format;
}

bool can_read_inherited_counters() {
  const perf_event_attr attribute{.type = PERF_TYPE_SOFTWARE,
                                  .config = PERF_COUNT_SW_DUMMY,
                                  .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
                                  .disabled = 1,
                                  .inherit = 1,
                                  .exclude_kernel = 1};
  return PerfEvent::open(attribute, {.tid = Place::this_thread}).has_value();
}

Error open_failure(std::string_view name, const perf_event_attr& attribute, Place place) {
  const int failure = errno;
  Error error = Error::system("cannot open the event `{}`", name);
  if (failure == EACCES || failure == EPERM) {
    return std::move(error).note("{}", privilege_remedy(attribute, place)).unavailable();
  }
  if (failure == EMFILE) {
    return std::move(error).note(
        "each event takes a descriptor per thread and CPU; raise the limit with `ulimit -n`");
  }
  if (failure == EINVAL && attribute.use_clockid != 0 && attribute.type != PERF_TYPE_SOFTWARE &&
      attribute.clockid != CLOCK_MONOTONIC && attribute.clockid != CLOCK_MONOTONIC_RAW) {
    return std::move(error).note(
        "the kernel times all but software events only by monotonic or monotonic_raw; see -k");
  }
  if (failure == ENOSYS) {
    return std::move(error).note("this kernel was built without CONFIG_PERF_EVENTS").unavailable();
  }
  if (failure == ENOENT && place.cgroup >= 0 &&
      (attribute.type == PERF_TYPE_SOFTWARE || attribute.type == PERF_TYPE_TRACEPOINT)) {
    return std::move(error).note(
        "cgroups take no events until a controller has been turned on at their root, as by\n"
        "`echo +pids >/sys/fs/cgroup/cgroup.subtree_control`");
  }
  const bool is_hardware = attribute.type == PERF_TYPE_HARDWARE ||
                           attribute.type == PERF_TYPE_HW_CACHE || attribute.type == PERF_TYPE_RAW;
  if (attribute.precise_ip != 0 && (failure == EOPNOTSUPP || failure == EINVAL)) {
    return std::move(error).note("this precision may be more than the CPU has; try fewer `p`");
  }
  if (is_hardware && (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV)) {
    return Error("cannot open the event `{}`: this machine has no counter that samples it", name)
        .note("virtual machines often have none; `-e cpu-clock` samples by time instead")
        .unavailable();
  }
  if (attribute.type >= PERF_TYPE_MAX) {
    return std::move(error).note("{}", pmu_remedy(name, attribute, place));
  }
  return error;
}

}  // namespace perflet::kernel
