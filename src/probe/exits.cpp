#include "probe/exits.h"

#include <algorithm>

#include "base/error.h"
#include "probe/functions.h"

namespace perflet::probe {
namespace {

using binary::Executable;
using binary::Instruction;
using binary::Range;
using Flow = Instruction::Flow;
using Place = Exits::Place;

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

class Walk {
 public:
  // Without `find_definition`, other files are not entered.
  Walk(const Executable& file, u64 entry, std::span<const Range> ranges,
       Exits::FindDefinition find_definition)
      : file_(file), entry_(entry), find_definition_(std::move(find_definition)) {
    for (const Range range : ranges) parts_.push_back({&file, range, true});
  }

  Exits run() && {
    // A visit can add parts.
    size_t visited = 0;
    while (visited < parts_.size()) visit(Part(parts_[visited++]));
    exits_.are_its_own = exits_.escapes.empty() && std::ranges::all_of(parts_, &Part::is_own);
    return std::move(exits_);
  }

 private:
  struct Part {
    const Executable* file;
    Range range;
    bool is_own;
  };

  void visit(const Part& part) {
    const Executable& file = *part.file;
    const Instruction* last = nullptr;
    const std::vector<Instruction> code = file.instructions_in(part.range);
    for (const Instruction& instruction : code) {
      if (!instruction.does_nothing) last = &instruction;
      if (instruction.flow == Flow::ret) exits_.returns.push_back({&file, instruction});

      const bool jumps = instruction.flow == Flow::jump || instruction.flow == Flow::branch;
      if (!jumps || (instruction.target ? is_known(file, *instruction.target)
                                        : !may_leave(file, instruction))) {
        continue;
      }
      if (!follow_jump(file, instruction)) {
        exits_.escapes.push_back({&file, instruction, surroundings_of(part)});
      }
    }

    // Assembly functions can run on into the next.
    if (last != nullptr && last->flow == Flow::onward && file.call_frames().row_at(last->address) &&
        may_leave(file, *last)) {
      auto next = file.instruction_at(part.range.end);
      while (next && next->does_nothing) next = file.instruction_at(next->end());
      if (next) follow(file, next->address);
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

  bool follow_jump(const Executable& file, const Instruction& jump) {
    const std::optional<u64> slot = slot_of(file, jump);
    const auto import = slot ? file.import_at(*slot) : std::nullopt;
    if (!import) return jump.target && follow(file, *jump.target);
    if (!find_definition_) return false;

    const Exits::Definition definition =
        import->symbol.empty()
            ? Exits::Definition{&file, implementations_of(import->resolver, file)}
            : find_definition_(file, import->symbol);
    return !definition.entries.empty() && std::ranges::all_of(definition.entries, [&](u64 entry) {
      return follow(*definition.file, entry);
    });
  }

  bool follow(const Executable& file, u64 address) {
    if (is_known(file, address)) return true;
    const std::optional<Range> extent = file.extent_around(address);
    if (!extent || parts_.size() >= most_followed) return false;
    parts_.push_back({&file, *extent, &file == &file_ && is_cold_part(file, address, entry_)});
    return true;
  }

  const Executable& file_;
  u64 entry_;
  Exits::FindDefinition find_definition_;
  std::vector<Part> parts_;
  Exits exits_;
};

// Returns whether there are calls that it has not found.
bool find_landings(const Executable& file, u64 entry, std::vector<Place>& landings) {
  const binary::Mentions mentions = file.mentions_of(entry);
  if (mentions.calls.size() > most_landings) return true;

  bool has_others = mentions.has_others;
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

// Landings are preferred to the returns of another library's function, which all its other callers
// would be trapped at too.
Exits Exits::of(const Executable& file, u64 entry, std::span<const Range> ranges,
                const FindDefinition& find_definition) {
  Exits exits = Walk(file, entry, ranges, nullptr).run();
  if (exits.escapes.empty()) return exits;

  std::vector<Place> landings;
  if (find_landings(file, entry, landings)) {
    exits = Walk(file, entry, ranges, find_definition).run();
    if (exits.escapes.empty()) return exits;
  } else {
    exits.escapes.clear();
    exits.returns.clear();
  }
  exits.landings = std::move(landings);
  return exits;
}

}  // namespace perflet::probe
