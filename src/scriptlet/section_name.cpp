#include "scriptlet/section_name.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "scriptlet/native_code.h"

namespace perflet::scriptlet {
namespace {

kernel::EventRequest parse_sampled(std::string_view text) {
  const auto events = kernel::parse_events(text, [](const std::string&) { return false; });
  const kernel::EventRequest& event = events.front();
  if (events.size() > 1 || event.group_name) throw Error("`sample:` takes one event");
  if (event.kind != kernel::EventRequest::Kind::named) {
    throw Error("`sample:` takes a hardware or software event, as in SEC(\"sample:cpu-clock\")")
        .note("a tracepoint or a probe goes without it");
  }
  if (event.reads_counters) {
    throw Error("the modifier `S` cannot be applied to a scriptlet's event")
        .note("the counts of the samples that it drops would go to those that it keeps");
  }
  return event;
}

}  // namespace

SectionName SectionName::parse(std::string_view text) {
  if (text.starts_with(NativeCode::section_prefix)) {
    throw Error("a native hook has been compiled as BPF")
        .note("give perflet the C file, or an object from `perflet compile`");
  }

  SectionName section;
  std::string_view main = text;
  for (; main.contains(';') && trim(cut(main, "=").first) == "scope";
       main = cut(main, ";").second) {
    section.for_every_task = probe::is_for_every_task(trim(cut(cut(main, ";").first, "=").second));
  }

  main = trim(main);
  if (main.starts_with('!')) {
    section.attached = false;
    return section;
  }
  if (remove_prefix(main, "sample:")) {
    if (section.for_every_task) {
      throw Error("`scope=all` cannot be applied to a sampling event")
          .note("-a samples every task");
    }
    return {.sampled = parse_sampled(main)};
  }
  if (kernel::is_probe(main)) return {.probe = probe::Spec::parse(text)};

  const std::string_view kind = cut(main, "/").first;
  if (kind == "tp" || kind == "tracepoint") {
    section.tracepoints = cut(main, "/").second;
    std::ranges::replace(section.tracepoints, '/', ':');
  } else {
    section.tracepoints = main;
  }

  if (split(section.tracepoints, ":").size() != 2 || section.tracepoints.contains('/')) {
    throw Error("the section does not name a tracepoint or a probe")
        .note("write subsystem:event, as in SEC(\"syscalls:sys_enter_openat\"),")
        .note("or name=function, as in SEC(\"exec=./server;big=handle req->len\"),")
        .note("or sample:EVENT, as in SEC(\"sample:cpu-clock\")");
  }
  return section;
}

}  // namespace perflet::scriptlet
