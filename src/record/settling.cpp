#include "record/settling.h"

#include "base/log.h"
#include "kernel/perf_event.h"
#include "record/attributes.h"

namespace perflet::record {
namespace {

// An ordinary user may be allowed to sample only user space. As perf does, the name then says so.
void settle_modes(PlannedEvent& event) {
  const kernel::EventRequest& request = event.request;
  if (request.names_a_mode() || event.attribute.exclude_user != 0) return;
  if (is_accepted(event.attribute) || errno != EACCES) return;

  if (event.attribute.type == PERF_TYPE_SOFTWARE &&
      (event.attribute.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
       event.attribute.config == PERF_COUNT_SW_CPU_MIGRATIONS)) {
    log::warning("{} will have no samples: it fires in the kernel, which takes privilege to sample",
                 event.name);
  }
  event.attribute.exclude_kernel = 1;
  event.attribute.exclude_hv = 1;
  leave_out_kernel_frames(event.attribute);
  if (!request.label) event.name += event.name.find_first_of(":/") == event.name.npos ? ":u" : "u";
}

void settle_precision(perf_event_attr& attribute) {
  attribute.precise_ip = 3;
  while (attribute.precise_ip > 0 && !is_accepted(attribute)) --attribute.precise_ip;
}

void settle_inheritance(PlannedEvent& event) {
  if (!reads_thread_totals(event.attribute) || kernel::can_read_inherited_counters()) return;

  event.attribute.inherit = 0;
  if (event.is_member) return;
  log::warning(
      "new threads and children are left out of {}, since `S` follows them only from Linux 6.12\n"
      "  -a records them with all other tasks, and -i silences this",
      event.name);
}

}  // namespace

bool is_accepted(perf_event_attr attribute) {
  attribute.read_format = 0;
  attribute.disabled = 1;
  attribute.inherit = 0;
  return kernel::PerfEvent::open(attribute, {.tid = kernel::Place::this_thread}).has_value();
}

void settle(PlannedEvent& event) {
  settle_inheritance(event);
  if (event.request.kind != kernel::EventRequest::Kind::named) return;
  settle_modes(event);
  if (event.request.best_precision) settle_precision(event.attribute);
}

}  // namespace perflet::record
