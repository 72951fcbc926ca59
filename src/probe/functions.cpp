#include "probe/functions.h"

#include <dwarf.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "binary/symbol_parts.h"

namespace perflet::probe {
namespace {

using binary::Executable;
using binary::FunctionName;
using binary::FunctionPattern;
using binary::Instance;
using binary::Range;
using binary::Symbol;

// A constructor or destructor has up to three forms, whose symbols differ in a digit. One may only
// add to the next, which it then calls or has inlined; and each object is to count once.
std::string_view form_of(std::string_view symbol) {
  const auto parts = binary::SymbolParts::of(symbol);
  return parts.mangling == binary::Mangling::cpp ? parts.stem : "";
}

bool comes_before(std::string_view symbol, std::string_view other) {
  const std::string_view form = form_of(symbol);
  return !form.empty() && form.size() == form_of(other).size() && form < form_of(other);
}

void drop_forwarders(Function& function, const Executable& file) {
  const std::vector<Copy> all = function.copies;
  std::erase_if(function.copies, [&](const Copy& copy) {
    const auto holder = copy.is_inlined() ? std::optional(copy.instance->parent()) : std::nullopt;
    std::set<u64> later_forms;
    bool has_body = false;
    for (const Copy& other : all) {
      // Where both are inlined, GCC names neither form, but they start at one address.
      if (holder && other.instance == holder &&
          (comes_before(other.symbol, copy.symbol) || other.entry == copy.entry)) {
        return true;
      }
      if (!comes_before(copy.symbol, other.symbol)) continue;
      if (!other.is_inlined()) later_forms.insert(other.entry);
      has_body |= other.is_inlined() && other.instance->parent() == copy.instance;
    }
    if (has_body || later_forms.empty()) return false;

    return std::ranges::any_of(ranges_of(copy, file), [&](Range range) {
      return std::ranges::any_of(file.instructions_in(range), [&](const binary::Instruction& call) {
        return later_forms.contains(call.target.value_or(0));
      });
    });
  });
}

// clang leaves only a trap of what cannot be called, such as the form that deletes an abstract
// class.
void drop_traps(Function& function, const Executable& file) {
  const auto is_trap = [&](const Copy& copy) {
    const auto first = copy.is_inlined() ? std::nullopt : file.instruction_at(copy.entry);
    return first && first->flow == binary::Instruction::Flow::halt;
  };
  if (function.copies.size() > 1 && !std::ranges::all_of(function.copies, is_trap)) {
    std::erase_if(function.copies, is_trap);
  }
}

// With LTO, what GCC makes to resume or destroy a coroutine has its name, and no symbol to tell by.
bool continues_a_coroutine(const binary::Die& die) {
  return die.flag(DW_AT_artificial) &&
         std::ranges::contains(die.children(), std::string_view("frame_ptr"), &binary::Die::name);
}

class Search {
 public:
  Search(const Executable& file, const FunctionPattern& pattern, std::string_view source)
      : file_(file), pattern_(pattern), source_(source) {}

  std::vector<Function> run() && {
    std::vector<const Symbol*> symbols;
    for (const Symbol& symbol : file_.symbols()) {
      if (!is_function(symbol) || !symbol.name.contains(pattern_.clue().word)) continue;
      if (binary::is_fragment(symbol.name)) {
        fragments_.insert(symbol.entry.st_value);
      } else {
        symbols.push_back(&symbol);
      }
    }
    // The linker may have folded a fragment and a whole function that are the same.
    for (const Symbol* symbol : symbols) {
      if (is_indirect(*symbol)) resolvers_.insert(symbol->entry.st_value);
      if (!symbol->name.contains('.')) fragments_.erase(symbol->entry.st_value);
    }

    if (const auto* info = file_.debug_info()) {
      for (const Instance& instance : info->instances_with(pattern_.clue())) add(instance);
    }
    for (const Symbol* symbol : symbols) add(*symbol);

    std::vector<Function> all;
    for (auto& [key, function] : functions_) {
      drop_forwarders(function, file_);
      drop_traps(function, file_);
      all.push_back(std::move(function));
    }
    return all;
  }

 private:
  struct Described {
    FunctionName name;
    FunctionPattern::Closeness closeness = FunctionPattern::no_match;
    std::string file;
  };

  const Described& describe(const Instance& instance) {
    const auto [entry, is_new] = described_.try_emplace(instance.die().origin().position());
    Described& described = entry->second;
    if (is_new && !binary::is_fragment(instance.die().linkage_name()) &&
        !continues_a_coroutine(instance.die().origin())) {
      described.name = instance.name();
      described.closeness =
          std::max(pattern_.match(described.name), pattern_.match(instance.source_name()));
      if (described.closeness != FunctionPattern::no_match) described.file = instance.file();
    }
    return described;
  }

