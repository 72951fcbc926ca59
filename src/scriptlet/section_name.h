#pragma once

#include <string>
#include <string_view>

namespace perflet::scriptlet {

// What the name of a program's section asks for:
//
//   section := { key "=" value ";" } ( ["!"] subsystem ":" event | "tp/" subsystem "/" event )
struct SectionName {
  static SectionName parse(std::string_view text);

  // "subsystem:event", in which either half may be a glob.
  std::string tracepoints;

  // `scope=all;`: the program runs for every task, not just the recorded ones.
  bool for_every_task = false;

  // False after "!": the program is loaded only to be the target of tail calls.
  bool attached = true;
};

}  // namespace perflet::scriptlet
