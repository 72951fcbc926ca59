#include "scriptlet/refusals.h"

#include "base/log.h"
#include "base/text.h"
#include "scriptlet/maps.h"
#include "scriptlet/source_line.h"
#include "scriptlet/verifier.h"

namespace perflet::scriptlet {
namespace {

// The name that follows `phrase` in libbpf's messages, in its quotes.
std::string quoted_after(std::string_view warnings, std::string_view phrase) {
  return std::string(cut(cut(warnings, phrase).second, "'").first);
}

Error at_instruction(const RefusedProgram& program, u32 instruction, std::string_view what) {
  const auto line = SourceLine::of(program.code, instruction, bpf_object__btf(&program.object));
  return line ? line->quoted_in(Error("{}", what)) : Error("{}: {}", program.path, what);
}

}  // namespace

Error open_failure(std::string_view warnings) {
  const std::string undefined = quoted_after(warnings, "BTF for extern '");
  if (undefined.empty()) return Error("cannot read the object").note("{}", warnings);
  return Error("`{}` is used but not defined", undefined)
      .note(
          "a scriptlet is not linked with libc or any other file; it calls its own functions,\n"
          "and the kernel's, whose names start with bpf_");
}

Error load_failure(const bpf_object& object, std::string_view warnings) {
  const bpf_map* map =
      warnings.contains("': failed to create")
          ? bpf_object__find_map_by_name(&object, quoted_after(warnings, "libbpf: map '").c_str())
          : nullptr;
  if (map == nullptr) return Error::system("cannot load it").note("{}", warnings);
  return creation_failure(bpf_map__name(map), MapShape::of(*map));
}

Error rejection(const RefusedProgram& program, std::string_view log) {
  const Rejection found = Rejection::from_log(log, errno == ENOSPC);
  log::verbose("{}", log);

  const std::string what = formatted("the kernel rejected `{}`{}{}", program.name,
                                     found.cause.empty() ? "" : ": ", found.cause);
  return at_instruction(program, found.instruction.value_or(0), what)
      .note("{}", found.remedy)
      .note("{}", found.verdict.empty() ? "" : "the verifier says: " + found.verdict)
      .note("{}", log::enabled(log::Level::verbose) ? "" : "-v shows the verifier's whole log");
}

Error unknown_argument(const RefusedProgram& program, u32 instruction, const ProbeRecord* record) {
  std::vector<std::string> uses;
  for (const ProbeRecord::Slot& slot : slots_of(record)) {
    uses.push_back(
        formatted("{}({})", slot.is_text() ? "perflet_str" : "perflet_arg", slot.field.name));
  }
  const std::string what =
      formatted("`{}` asks for an argument that its section does not list", program.name);
  return at_instruction(program, instruction, what)
      .note("{}", uses.empty() ? "it lists none" : formatted("there are {}", joined(uses, ", ")));
}

}  // namespace perflet::scriptlet
