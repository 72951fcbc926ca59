#pragma once

#include "stacks/jit_code.h"
#include "stacks/stack_reader.h"

namespace perflet::stacks {

// All that leads from a sample to places in code, for the one thread that goes through a recording.
struct Resolver {
  // `on_new` is told of each place when it is first met.
  Resolver(
      const perfdata::Reader& reader, Machine& machine, const SampleOptions& options,
      std::function<void(const Place&)> on_new = [](const Place&) {})
      : jit(reader, machine, options.names.symfs),
        modules(reader, options.names),
        places(machine, modules, options.tells_unmapped_apart, std::move(on_new)),
        stacks(reader.header(), places, options) {}

  JitCode jit;
  Modules modules;
  Places places;
  StackReader stacks;
};

}  // namespace perflet::stacks
