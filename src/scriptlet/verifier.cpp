#include "scriptlet/verifier.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/format.h"
#include "base/text.h"

namespace perflet::scriptlet {
namespace {

struct Diagnosis {
  std::string_view phrases;  // Any of these, between bars.
  std::string_view cause;
  std::string_view remedy;
  bool has_a_place = true;
};

constexpr Diagnosis unbounded_loop{
    "back-edge|infinite loop|never exits|program is too large|is too complex",
    "unbounded loop: the verifier cannot show that this ends",
    "give the loop a small constant bound, or use bpf_loop()"};

// The first that matches is the one.
constexpr std::array diagnoses{
    Diagnosis{"'mem_or_null'|ringbuf_mem_or_null|ptr_or_null", "the pointer may be NULL here",
              "test it first"},
    Diagnosis{"_or_null", "unchecked map lookup: the pointer may be NULL here",
              "test it first, as in `if (!value) return 0;`"},
    unbounded_loop,
    Diagnosis{"combined stack size|invalid stack off",
              "stack too large: a program and the functions that it calls share 512 bytes",
              "keep big values in a per-CPU array", false},
    Diagnosis{"invalid bpf_context access|modified ctx ptr|variable ctx access",
              "out-of-range access to the event's record",
              "read it at constant offsets, from byte 8 on, and do not write to it"},
    Diagnosis{"invalid access to|value is negative|is outside of|unbounded memory access|"
              "variable-offset|variable offset|math between|out of bounds|stack R",
              "out-of-range access: the verifier cannot show that this stays inside its object",
              "compare the index or size with the object's just before using it"},
    Diagnosis{"invalid mem access 'scalar'|invalid mem access 'inv'",
              "this pointer cannot be followed directly",
              "copy what it points to with bpf_probe_read_user() or bpf_probe_read_kernel()"},
    Diagnosis{"expected=map_ptr", "what is passed as a map here is not a map",
              "a map is defined with SEC(\".maps\") or SEC(\"maps\"), and passed as &name"},
    Diagnosis{"GPL-restricted|GPL-compatible|GPL compatible",
              "the kernel offers this function only to programs with a GPL-compatible licence",
              "state one in the section `license`, such as \"Dual MIT/GPL\""},
    Diagnosis{"CO-RE relocation", "the running kernel lacks the type or member that is used here",
              "guard the use with bpf_core_field_exists()"},
    Diagnosis{"unknown func|invalid func|cannot use helper",
              "this kernel does not offer that function to programs of this kind", ""},
    Diagnosis{"R0 !read_ok", "the program ends without returning a value",
              "return 0 to drop the event, and anything else to keep it"},
    Diagnosis{"!read_ok", "a value is used that was never set",
              "a tracepoint's program has one parameter, the event's record"},
};

// The log shows an instruction as "12: (61) r1 = ...", and a state as "12: R0=...".
std::optional<u32> instruction_of(std::string_view line) {
  const auto [index, rest] = cut(line, ": ");
  return rest.starts_with('(') || rest.starts_with('<') ? parse_integer<u32>(index) : std::nullopt;
}

bool is_commentary(std::string_view line) {
  constexpr std::array<std::string_view, 11> starts{
      "processed ", "verification time", "stack depth", ";",     " ",         "from ",
      "cur state",  "old state",         "func#",       "Func#", "returning "};
  return parse_integer<u32>(cut(line, ":").first) || line.starts_with("to caller") ||
         std::ranges::any_of(starts, [&](auto start) { return line.starts_with(start); });
}

std::optional<u32> instruction_named_in(std::string_view verdict) {
  for (const std::string_view phrase :
       {"back-edge from insn ", "detected at insn ", "loop at insn "}) {
    const auto words = split(cut(verdict, phrase).second, " \n");
    if (!words.empty()) return parse_integer<u32>(words[0]);
  }
  return std::nullopt;
}

const Diagnosis* diagnose(std::string_view verdict) {
  const auto* found = std::ranges::find_if(diagnoses, [&](const Diagnosis& diagnosis) {
    return std::ranges::any_of(split(diagnosis.phrases, "|"),
                               [&](std::string_view phrase) { return verdict.contains(phrase); });
  });
  return found != diagnoses.end() ? found : nullptr;
}

}  // namespace

Rejection Rejection::from_log(std::string_view log, bool log_is_cut) {
  constexpr size_t longest_verdict = 3;

  Rejection rejection;
  std::vector<std::string_view> verdict;
  const std::vector<std::string_view> all = lines(log);
  for (const std::string_view line : all | std::views::reverse) {
    rejection.instruction = instruction_of(line);
    if (rejection.instruction) break;
    if (!is_commentary(line)) verdict.insert(verdict.begin(), line);
  }
  verdict.resize(std::min(verdict.size(), longest_verdict));
  rejection.verdict = joined(verdict, "\n");
  if (const auto named = instruction_named_in(rejection.verdict)) rejection.instruction = named;

  // Before Linux 6.4 a full log keeps its start and loses the verdict. Only loops fill it.
  const Diagnosis* diagnosis = diagnose(rejection.verdict);
  if (diagnosis == nullptr && log_is_cut) {
    diagnosis = &unbounded_loop;
    rejection.verdict.clear();
  }
  if (diagnosis != nullptr) {
    rejection.cause = diagnosis->cause;
    rejection.remedy = diagnosis->remedy;
    if (!diagnosis->has_a_place) rejection.instruction.reset();
  }
  return rejection;
}

}  // namespace perflet::scriptlet
