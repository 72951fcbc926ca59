#include "probe/lines.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "binary/executable.h"
#include "binary/line_table.h"

namespace perflet::probe {
namespace {

using binary::Instance;
using binary::LineTable;
using Statement = LineTable::Statement;

// A line's first instruction may already be that of a call that is inlined in it.
Instance owner_of(const Statement& statement, std::string_view file, const Instance& outermost) {
  const Instance innermost = outermost.innermost_at(statement.place.address);
  std::optional<Instance> nearest;
  for (Instance instance = innermost;; instance = instance.parent()) {
    const bool may_hold =
        instance.line() <= statement.line && binary::path_ends_with(instance.file(), file);
    if (may_hold && (!nearest || instance.line() > nearest->line())) nearest = instance;
    if (!instance.is_inlined()) return nearest.value_or(innermost);
  }
}

// A line has one start for each copy of its first statement. Its other statements, and its
// returning to the first after a call, would count it more than once.
void add_starts(const binary::DebugInfo& info, const binary::Unit& unit, std::string_view file,
                std::span<const Statement> statements, std::vector<LineStart>& starts) {
  std::map<const void*, std::vector<std::pair<Statement, Instance>>> by_owner;
  for (const Statement& statement : statements) {
    const auto outermost = Instance::around(info, unit, statement.place.address);
    if (!outermost) continue;
    const Instance owner = owner_of(statement, file, *outermost);
    by_owner[owner.die().position()].emplace_back(statement, owner);
  }

  for (const auto& [position, owned] : by_owner) {
    // An optimising GCC marks each copy of a statement once. Others mark every change of line.
    const Instance& first_owner = owned.front().second;
    const bool marks_each_copy =
        unit.is_from_gcc() && (first_owner.is_inlined() || first_owner.is_optimised());
    const int first_column =
        std::ranges::min(owned, {}, [](const auto& one) { return one.first.column; }).first.column;
    for (const auto& [statement, owner] : owned) {
      if (marks_each_copy && statement.column != first_column) continue;
      const auto is_known = [&](const LineStart& start) {
        return start.place.address == statement.place.address;
      };
      if (std::ranges::none_of(starts, is_known)) starts.push_back({statement.place, owner});
      if (!marks_each_copy) break;
    }
  }
}

std::string nearest_lines(const std::set<int>& lines, int line) {
  const auto after = lines.lower_bound(line + 1);
  const auto before = lines.lower_bound(line);
  std::vector<int> nearest;
  if (before != lines.begin()) nearest.push_back(*std::prev(before));
  if (after != lines.end()) nearest.push_back(*after);
  return nearest.empty() ? ""
                         : formatted("the nearest lines that have: {}", joined(nearest, " and "));
}

}  // namespace

std::vector<LineStart> find_line(const binary::DebugInfo& info, std::string_view file, int line) {
  std::vector<LineStart> starts;
  std::set<int> lines;
  for (const binary::Unit* unit : info.units_from(file)) {
    const LineTable table(unit->root());
    std::vector<Statement> statements = table.statements_from(file);
    for (const Statement& statement : statements) lines.insert(statement.line);
    std::erase_if(statements, [&](const Statement& statement) { return statement.line != line; });
    if (!statements.empty()) {
      add_starts(info, *unit, file, statements, starts);
    }
  }

  if (lines.empty()) throw Error("{} has no code from a file {}", info.code().path(), file);
  if (starts.empty()) {
    throw Error("{}:{} has no code", file, line).note("{}", nearest_lines(lines, line));
  }
  return starts;
}

}  // namespace perflet::probe
