#include "stacks/unwinder.h"

#include "base/text.h"
#include "binary/jit_dump.h"

namespace perflet::stacks {
namespace {

using binary::UnwindRule;
using binary::UnwindStep;
using binary::UnwindTable;

// A stack has room for no more, and rules that go round in a circle must end.
constexpr size_t most_frames = 8192;

// A copy is in no cache, and where each frame starts depends on the one before. Returns how much
// has now been asked for.
size_t prefetch(Bytes copy, size_t fetched, u64 depth) {
  constexpr size_t cache_line = 64;
  constexpr size_t distance = 2048;
  for (; fetched < std::min<u64>(depth + distance, copy.size()); fetched += cache_line) {
    __builtin_prefetch(&copy[fetched]);
  }
  return fetched;
}

bool is_in_go(const Place& place) {
  const binary::ElfFile* file = place.module != nullptr ? place.module->code() : nullptr;
  return file != nullptr &&
         std::ranges::contains(file->sections(), std::string_view(".go.buildinfo"),
                               &binary::Section::name);
}

// `last` is the outermost frame that was found.
StackEnd end_after(UnwindStep step, bool is_guess, const Place& last, u64 frame_pointer) {
  // Go always keeps frame pointers, and a goroutine's chain of them ends in 0.
  if (is_guess && is_in_go(last)) {
    return step == UnwindStep::failed && frame_pointer == 0 ? StackEnd::whole
                                                            : StackEnd::other_stack;
  }

  // Runtimes keep frame pointers in the code that they generate.
  const bool is_trusted = !is_guess || (last.origin != nullptr && last.origin->is_generated());
  if (step == UnwindStep::reached_start && is_trusted) return StackEnd::whole;
  if (step == UnwindStep::left_copy && is_trusted) return StackEnd::short_copy;
  return is_guess ? StackEnd::no_rule : StackEnd::wrong_rule;
}

// lld and mold write no rules for the stubs that lead to other libraries.
bool is_in_stub(const binary::ElfFile& file, u64 address) {
  return std::ranges::any_of(file.sections(), [&](const binary::Section& section) {
    return address - section.header.sh_addr < section.header.sh_size &&
           (section.name.starts_with(".plt") || section.name == ".iplt");
  });
}

// The dynamic linker's has no rules either.
bool is_at_start(const binary::ElfFile& file, u64 address) {
  constexpr u64 longest_start = 96;
  return file.header().e_entry != 0 && address - file.header().e_entry < longest_start;
}

// glibc ends the rules of `clone` just before its system call, after which two threads run there.
bool follows_system_call(const binary::ElfFile& file, u64 offset) {
  const std::string_view before = text_of(file.image()).substr(0, offset);
  return file.header().e_machine == EM_X86_64 && before.ends_with("\x0f\x05");
}

// These run their callees on another stack, of which their rules say nothing.
bool switches_go_stacks(const Place& place) {
  static constexpr auto functions = std::to_array<std::string_view>(
      {"runtime.systemstack", "runtime.mcall", "runtime.morestack", "runtime.asmcgocall",
       "runtime.nanotime1", "runtime.walltime", "time.now"});
  std::string_view name =
      place.module->describe(place.offset, false, Detail::symbol).frames.back().function;
  remove_suffix(name, ".abi0");
  return std::ranges::contains(functions, name);
}

// The kernel runs a probed instruction in a slot of a page of its own. Most probes are on entries
// and returns, where the stack is as the call left it, unless the instruction has just made room on
// it. The two forms of that on x86-64 have these lengths.
bool steps_probed_instruction(const Place& place) {
  constexpr u64 slot_size = 128;
  const u64 stepped = place.offset % slot_size;
  return place.origin != nullptr && place.origin->name == "[uprobes]" && stepped != 4 &&
         stepped != 7;
}

UnwindRule outermost(const binary::FrameConvention& convention) {
  UnwindRule rule = UnwindRule::at_entry(convention);
  rule.changed_count = 1;
  rule.changed[0] = {.how = UnwindRule::How::undefined, .target = rule.return_column};
  return rule;
}

UnwindRule past_one_word(const binary::FrameConvention& convention) {
  UnwindRule rule = UnwindRule::at_entry(convention);
  rule.frame_address.operand += convention.word_size;
  return rule;
}

}  // namespace

// Early in a uprobe's trap, the registers are those of the probed instruction but for the address,
// which is past the one byte of the breakpoint.
StackEnd Unwinder::unwind(Start start, size_t limit, std::vector<Frame>& frames) {
  const size_t first = frames.size();
  const StackEnd end = follow(start, limit, frames);
  const bool may_be_trapped = start.is_in_kernel && !start.convention.link_register &&
                              (end == StackEnd::no_rule || end == StackEnd::wrong_rule);
  if (!may_be_trapped) [[likely]] {
    return end;
  }

  const size_t second = frames.size();
  --start.registers.instruction;
  const bool is_whole = follow(start, limit, frames) == StackEnd::whole;
  const auto at = [&](size_t index) { return frames.begin() + static_cast<ptrdiff_t>(index); };
  is_whole ? frames.erase(at(first), at(second)) : frames.erase(at(second), frames.end());
  return is_whole ? StackEnd::whole : end;
}

StackEnd Unwinder::follow(Start start, size_t limit, std::vector<Frame>& frames) {
  auto& [view, roles, convention, registers, bytes, is_in_kernel] = start;
  const binary::StackCopy stack{registers.values[convention.stack_pointer], bytes};

  Frame frame{registers.instruction, places_.find(view, registers.instruction, roles)};
  size_t fetched = 0;
  for (size_t count = 1;; ++count) {
    fetched = prefetch(bytes, fetched, registers.values[convention.stack_pointer] - stack.start);

    frames.push_back(frame);
    auto [rule, is_guess, follows_clone] = guide_at(frame.place, convention);
    // The call returns 0 to the new thread, which has no callers.
    if (follows_clone && count == 1 && registers.values[0] == 0) [[unlikely]] {
      return StackEnd::whole;
    }
    if (is_guess && count > 1 && is_python_trampoline(start, stack, std::span(frames).last<2>()))
        [[unlikely]] {
      rule = intern(past_one_word(convention));
    }

    // A handler returns to code that was never called. Its rules start a byte early for this.
    if (rule->is_signal_frame && frame.address != registers.instruction) [[unlikely]] {
      frames.back() = {registers.instruction, places_.find(view, registers.instruction, roles)};
    }
    if (count == limit) return StackEnd::whole;

    const UnwindStep step = step_out(*rule, convention, stack, registers);
    if (step == UnwindStep::found_caller && count < most_frames) [[likely]] {
      frame.address = registers.instruction - (rule->is_signal_frame ? 0 : 1);
      frame.place = places_.find(view, frame.address, roles);
      if (places_.is_mapped(frame.place)) continue;
    }
    return end_after(step, is_guess, places_[frames.back().place],
                     registers.values[convention.frame_pointer]);
  }
}

// Under `python -X perf`, the interpreter calls itself through a stub for each function.
// Before 3.14 a stub on x86-64 moves the stack pointer by one word, and has neither rules nor a
// frame pointer.
bool Unwinder::is_python_trampoline(const Start& start, const binary::StackCopy& stack,
                                    std::span<const Frame, 2> frames) {
  const Origin* callee = places_[frames[0].place].origin;
  const Origin* own = places_[frames[1].place].origin;
  if (start.convention.link_register || callee == nullptr || own == nullptr) return false;
  if (!own->is_generated() || !callee->name.contains("python")) return false;

  const u64 top = start.registers.values[start.convention.stack_pointer];
  const std::optional<u64> caller =
      stack.read(top + start.convention.word_size, start.convention.word_size);
  return caller && start.registers.values[start.convention.frame_pointer] != top &&
         places_[places_.find(start.view, *caller - 1, start.roles)].origin == callee;
}

Unwinder::Guide Unwinder::find_guide(const Place& place,
                                     const binary::FrameConvention& convention) {
  if (is_in_go(place) && switches_go_stacks(place)) {
    return {intern(UnwindRule::by_frame_pointer(convention)), true};
  }
  if (steps_probed_instruction(place)) return {intern(UnwindRule::at_entry(convention)), true};
  if (const auto rule = find_rule(place, convention.word_size)) return {intern(*rule)};

  const binary::ElfFile* file = place.module != nullptr ? place.module->code() : nullptr;
  if (const auto address =
          file != nullptr ? place.module->link_address(place.offset) : std::nullopt) {
    if (is_in_stub(*file, *address)) return {intern(UnwindRule::at_entry(convention))};
    if (follows_system_call(*file, place.offset)) {
      return {intern(UnwindRule::at_entry(convention)), true, true};
    }
    if (is_at_start(*file, *address)) return {intern(outermost(convention))};
  }
  return {intern(UnwindRule::by_frame_pointer(convention)), true};
}

std::optional<UnwindRule> Unwinder::find_rule(const Place& place, size_t word_size) {
  if (place.origin != nullptr && place.origin->dump != nullptr) {
    return place.origin->dump->rule_at(place.offset);
  }

  const Module* module = place.module;
  if (module == nullptr || module->code() == nullptr) return std::nullopt;
  const std::optional<u64> address = module->link_address(place.offset);
  if (!address) return std::nullopt;

  auto& [for_exceptions, for_debuggers] = tables_[module];
  if (!for_exceptions) for_exceptions = UnwindTable::of(*module->code());
  if (auto rule = for_exceptions->rule_at(*address)) return rule;

  if (!for_debuggers) {
    for_debuggers = UnwindTable(UnwindTable::Format::debug_frame,
                                {module->debug_section(".debug_frame")}, {}, word_size);
  }
  return for_debuggers->rule_at(*address);
}

const UnwindRule* Unwinder::intern(const UnwindRule& rule) {
  const auto content_of = [](const UnwindRule& any) {
    const size_t size = offsetof(UnwindRule, changed) + any.sources().size_bytes();
    return text_of(std::as_bytes(std::span(&any, 1)).first(size));
  };
  const auto known = rules_by_content_.find(content_of(rule));
  if (known != rules_by_content_.end()) return known->second;

  const UnwindRule& kept = rules_.emplace_back(rule);
  return rules_by_content_[content_of(kept)] = &kept;
}

}  // namespace perflet::stacks