  void add(const Instance& instance) {
    const Described& described = describe(instance);
    if (described.closeness == FunctionPattern::no_match || instance.is_rejoined_part()) return;
    const u64 entry = instance.entry();
    if (!instance.is_inlined() && (fragments_.contains(entry) || resolvers_.contains(entry))) {
      return;
    }

    // Each unit that had a copy of a shared function may describe the one that the linker kept.
    const auto describer = describers_.try_emplace(instance.outermost().entry(), &instance.unit());
    if (describer.first->second == &instance.unit()) {
      add(described, {entry, instance, instance.die().linkage_name()});
    }
  }

  void add(const Symbol& symbol) {
    Described described{.name = FunctionName::of_symbol(symbol.name)};
    described.closeness = pattern_.match(described.name);
    if (described.closeness == FunctionPattern::no_match || described.closeness < closest_) return;

    for (const u64 entry : entries_of(symbol, file_)) {
      if (described.closeness == closest_ && entries_.contains(entry)) continue;
      const std::optional<Copy> around = copy_around(file_, entry);
      const auto instance = around && around->entry == entry ? around->instance : std::nullopt;
      described.file = instance && !is_indirect(symbol) ? instance->file() : "";
      add(described, {entry, instance, symbol.name});
    }
  }

  void add(const Described& described, const Copy& copy) {
    if (described.closeness < closest_ ||
        (!source_.empty() && !binary::path_ends_with(described.file, source_))) {
      return;
    }
    if (described.closeness > std::exchange(closest_, described.closeness)) {
      functions_.clear();
      entries_.clear();
    }
    if (!copy.is_inlined() && !entries_.insert(copy.entry).second) return;

    Function& function = functions_[{described.name.text(), described.file}];
    function.name = described.name;
    function.file = described.file;
    function.copies.push_back(copy);
  }

  const Executable& file_;
  const FunctionPattern& pattern_;
  std::string_view source_;
  FunctionPattern::Closeness closest_ = FunctionPattern::no_match;
  std::map<std::pair<std::string, std::string>, Function> functions_;
  std::set<u64> entries_;
  std::set<u64> fragments_;
  std::set<u64> resolvers_;
  std::map<const void*, Described> described_;
  std::map<u64, const binary::Unit*> describers_;
};

}  // namespace

std::vector<Function> find_functions(const Executable& file, const FunctionPattern& pattern,
                                     std::string_view source) {
  return Search(file, pattern, source).run();
}

std::optional<Copy> copy_around(const Executable& file, u64 address) {
  const auto* info = file.debug_info();
  if (const auto instance = info != nullptr ? info->instance_at(address) : std::nullopt) {
    return Copy{instance->entry(), instance};
  }
  const std::optional<Range> extent = file.extent_around(address);
  return extent ? std::optional(Copy{extent->start}) : std::nullopt;
}

std::vector<Range> ranges_of(const Copy& copy, const Executable& file) {
  if (copy.instance) return copy.instance->ranges();
  const std::optional<Range> extent = file.extent_around(copy.entry);
  if (!extent) {
    throw Error("nothing in {} says where the code at {:#x} ends", file.path(), copy.entry);
  }
  return {{copy.entry, extent->end}};
}

std::vector<binary::Instruction> code_around(const Copy& copy, const Executable& file) {
  Copy whole = copy;
  if (whole.instance) whole.instance = whole.instance->outermost();

  std::vector<binary::Instruction> code;
  for (const Range range : ranges_of(whole, file)) {
    std::ranges::move(file.instructions_in(range), std::back_inserter(code));
  }
  return code;
}

std::vector<u64> entries_of(const Symbol& symbol, const Executable& file) {
  const u64 address = symbol.entry.st_value;
  return is_indirect(symbol) ? implementations_of(address, file) : std::vector{address};
}

// Which one it picks depends on the processor and the environment, so all get a probe.
std::vector<u64> implementations_of(u64 resolver, const Executable& file) {
  const auto starts_a_function = [&](u64 address) {
    const auto extent = file.holds_code_at(address) ? file.extent_around(address) : std::nullopt;
    return extent && extent->start == address;
  };

  std::set<u64> found;
  std::vector<u64> choosers{resolver};
  for (size_t next = 0; next < choosers.size(); ++next) {
    for (const Range range : ranges_of({choosers[next]}, file)) {
      for (const binary::Instruction& instruction : file.instructions_in(range)) {
        if (instruction.reference && starts_a_function(*instruction.reference)) {
          found.insert(*instruction.reference);
        }

        // The resolver may leave the choice to a function of its own.
        const u64 callee = instruction.target.value_or(0);
        if (next == 0 && found.empty() && !range.contains(callee) && starts_a_function(callee)) {
          choosers.push_back(callee);
        }
      }
    }
    if (!found.empty()) break;
  }
  return {std::from_range, found};
}

}  // namespace perflet::probe
