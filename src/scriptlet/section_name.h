#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/event_syntax.h"
#include "probe/spec.h"

namespace perflet::scriptlet {

// What the name of a program's section asks for:
//
//   section := { "scope=" value ";" } ( ["!"] subsystem ":" event | "tp/" subsystem "/" event )
//            | probe | "sample:" event
struct SectionName {
  static SectionName parse(std::string_view text);

  // "subsystem:event", in which either half may be a glob. Empty if one of the next two is set.
  std::string tracepoints;
  std::optional<probe::Spec> probe;
  std::optional<kernel::EventRequest> sampled;

  // `scope=all;`: the program runs for every task, not just the recorded ones.
  bool for_every_task = false;

  // False after "!": the program is loaded only to be the target of tail calls.
  bool attached = true;
};

}  // namespace perflet::scriptlet
