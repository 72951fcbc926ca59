#include "probe/program.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "binary/dwarf_declarations.h"
#include "binary/dynamic_section.h"
#include "binary/symbol_declarations.h"
#include "probe/arrivals.h"
#include "probe/exits.h"
#include "probe/markers.h"
#include "probe/site_list.h"

namespace perflet::probe {
namespace {

using binary::Executable;
using binary::Expression;
using binary::Instruction;
using binary::Symbol;
using Role = Action::Role;
namespace x86_64 = binary::x86_64;

Expression is_outside(const Expression& address, std::span<const binary::Range> ranges) {
  const auto less = [](const Expression& left, const Expression& right) {
    return Expression::combine(Expression::Kind::less, left, right);
  };
  Expression is_inside;
  for (const auto [start, end] : ranges) {
    is_inside =
        (less(Expression::address(start - 1), address) & less(address, Expression::address(end))) |
        is_inside;
  }
  return is_inside ^ Expression::constant(1);
}

Exits::Sharing sharing_for(const Spec& spec) {
  if (spec.may_share.value_or(spec.needs_duration())) return Exits::Sharing::always;
  return spec.may_share.value_or(spec.needs_result()) ? Exits::Sharing::for_result
                                                      : Exits::Sharing::never;
}

// Changes a reading that is meant for a return into one for a jump that comes before it.
void move_to_jump(Reading& reading, const Exits::Place& jump, const Spec& spec) {
  const bool is_duration = reading.source == Reading::Source::duration;
  const bool reads_memory =
      reading.field.kind == Field::Kind::text || reading.value.contains(Expression::Kind::load);
  if (jump.returns_first_argument && is_duration && !spec.is_one_liner && !spec.needs_duration()) {
    reading.source = Reading::Source::unwanted;
  } else if (jump.returns_first_argument && !is_duration && !reads_memory) {
    reading.value = reading.value.substitute([](const Expression& leaf) {
      const bool is_result = leaf.kind == Expression::Kind::reg && leaf.number == x86_64::rax;
      return is_result ? Expression::reg(x86_64::argument_registers[0], leaf.size) : leaf;
    });
  } else if (reading.source != Reading::Source::absent) {
    reading.source = Reading::Source::nowhere;
  }
}

class Program final : public Subject {
 public:
  Program(const Spec& spec, const ExecutableSearch& search)
      : spec_(spec),
        search_(search),
        arguments_(spec),
        file_(open(search.find(spec.executable))),
        symbols_(file_) {}

  std::vector<Candidate> candidates() override {
    if (!spec_.marker.empty()) return marker_candidates(spec_, file_, symbols_);

    std::vector<Candidate> all;
    for (Arrivals& arrivals : find_arrivals(spec_, file_, spec_.executable)) {
      if (home_ == nullptr && arrivals.places[0].copy.instance) {
        home_ = &arrivals.places[0].copy.instance->unit();
      }
      all.push_back({arrivals.name, [this, places = std::move(arrivals.places)] {
                       SiteList sites;
                       for (const Arrival& arrival : places) add(arrival, sites);
                       return sites.release();
                     }});
    }
    return all;
  }

  std::optional<s64> find_enumerator(const std::string& name) const override {
    const binary::DebugInfo* info = file_.debug_info();
    return info != nullptr ? binary::DwarfDeclarations(*info, home_).find_enumerator(name)
                           : std::nullopt;
  }

 private:
  const Executable& open(const std::string& path) {
    return files_.try_emplace(path, path).first->second;
  }

  x86_64::CallIdentity identity(const Expression& stack_pointer) const {
    return x86_64::call_identity(stack_pointer, file_.is_go());
  }

  void add(const Arrival& arrival, SiteList& sites) {
    const u32 function = ++functions_;
    std::optional<Exits> exits;
    if (spec_.moment != Moment::arrival) {
      exits = Exits::of(file_, arrival.copy.entry, ranges_of(arrival.copy, file_),
                        sharing_for(spec_), std::bind_front(&Program::find_definition, this));
    }

    // A function's own returns need no probe on its entry to tell whose they are.
    const bool needs_entry = spec_.moment != Moment::on_return || !exits->are_its_own;
    if (needs_entry) add_arrival(arrival, function, sites);
    if (!exits) return;

    Action action{.role = needs_entry ? Role::exit : Role::hit,
                  .readings = StopFinder(file_, symbols_, arguments_.on_return)
                                  .at_return(arrival.copy, arrival.place)};
    if (needs_entry) {
      action.function = function;
    } else {
      action.shown_address = Expression::address(arrival.copy.entry);
    }
    add_exits(*exits, action, sites);
  }

