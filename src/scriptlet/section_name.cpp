#include "scriptlet/section_name.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace perflet::scriptlet {
namespace {

Error probes_refused() {
  return Error("probes on functions are not supported")
      .note("a section names a tracepoint, as in SEC(\"syscalls:sys_enter_openat\")");
}

void apply_term(std::string_view term, SectionName& section) {
  const std::string_view key = trim(cut(term, "=").first);
  const std::string_view value = trim(cut(term, "=").second);
  if (key == "exec" || key == "module" || key == "inlines" || key == "force") {
    throw probes_refused();
  }
  if (key != "scope") throw Error("unknown term `{}`", key).note("the only term is `scope`");
  if (value != "all" && value != "recorded") {
    throw Error("unknown scope `{}`", value).note("the scopes are `recorded` and `all`");
  }
  section.for_every_task = value == "all";
}

}  // namespace

SectionName SectionName::parse(std::string_view text) {
  SectionName section;
  for (; text.contains(';'); text = cut(text, ";").second) {
    apply_term(cut(text, ";").first, section);
  }

  text = trim(text);
  if (text.starts_with('!')) {
    section.attached = false;
    return section;
  }

  const std::string_view kind = cut(text, "/").first;
  if (text.contains('=') || kind.ends_with("probe")) throw probes_refused();
  if (kind == "tp" || kind == "tracepoint") {
    section.tracepoints = cut(text, "/").second;
    std::ranges::replace(section.tracepoints, '/', ':');
  } else {
    section.tracepoints = text;
  }

  if (split(section.tracepoints, ":").size() != 2 || section.tracepoints.contains('/')) {
    throw Error("the section does not name a tracepoint")
        .note("write subsystem:event, as in SEC(\"syscalls:sys_enter_openat\")");
  }
  return section;
}

}  // namespace perflet::scriptlet
