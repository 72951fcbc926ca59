#include "probe/stop.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "binary/dwarf_declarations.h"
#include "binary/prologue.h"

namespace perflet::probe {
namespace {

using binary::CodePoint;
using binary::Expression;
using binary::Instruction;
using binary::Prologue;

// In instructions. Each parameter takes up to three.
constexpr int longest_prologue = 300;
constexpr size_t longest_slide = 32;

Error unprobeable(u64 address, std::string_view place) {
  return Error("the kernel cannot put a probe on the instruction at {:#x}, at {}", address, place)
      .note("it mishandles vector instructions, system calls and some prefixes; try another place");
}

std::expected<Reading, Prologue::Failure> at_start_of(const Prologue& prologue, Reading reading) {
  const auto value = prologue.at_entry(reading.value);
  const auto length = prologue.at_entry(reading.length.value_or(Expression()));
  if (!value || !length) return std::unexpected(value ? length.error() : value.error());

  reading.value = *value;
  if (reading.length) reading.length = *length;
  return reading;
}

size_t count_absent(std::span<const Reading> readings) {
  return std::ranges::count(readings, Reading::Source::absent, &Reading::source);
}

}  // namespace

// What can be named in one copy of a function.
class StopFinder::Scope {
 public:
  Scope(const Copy& copy, const StopFinder& finder) : copy_(copy), finder_(finder) {
    if (copy.instance) {
      own_.emplace(copy.instance->info(), &copy.instance->unit(), &finder.declarations_);
    }
  }

  Frame without_variables() const {
    return {.declarations = own_ ? &*own_ : &finder_.declarations_};
  }

  Frame at(CodePoint place) const {
    Frame frame = without_variables();
    frame.is_at_entry = !copy_.is_inlined() && place.address == copy_.entry;
    if (copy_.instance && !finder_.arguments_.empty()) {
      frame.variables = copy_.instance->variables_at(place);
    }
    if (!copy_.instance) {
      frame.hint =
          "the function has no debug information: build it with -g, or install its debug package\n"
          "without that, $arg1 to $arg6 are its integer arguments";
    }
    return frame;
  }

