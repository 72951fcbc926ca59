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

std::vector<LineTable::Statement> LineTable::statements_from(std::string_view file) const {
  std::map<const char*, bool> is_wanted;
  std::vector<Statement> statements;
  CodePoint place;
  for (size_t index = 0; index < count_; ++index) {
    const u64 address = address_of(index);
    const bool is_new_address =
        index == 0 || address != place.address || is_set(dwarf_lineendsequence, row(index - 1));
    place = {address, is_new_address ? 0 : place.view + 1};

    const char* path = dwarf_linesrc(row(index), nullptr, nullptr);
    const auto [known, is_new] = is_wanted.try_emplace(path);
    if (is_new) known->second = path_ends_with(full_path(root_, path), file);
    if (!known->second || !is_statement(row(index))) continue;

    Statement& statement = statements.emplace_back(Statement{.place = place});
    dwarf_lineno(row(index), &statement.line);
    dwarf_linecol(row(index), &statement.column);
  }
  return statements;
}

bool LineTable::marks_each_copy() const {
  return root_.text(DW_AT_producer).starts_with("GNU") &&
         std::ranges::any_of(std::views::iota(size_t{0}, count_), [&](size_t index) {
           return !is_set(dwarf_linebeginstatement, row(index));
         });
}

// GCC has no mark for it, and starts the function's second row there.
std::optional<u64> LineTable::prologue_end(u64 entry, std::span<const Range> function) const {
  const auto indices = std::views::iota(size_t{0}, count_);
  const auto first =
      std::ranges::lower_bound(indices, entry, {}, [&](size_t index) { return address_of(index); });

  std::vector<u64> starts;
  for (size_t index = first - indices.begin();
       index < count_ && any_contains(function, address_of(index)); ++index) {
    if (is_set(dwarf_lineprologueend, row(index))) return address_of(index);
    if (is_statement(row(index))) starts.push_back(address_of(index));
  }
  return starts.size() > 1 ? std::optional(starts[1]) : std::nullopt;
}

}  // namespace perflet::binary
