#include "kernel/perf_event.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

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
  const int allowed = paranoia_allowing(attribute, place);
  const int paranoia = sysctl("perf_event_paranoid").value_or(allowed);
  if (paranoia > allowed) {
    return fmt::format(
        "this needs CAP_PERFMON, or kernel.perf_event_paranoid at {0} or less (it is {1})\n"
        "run perflet with sudo, or `sudo sysctl kernel.perf_event_paranoid={0}`",
        allowed, paranoia);
  }
  return "recording a process of another user needs CAP_PERFMON; run perflet with sudo";
}

}  // namespace

std::optional<PerfEvent> PerfEvent::open(const perf_event_attr& attribute, Place place) {
  perf_event_attr sized = attribute;
  sized.size = sizeof sized;
  Fd fd(static_cast<int>(
      syscall(SYS_perf_event_open, &sized, place.tid, place.cpu, -1, PERF_FLAG_FD_CLOEXEC)));
  return fd ? std::optional(PerfEvent(std::move(fd))) : std::nullopt;
}

u64 PerfEvent::id() const {
  u64 id = 0;
  control(fd(), PERF_EVENT_IOC_ID, &id, "identify");
  return id;
}

u64 PerfEvent::lost() const {
  struct {
    u64 value, id, lost;
  } counts{};
  if (read(fd(), &counts, sizeof counts) < 0) throw Error::system("cannot read an event's counts");
  return counts.lost;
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

void count_losses(perf_event_attr& attribute) {
  attribute.read_format = loss_format;
}

bool counts_losses(const perf_event_attr& attribute) {
  return attribute.read_format == loss_format;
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
  if (failure == ENOSYS) {
    return std::move(error).note("this kernel was built without CONFIG_PERF_EVENTS").unavailable();
  }
  const bool is_hardware =
      attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_HW_CACHE;
  if (attribute.precise_ip != 0 && (failure == EOPNOTSUPP || failure == EINVAL)) {
    return std::move(error).note("this precision may be more than the CPU has; try fewer `p`");
  }
  if (is_hardware && (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV)) {
    return Error("cannot open the event `{}`: this machine has no counter that samples it", name)
        .note("virtual machines often have none; `-e cpu-clock` samples by time instead")
        .unavailable();
  }
  return error;
}

}  // namespace perflet::kernel