 private:
  const Copy& copy_;
  const StopFinder& finder_;
  std::optional<binary::DwarfDeclarations> own_;
};

Stop StopFinder::at_entry(const Copy& copy, std::string_view place) const {
  const Scope scope(copy, *this);
  const Start start = first_to_bear_a_probe(copy, place);
  Stop stop{.address = start.address, .stack_pointer = binary::x86_64::entry_stack_pointer()};
  try {
    if (start.has_changed_registers) {
      Frame frame = scope.at({start.address});
      frame.is_at_entry = false;
      stop.readings = read_all(arguments_, frame, place);
    } else {
      stop.readings =
          read_all(arguments_, scope.at({copy.entry}), place,
                   [&](const Argument& argument) { return trace_to_entry(argument, copy, scope); });
    }
  } catch (const Error&) {
    if (auto later = after_prologue(copy, place)) return std::move(*later);
    throw;
  }

  if (const size_t absent = count_absent(stop.readings)) {
    auto later = after_prologue(copy, place);
    if (later && count_absent(later->readings) < absent) return std::move(*later);
  }

  const auto reads_memory = [](const Reading& reading) {
    return reading.field.kind == Field::Kind::text ||
           reading.value.contains(Expression::Kind::load);
  };
  if (start.has_changed_memory && std::ranges::any_of(stop.readings, reads_memory)) {
    throw unprobeable(copy.entry, place);
  }
  return stop;
}

Reading StopFinder::trace_to_entry(const Argument& argument, const Copy& copy,
                                   const Scope& scope) const {
  std::optional<Error> first_failure;
  Prologue prologue(file_.code_at(copy.entry), copy.entry);

  // Go describes its registers exactly, and a debug file may come without the code.
  const Value first = value_of(argument.expression, scope.at({copy.entry}));
  if (first.root == Value::Root::other || file_.is_go() || file_.code_at(copy.entry).empty()) {
    return reading_of(first, argument);
  }
  const u64 start = first.root == Value::Root::fixed_parameter ? frame_ready_at(copy) : copy.entry;
  while (prologue.address() < start && prologue.step()) {
  }

  for (int step = 0; step < longest_prologue && prologue.address() >= start; ++step) {
    const Value value = value_of(argument.expression, scope.at({prologue.address()}));
    try {
      const auto reading = at_start_of(prologue, reading_of(value, argument));

      // A constant further on has been assigned, and not passed.
      if (reading &&
          (prologue.address() == copy.entry || reading->value.kind != Expression::Kind::constant)) {
        return *reading;
      }
      if (reading || reading.error() == Prologue::Failure::untraceable) break;
    } catch (const Error& error) {
      if (!first_failure) first_failure = error;
      if (prologue.has_branched()) break;
    }
    if (value.root == Value::Root::local || !prologue.step()) break;
  }
  throw first_failure.value_or(Error("it has no value yet when the function is entered"));
}

u64 StopFinder::frame_ready_at(const Copy& copy) const {
  if (!copy.instance->is_optimised()) {
    if (const auto end = copy.instance->prologue_end(); end > copy.entry) return *end;
  }

  // After the instructions that lower the stack pointer, before any raises it again.
  u64 ready = copy.entry;
  for (const Instruction& instruction : straight_line(copy.entry, copy)) {
    const auto before = file_.call_frames().row_at(instruction.address);
    const auto after = file_.call_frames().row_at(instruction.end());
    if (instruction.flow != Instruction::Flow::onward || !before || !after) break;
    if (after->depth() && (!before->depth() || after->depth() < before->depth())) break;
    if (instruction.moves_stack) ready = instruction.end();
  }
  return ready;
}

// Without optimisation, this finds what was passed in floating-point registers.
std::optional<Stop> StopFinder::after_prologue(const Copy& copy, std::string_view place) const {
  const std::optional<u64> end = copy.instance ? copy.instance->prologue_end() : std::nullopt;
  const auto row = end ? file_.call_frames().row_at(*end) : std::nullopt;
  if (!row || *end == copy.entry || copy.instance->is_optimised()) return std::nullopt;

  const auto is_target = [&](const Instruction& jump) {
    return jump.target == end && jump.address >= *end;
  };
  if (std::ranges::any_of(code_around(copy, file_), is_target)) return std::nullopt;
  try {
    const Scope scope(copy, *this);
    Frame frame = scope.at({*end});
    std::erase_if(frame.variables, std::not_fn(&binary::Variable::is_parameter));
    if (!file_.instruction_at(*end).value_or(Instruction()).bears_a_probe) return std::nullopt;
    return Stop{*end, read_all(arguments_, frame, place), row->frame_address + -s64{sizeof(u64)}};
  } catch (const Error&) {
    return std::nullopt;
  }
}

// An `endbr64` can bear one, but would cost a second trap.
StopFinder::Start StopFinder::first_to_bear_a_probe(const Copy& copy,
                                                    std::string_view place) const {
  const auto suits = [](const Instruction& instruction) {
    return instruction.bears_a_probe && (instruction.is_emulated || !instruction.does_nothing);
  };
  const std::optional<Instruction> first = file_.instruction_at(copy.entry);
  if (!first || suits(*first)) return {copy.entry};

  Start start;
  for (const Instruction& instruction : straight_line(copy.entry, copy)) {
    start.address = instruction.address;
    if (suits(instruction)) return start;
    if (instruction.moves_stack || (first->bears_a_probe && !instruction.does_nothing)) break;
    start.has_changed_registers |= instruction.writes_registers;
    start.has_changed_memory |= instruction.writes_memory;
  }
  if (first->bears_a_probe) return {copy.entry};
  throw unprobeable(copy.entry, place);
}

Stop StopFinder::cheapest(Stop at_entry, const Copy& copy) const {
  const std::vector<Instruction> line = straight_line(at_entry.address, copy);
  const auto emulated = std::ranges::find_if(line, &Instruction::is_emulated);
  if (emulated == line.end() || emulated == line.begin() || !emulated->bears_a_probe ||
      file_.is_go() || !std::all_of(line.begin(), emulated, std::mem_fn(&Instruction::is_quiet))) {
    return at_entry;
  }

  Prologue prologue(file_.code_at(at_entry.address), at_entry.address);
  while (prologue.address() < emulated->address) prologue.step();

  Stop later = at_entry;
  later.address = emulated->address;
  const auto translate = [&](Expression& expression) {
    const std::optional<Expression> now = prologue.from_entry(expression);
    if (now) expression = *now;
    return now.has_value();
  };
  const bool is_as_good =
      translate(later.stack_pointer) && std::ranges::all_of(later.readings, [&](Reading& reading) {
        return translate(reading.value) && (!reading.length || translate(*reading.length));
      });
  return is_as_good ? later : at_entry;
}

std::vector<Instruction> StopFinder::straight_line(u64 start, const Copy& copy) const {
  const std::vector<Instruction> code = code_around(copy, file_);
  std::set<u64> targets;
  for (const Instruction& instruction : code) {
    if (instruction.target) targets.insert(*instruction.target);
  }

  std::vector<Instruction> line;
  for (auto next = std::ranges::find(code, start, &Instruction::address);
       next != code.end() && line.size() < longest_slide; ++next) {
    if (!line.empty() &&
        (targets.contains(next->address) || line.back().flow != Instruction::Flow::onward)) {
      break;
    }
    line.push_back(*next);
  }
  return line;
}

// Padding is before the head of a loop. GCC puts a place there only if it is outside the loop.
// clang starts an inlined copy there either way, and the loop is the copy's if its jumps back are.
Stop StopFinder::near(CodePoint start, const Copy& copy, std::string_view place) const {
  const bool is_vague = copy.is_inlined() && start.address == copy.entry &&
                        !copy.instance->die().has(DW_AT_entry_pc) &&
                        !copy.instance->unit().is_from_gcc();
  u64 head = start.address;
  auto first = file_.instruction_at(head);
  if (!first || (first->bears_a_probe && !is_vague)) {
    return first_with_arguments(start, copy, place);
  }
  for (; first && first->does_nothing && first->size > (is_vague ? 0 : 1);
       first = file_.instruction_at(head)) {
    head = first->end();
  }

  Stop stop = first_with_arguments(head == start.address ? start : CodePoint{head}, copy, place);
  if (head == start.address && !is_vague) return stop;

  const std::vector<binary::Range> own = ranges_of(copy, file_);
  for (const Instruction& jump : code_around(copy, file_)) {
    if (jump.target == head && (!is_vague || any_contains(own, jump.address))) {
      stop.repeats.push_back(jump);
    }
  }
  return stop;
}

Stop StopFinder::first_with_arguments(CodePoint start, const Copy& copy,
                                      std::string_view place) const {
  const Scope scope(copy, *this);
  const auto stop_at = [&](CodePoint point) {
    return Stop{point.address, read_all(arguments_, scope.at(point), place),
                binary::x86_64::entry_stack_pointer()};
  };

  std::optional<Error> first_failure;
  if (file_.instruction_at(start.address).value_or(Instruction()).bears_a_probe) {
    try {
      return stop_at(start);
    } catch (const Error& error) {
      first_failure = error;
    }
  }
  for (const Instruction& instruction : straight_line(start.address, copy)) {
    try {
      if (instruction.bears_a_probe && instruction.address != start.address) {
        return stop_at({instruction.address});
      }
    } catch (const Error& error) {
      if (!first_failure) first_failure = error;
    }
  }
  throw first_failure.value_or(unprobeable(start.address, place));
}

Stop StopFinder::at_start(const Copy& copy, std::string_view place) const {
  return copy.is_inlined() ? near(copy.instance->entry_point(), copy, place)
                           : at_entry(copy, place);
}

Stop StopFinder::exactly_at(u64 address, const Copy& copy, std::string_view place) const {
  if (address == copy.entry) return at_entry(copy, place);

  const std::vector<Instruction> code = code_around(copy, file_);
  const auto around = std::ranges::find_if(code, [&](const Instruction& instruction) {
    return instruction.address <= address && address < instruction.end();
  });
  if (around == code.end()) throw Error("{:#x} is past the end of {}", address, place);
  if (around->address != address) {
    throw Error("{:#x} is in the middle of an instruction of {}", address, place)
        .note("a probe there would corrupt it; the nearest start at the offsets {} and {}",
              static_cast<s64>(around->address - copy.entry),
              static_cast<s64>(around->end() - copy.entry));
  }
  if (!around->bears_a_probe) throw unprobeable(address, place);
  return {address,
          read_all(arguments_, Scope(copy, *this).at({address, CodePoint::last_view}), place)};
}

std::vector<Reading> StopFinder::at_return(const Copy& copy, std::string_view place) const {
  const Scope scope(copy, *this);
  Frame frame = scope.without_variables();
  frame.hint = return_hint;
  frame.result = copy.instance ? copy.instance->result() : untyped_result();
  return read_all(arguments_, frame, place);
}

}  // namespace perflet::probe
