#pragma once

#include <optional>
#include <string>

#include "perfdata/features.h"
#include "perfdata/reader.h"

namespace perflet::stacks {

// Where and when a recording was made. Times are in nanoseconds by the wall clock.
class Provenance {
 public:
  explicit Provenance(const perfdata::Reader& reader);

  bool is_this_machine() const { return is_this_machine_; }

  // And it has not been restarted since.
  bool is_this_kernel() const { return is_this_kernel_; }

  // A time by which something that was recorded at `record_time` had happened, or 0.
  u64 wall_time_after(u64 record_time) const;

  // A time at which it had not yet happened, or 0.
  u64 wall_time_before(u64 record_time) const;

  // A time before it started, or 0. If it has not read the wall clock, this is an estimate from
  // when the file was written, which is too late for a copy.
  u64 start() const;

  // When the recording was last written, or 0 if it is still arriving.
  u64 end() const { return written_; }

  // These are empty if the recording does not tell.
  const std::string& kernel_release() const { return kernel_release_; }
  const std::string& architecture() const { return architecture_; }

 private:
  std::optional<perfdata::ClockData> clock_;
  std::optional<perfdata::SampleTime> samples_;
  u64 written_;
  std::string kernel_release_;
  std::string architecture_;
  bool is_this_machine_;
  bool is_this_kernel_;
};

// perf lists the kernel under the path of its image, if it found one.
bool is_kernel_image(const perfdata::BuildIds::File& file);

// By the wall clock.
u64 boot_time();

}  // namespace perflet::stacks
