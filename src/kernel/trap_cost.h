#pragma once

namespace perflet::kernel {

// What a probe adds to the traced code on this machine, in nanoseconds.
struct TrapCost {
  // Times a few traps of this process's own, in under a millisecond. They differ tenfold between
  // machines, since a hypervisor may intercept them.
  static TrapCost measure();

  // For a kprobe, which is mostly a call and no trap.
  static constexpr double in_kernel = 150;

  double breakpoint = 0;

  // More, where the kernel must single-step the instruction under the probe.
  double step = 0;
};

}  // namespace perflet::kernel
