#include "binary/line_table.h"

#include <map>
#include <ranges>

#include "binary/instance.h"

namespace perflet::binary {
namespace {

bool is_set(int (*get)(Dwarf_Line*, bool*), Dwarf_Line* row) {
  bool value = false;
  return get(row, &value) == 0 && value;
}

bool is_statement(Dwarf_Line* row) {
  return is_set(dwarf_linebeginstatement, row) && !is_set(dwarf_lineendsequence, row);
}

}  // namespace

LineTable::LineTable(const Die& root) : root_(root) {
  if (dwarf_getsrclines(root.get(), &rows_, &count_) != 0) count_ = 0;
}

u64 LineTable::address_of(size_t index) const {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(row(index), &address);
  return address;
}

size_t LineTable::first_from(u64 address) const {
  const auto indices = std::views::iota(size_t{0}, count_);
  return std::ranges::lower_bound(indices, address, {},
                                  [&](size_t index) { return address_of(index); }) -
         indices.begin();
}

std::vector<LineTable::Statement> LineTable::collect(
    Range range, const std::function<bool(Dwarf_Line*)>& is_wanted) const {
  std::vector<Statement> statements;
  CodePoint place;
  for (size_t index = first_from(range.start); index < count_ && address_of(index) <= range.end;
       ++index) {
    const u64 address = address_of(index);
    const bool is_new_address =
        index == 0 || address != place.address || is_set(dwarf_lineendsequence, row(index - 1));
    place = {address, is_new_address ? 0 : place.view + 1};
    if (!is_wanted(row(index)) || !is_statement(row(index))) continue;

    Statement& statement = statements.emplace_back(Statement{.place = place});
    dwarf_lineno(row(index), &statement.line);
    dwarf_linecol(row(index), &statement.column);
  }
  return statements;
}

std::vector<LineTable::Statement> LineTable::statements_from(std::string_view file) const {
  std::map<const char*, bool> is_wanted;
  return collect({0, ~u64{0}}, [&](Dwarf_Line* line) {
    const char* path = dwarf_linesrc(line, nullptr, nullptr);
    const auto [known, is_new] = is_wanted.try_emplace(path);
    if (is_new) known->second = path_ends_with(full_path(root_, path), file);
    return known->second;
  });
}

std::vector<LineTable::Statement> LineTable::statements_in(Range range) const {
  return collect(range, [](Dwarf_Line*) { return true; });
}

// GCC has no mark for it, and starts the function's second row there.
std::optional<u64> LineTable::prologue_end(u64 entry, std::span<const Range> function) const {
  std::vector<u64> starts;
  for (size_t index = first_from(entry);
       index < count_ && any_contains(function, address_of(index)); ++index) {
    if (is_set(dwarf_lineprologueend, row(index))) return address_of(index);
    if (is_statement(row(index))) starts.push_back(address_of(index));
  }
  return starts.size() > 1 ? std::optional(starts[1]) : std::nullopt;
}

}  // namespace perflet::binary