  void add_arrival(const Arrival& arrival, u32 function, SiteList& sites) const {
    const StopFinder finder(file_, symbols_, arguments_.on_arrival);
    Stop stop = arrival.stop(finder);
    const std::optional<std::vector<Instruction>> found =
        arrival.is_call ? jumps_back(arrival.copy, stop.address) : std::nullopt;
    const std::vector<Instruction> loops = found.value_or(stop.repeats);
    if (found && loops.empty() && spec_.is_one_liner &&
        stop.stack_pointer == x86_64::entry_stack_pointer()) {
      stop = finder.cheapest(std::move(stop), arrival.copy);
    }

    Action action{.readings = std::move(stop.readings), .follows_loops = !loops.empty()};
    const bool shows_entry = arrival.is_call && stop.address != arrival.copy.entry;
    action.shown_address =
        shows_entry ? Expression::address(arrival.copy.entry) : Expression::reg(x86_64::rip);
    if (action.follows_loops || spec_.moment != Moment::arrival) {
      action.call = identity(stop.stack_pointer);
      action.function = function;
    }
    if (spec_.moment != Moment::arrival) {
      action.role = Role::entry;
      action.return_address = Expression::load(stop.stack_pointer);
    }
    sites.add(file_, stop.address, std::move(action));

    for (const Instruction& jump : loops) {
      sites.add(file_, jump.address,
                {.role = Role::loop,
                 .condition = jump.condition,
                 .call = identity(x86_64::entry_stack_pointer()),
                 .function = function});
    }
  }

  // A function that starts with a loop has these, and so has one of Go's, which starts again when
  // its stack has grown.
  std::optional<std::vector<Instruction>> jumps_back(const Copy& copy, u64 stop) const {
    std::vector<Instruction> jumps;
    try {
      jumps = code_around(copy, file_);
    } catch (const Error&) {
      return std::nullopt;  // Its first instruction is safe to probe all the same.
    }
    std::erase_if(jumps, [&](const Instruction& jump) {
      const bool goes_back = jump.target >= copy.entry && jump.target <= stop &&
                             (jump.address >= stop || jump.address < copy.entry);
      return !goes_back || (jump.flow != Instruction::Flow::jump && !jump.condition);
    });
    return jumps;
  }

  void add_exits(const Exits& exits, const Action& common, SiteList& sites) const {
    const auto action_at = [&](const Exits::Place& place, s64 popped) {
      Action action = common;
      const Expression stack_pointer = x86_64::entry_stack_pointer(popped);
      if (action.role == Role::exit) action.call = identity(stack_pointer);
      action.return_address =
          popped != 0 ? Expression::reg(x86_64::rip) : Expression::load(stack_pointer);

      // The distance to the globals of one file from the code of another is not known.
      for (Reading& reading : action.readings) {
        if (place.file != &file_ && reading.value.contains(Expression::Kind::address)) {
          reading.source = Reading::Source::nowhere;
        }
      }
      return action;
    };

    for (const auto& place : exits.returns) {
      sites.add(*place.file, place.instruction.address, action_at(place, 0)).shared_function =
          place.shared_function;
    }
    for (const auto& place : exits.landings) {
      sites.add(file_, place.instruction.address, action_at(place, sizeof(u64)));
    }
    for (const auto& place : exits.escapes) {
      const Instruction& jump = place.instruction;
      Action action = action_at(place, 0);
      action.role = Role::escape;
      action.condition =
          jump.destination ? is_outside(*jump.destination, place.surroundings) : jump.condition;
      for (Reading& reading : action.readings) move_to_jump(reading, place, spec_);
      for (const auto& landing : exits.landings) {
        if (place.file == &file_) {
          action.unless_returning_to.push_back(Expression::address(landing.instruction.address));
        }
      }
      sites.add(*place.file, jump.address, std::move(action)).shared_function =
          place.shared_function;
    }
  }

  // A library's own functions come first here, as they do unless the program overrides them.
  Exits::Definition find_definition(const Executable& user, std::string_view name) {
    std::vector<const Executable*> files{&user};
    for (const std::string& soname : binary::DynamicSection::of(user.elf()).needed) {
      if (const auto path = search_.find_needed(soname, user.path())) files.push_back(&open(*path));
    }
    for (const Executable* file : files) {
      Exits::Definition definition{file};
      for (const Symbol& symbol : file->symbols()) {
        if (symbol.name != name || !is_function(symbol) ||
            GELF_ST_BIND(symbol.entry.st_info) == STB_LOCAL) {
          continue;
        }
        definition.entries.append_range(entries_of(symbol, *file));
      }
      if (!definition.entries.empty()) return definition;
    }
    return {};
  }

  Spec spec_;
  ExecutableSearch search_;
  TimedArguments arguments_;
  std::map<std::string, Executable> files_;
  const Executable& file_;
  binary::SymbolDeclarations symbols_;
  const binary::Unit* home_ = nullptr;
  u32 functions_ = 0;
};

}  // namespace

std::unique_ptr<Subject> open_program(const Spec& spec, const ExecutableSearch& search) {
  return std::make_unique<Program>(spec, search);
}

}  // namespace perflet::probe
