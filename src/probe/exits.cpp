#include "probe/exits.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "binary/demangle.h"
#include "probe/functions.h"

namespace perflet::probe {
namespace {

using binary::Executable;
using binary::Instruction;
using binary::Range;
using Flow = Instruction::Flow;
using Sharing = Exits::Sharing;

// Beyond these, a probe would cover much of the program.
constexpr size_t most_followed = 64;
constexpr size_t most_landings = 500;

// The slot of the GOT that a jump goes through, itself or by way of the PLT.
std::optional<u64> slot_of(const Executable& file, const Instruction& jump) {
  if (!jump.target) return jump.reference;
  auto first = file.instruction_at(*jump.target);
  if (first && first->does_nothing) first = file.instruction_at(first->end());

  // mold's entries load their index first.
  if (first && first->flow == Flow::onward && first->reference && *first->reference < 1 << 20 &&
      first->size == 6) {
    first = file.instruction_at(first->end());
  }
  return first && first->destination ? first->reference : std::nullopt;
}

// A function leaves only when it has taken its frame down.
bool may_leave(const Executable& file, const Instruction& jump) {
  const auto row = file.call_frames().row_at(jump.address);
  return !jump.is_dispatch && (!row || row->depth() == s64{sizeof(u64)});
}

bool is_cold_part(const Executable& file, u64 address, u64 entry) {
  const binary::Symbol* part = file.symbol_before(address);
  const binary::Symbol* whole = file.symbol_before(entry);
  return part != nullptr && whole != nullptr &&
         part->name.starts_with(std::string(whole->name) + ".cold");
}

// Without the jumps that prove to be parts of other instructions.
binary::Mentions mentions_of(const Executable& file, u64 address) {
  binary::Mentions mentions = file.mentions_of(address);
  std::erase_if(mentions.jumps, [&](u64 jump) {
    try {
      const auto code = file.instructions_in(file.extent_around(jump).value_or(Range()));
      return !code.empty() && !std::ranges::contains(code, jump, &Instruction::address);
    } catch (const Error&) {
      return false;
    }
  });
  return mentions;
}

// Of a function's aliases, the shortest is the one that callers know.
std::string name_at(const Executable& file, u64 address) {
  const std::vector<std::string_view> names = file.names_at(address);
  if (names.empty()) return formatted("{:#x}", address);
  return binary::demangle(std::ranges::min(names, {}, &std::string_view::size));
}

// The C standard says so. calloc, for one, ends by jumping to memset.
bool returns_first_argument(std::string_view function) {
  constexpr std::array<std::string_view, 7> names{"memcpy", "memmove", "memset", "strcat",
                                                  "strcpy", "strncat", "strncpy"};
  return std::ranges::contains(names, function);
}

// Finds the returns of a function and of those that it jumps to, and the jumps that it cannot or
// may not follow.
class Walk {
 public:
  Walk(const Executable& file, u64 entry, std::span<const Range> ranges, Sharing sharing,
       const Exits::FindDefinition& find_definition)
      : file_(file), entry_(entry), sharing_(sharing), find_definition_(find_definition) {
    for (const Range range : ranges) parts_.push_back({&file, range, true});
  }

  Exits run() && {
    // A visit can add parts.
    size_t visited = 0;
    while (visited < parts_.size()) visit(Part(parts_[visited++]));

    // A callee proves to be private only when the last of its callers has been found.
    std::erase_if(exits_.escapes, [&](const Exits::Place& jump) {
      return jump.instruction.target && is_known(*jump.file, *jump.instruction.target);
    });
    exits_.are_its_own = exits_.escapes.empty() && std::ranges::all_of(parts_, &Part::is_own);
    return std::move(exits_);
  }

 private:
  struct Part {
    const Executable* file;
    Range range;
    bool is_own;
    std::string shared_function;
  };

  void visit(const Part& part) {
    const Executable& file = *part.file;
    const Instruction* last = nullptr;
    const std::vector<Instruction> code = file.instructions_in(part.range);
    for (const Instruction& instruction : code) {
      if (!instruction.does_nothing) last = &instruction;
      if (instruction.flow == Flow::ret) {
        exits_.returns.push_back({&file, instruction, part.shared_function});
      }

      const bool jumps = instruction.flow == Flow::jump || instruction.flow == Flow::branch;
      if (jumps && (instruction.target ? !is_known(file, *instruction.target)
                                       : may_leave(file, instruction))) {
        visit_jump(part, instruction);
      }
    }

    // Assembly functions can run on into the next.
    if (last != nullptr && last->flow == Flow::onward && file.call_frames().row_at(last->address) &&
        may_leave(file, *last)) {
      auto next = file.instruction_at(part.range.end);
      while (next && next->does_nothing) next = file.instruction_at(next->end());
      if (next) follow(file, next->address, part.shared_function);
    }
  }

