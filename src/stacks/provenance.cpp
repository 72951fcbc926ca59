#include "stacks/provenance.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "stacks/origin.h"

namespace perflet::stacks {
namespace {

using namespace perfdata;

template <class Section>
std::optional<Section> section_of(const Header& header) {
  const auto section = header.features.find(Section::feature);
  if (section == header.features.end() || section->second.empty()) return std::nullopt;
  return header.get<Section>();
}

template <class Section>
std::string text_in(const Header& header) {
  return section_of<Section>(header).value_or(Section()).text;
}

}  // namespace

bool is_kernel_image(const BuildIds::File& file) {
  if (file.cpu_mode != PERF_RECORD_MISC_KERNEL) return false;
  return file.path.starts_with('[') ? file.path == kernel_name
                                    : file.path.contains('/') && !file.path.contains(".ko");
}

u64 boot_time() {
  return now(CLOCK_REALTIME) - now(CLOCK_BOOTTIME);
}

Provenance::Provenance(const Reader& reader)
    : clock_(section_of<ClockData>(reader.header())),
      samples_(section_of<SampleTime>(reader.header())),
      written_(nanoseconds(reader.container().modified)),
      kernel_release_(text_in<OsRelease>(reader.header())),
      architecture_(text_in<Arch>(reader.header())) {
  utsname system{};
  uname(&system);
  is_this_machine_ =
      text_in<Hostname>(reader.header()) == system.nodename && architecture_ == system.machine;

  // A kernel that was rebuilt keeps its release, but it takes a restart.
  is_this_kernel_ = is_this_machine_ && kernel_release_ == system.release &&
                    (wall_time_after(0) == 0 || wall_time_after(0) >= boot_time());
}

u64 Provenance::wall_time_after(u64 record_time) const {
  // What was there from the start has no time, and is described just after the clocks are read.
  constexpr u64 start_up = nanoseconds_per_second;

  if (!clock_) return written_;
  const u64 since_reading = record_time == 0 ? start_up : record_time - clock_->clock_nanoseconds;
  return std::min(clock_->wall_nanoseconds + since_reading, written_ != 0 ? written_ : ~u64{0});
}

// perf's default clock counts from the boot but drifts, so it only guards against a copy.
u64 Provenance::wall_time_before(u64 record_time) const {
  if (record_time == 0) return 0;
  if (clock_) return start();
  return is_this_kernel_ ? std::min(start(), boot_time() + record_time) : 0;
}

u64 Provenance::start() const {
  // perf reads the whole recording again, for build ids, before it writes the header.
  constexpr u64 finishing = 10 * nanoseconds_per_second;

  if (clock_) return clock_->wall_nanoseconds;
  if (!samples_) return 0;
  return written_ - std::min(written_, samples_->last - samples_->first + finishing);
}

}  // namespace perflet::stacks