  std::vector<Range> surroundings_of(const Part& part) const {
    std::vector<Range> ranges{part.range};
    for (const Part& other : parts_) {
      if (part.is_own && other.is_own && other.range != part.range) ranges.push_back(other.range);
    }
    return ranges;
  }

  bool is_known(const Executable& file, u64 address) const {
    return std::ranges::any_of(parts_, [&](const Part& part) {
      return part.file == &file && part.range.contains(address);
    });
  }

  void visit_jump(const Part& part, const Instruction& jump) {
    const Executable& file = *part.file;
    const std::optional<u64> slot = slot_of(file, jump);
    std::optional<Executable::Import> import;
    if (slot) import = file.import_at(*slot);

    Exits::Place escape{.file = &file, .instruction = jump, .surroundings = surroundings_of(part)};
    std::string& callee = escape.shared_function;
    if (import) {
      callee = import->symbol.empty() ? name_at(file, import->resolver)
                                      : binary::demangle(import->symbol);
      escape.returns_first_argument = returns_first_argument(callee);
      if (may_share(escape) && follow_import(file, *import, callee)) return;
    } else if (jump.target && is_private(file, jump)) {
      if (follow(file, *jump.target, part.shared_function)) return;
    } else if (jump.target) {
      callee = name_at(file, *jump.target);
      if (may_share(escape) && follow(file, *jump.target, callee)) return;
    }

    // There is no choice to tell the user of.
    if (may_share(escape)) callee.clear();
    exits_.escapes.push_back(std::move(escape));
  }

  bool may_share(const Exits::Place& jump) const {
    return sharing_ == Sharing::always ||
           (sharing_ == Sharing::for_result && !jump.returns_first_argument);
  }

  // Whether a direct jump leads to more of the same function, or to one that only it uses.
  bool is_private(const Executable& file, const Instruction& jump) const {
    const u64 target = *jump.target;
    const std::optional<Range> extent = file.extent_around(target);
    if (!extent || extent->start != target || !may_leave(file, jump) || is_own(file, target)) {
      return true;
    }
    const binary::Mentions mentions = mentions_of(file, target);
    const auto is_inside = [&](u64 user) { return extent->contains(user) || is_known(file, user); };
    return !mentions.has_others && std::ranges::all_of(mentions.calls, is_inside) &&
           std::ranges::all_of(mentions.jumps, is_inside);
  }

  bool is_own(const Executable& file, u64 address) const {
    return &file == &file_ && is_cold_part(file, address, entry_);
  }

  bool follow_import(const Executable& file, const Executable::Import& import,
                     const std::string& name) {
    const Exits::Definition definition =
        import.symbol.empty() ? Exits::Definition{&file, implementations_of(import.resolver, file)}
                              : find_definition_(file, import.symbol);
    return !definition.entries.empty() && std::ranges::all_of(definition.entries, [&](u64 entry) {
      return follow(*definition.file, entry, name);
    });
  }

  bool follow(const Executable& file, u64 address, const std::string& shared_function) {
    if (is_known(file, address)) return true;
    const std::optional<Range> extent = file.extent_around(address);
    if (!extent || parts_.size() >= most_followed) return false;
    parts_.push_back({&file, *extent, is_own(file, address), shared_function});
    return true;
  }

  const Executable& file_;
  u64 entry_;
  Sharing sharing_;
  const Exits::FindDefinition& find_definition_;
  std::vector<Part> parts_;
  Exits exits_;
};

// Returns whether there are calls that it has not found.
bool find_landings(const Executable& file, u64 entry, std::vector<Exits::Place>& landings) {
  const binary::Mentions mentions = mentions_of(file, entry);
  if (mentions.calls.size() > most_landings) return true;

  bool has_others = mentions.has_others || !mentions.jumps.empty();
  for (const u64 call : mentions.calls) {
    try {
      const auto code = file.instructions_in(file.extent_around(call).value_or(Range()));
      const auto found = std::ranges::find(code, call, &Instruction::address);
      const bool is_usable =
          found != code.end() && found + 1 != code.end() && found[1].bears_a_probe;
      if (is_usable) landings.push_back({&file, found[1]});
      has_others |= !is_usable;
    } catch (const Error&) {
      has_others = true;
    }
  }
  return has_others;
}

}  // namespace

Exits Exits::of(const Executable& file, u64 entry, std::span<const Range> ranges, Sharing sharing,
                const FindDefinition& find_definition) {
  Exits exits = Walk(file, entry, ranges, Sharing::never, find_definition).run();
  if (exits.escapes.empty()) return exits;

  std::vector<Exits::Place> landings;
  const bool has_unknown_callers = find_landings(file, entry, landings);
  if (!has_unknown_callers) return {.landings = std::move(landings), .are_its_own = false};

  if (sharing != Sharing::never) exits = Walk(file, entry, ranges, sharing, find_definition).run();
  if (!exits.escapes.empty()) exits.landings = std::move(landings);
  return exits;
}

}  // namespace perflet::probe
