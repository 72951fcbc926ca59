#include "binary/instance.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/format.h"
#include "binary/dwarf_frame.h"
#include "binary/dwarf_type.h"
#include "binary/executable.h"
#include "binary/line_table.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

// In Go, results are parameters too.
bool is_result(const Die& parameter) {
  return parameter.flag(DW_AT_variable_parameter);
}

bool has_location_list(const Die& variable) {
  const auto location = variable.attribute(DW_AT_location);
  return location && (location->form == DW_FORM_sec_offset || location->form == DW_FORM_loclistx);
}

// GCC makes up variables for a lambda's captures. What it makes up for itself has underscores.
bool is_capture(const Die& variable) {
  return variable.flag(DW_AT_artificial) && !variable.name().starts_with('_');
}

void add_parameters(const Die& function, std::vector<Die>& parameters) {
  for (const Die& child : function.children()) {
    if (child.tag() == DW_TAG_formal_parameter) parameters.push_back(child);
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack) add_parameters(child, parameters);
  }
}

// The entries of `concrete` that `wanted` picks, and those of its origin that it has left out.
std::vector<Die> with_omitted(const Die& concrete, const auto& wanted) {
  std::vector<Die> all = wanted(concrete.origin());
  if (!concrete.has(DW_AT_abstract_origin)) return all;

  for (const Die& own : wanted(concrete)) {
    const auto same = std::ranges::find_if(all, [&](const Die& other) {
      return other.position() == own.origin().position() ||
             (!own.name().empty() && other.name() == own.name());
    });
    if (same != all.end()) {
      *same = own;
    } else {
      all.push_back(own);
    }
  }
  return all;
}

void add_locals(const Die& block, u64 address, std::vector<Die>& locals) {
  for (const Die& child : block.children()) {
    if (child.tag() == DW_TAG_lexical_block && any_contains(child.ranges(), address)) {
      add_locals(child, address, locals);
    }
  }
  const auto variables_of = [](const Die& scope) {
    std::vector<Die> children = scope.children();
    std::erase_if(children, [](const Die& child) {
      return child.tag() != DW_TAG_variable || child.has(DW_AT_declaration) ||
             (child.flag(DW_AT_artificial) && !is_capture(child));
    });
    return children;
  };
  locals.append_range(with_omitted(block, variables_of));
}

// libdw's own function takes file 0, which is the main one in DWARF 5, for none.
std::string file_named_by(const Die& die, unsigned name) {
  auto attribute = die.attribute(name);
  Dwarf_Die root;
  Dwarf_Files* files = nullptr;
  if (!attribute ||
      dwarf_cu_die(attribute->cu, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&root, &files, nullptr) != 0) {
    return "";
  }
  return full_path(Die(root), dwarf_filesrc(files, die.number(name).value_or(0), nullptr, nullptr));
}

}  // namespace

std::optional<Instance> Instance::around(const DebugInfo& info, const Unit& unit, u64 address) {
  for (size_t index = 0; index < unit.copies().size(); ++index) {
    const Instance instance(info, unit, index);
    if (!instance.is_inlined() && any_contains(instance.ranges(), address) && instance.is_live()) {
      return instance;
    }
  }
  return std::nullopt;
}

Instance Instance::innermost_at(u64 address) const {
  Instance innermost = *this;
  const auto copies = unit_->copies();
  for (size_t index = copy_ + 1; index < copies[copy_].end; ++index) {
    const Unit::Copy& copy = copies[index];
    if (copy.parent == innermost.copy_ && any_contains(copy.die.ranges(), address)) {
      innermost.copy_ = index;
    }
  }
  return innermost;
}

bool Instance::is_optimised() const {
  return std::ranges::any_of(die().children(), [](const Die& child) {
    const int tag = child.tag();
    return tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site || has_location_list(child);
  });
}

// Linkers give dropped code the address 0, or one that is nowhere.
bool Instance::is_live() const {
  const u64 start = outermost().entry();
  return start > 1 && entry() > 1 && info_->code().holds_code_at(start);
}

bool Instance::is_rejoined_part() const {
  if (!is_inlined() || !is_same_function(parent())) return false;
  const Die origin = die().origin();
  return !die().has(DW_AT_call_line) ||
         (die().number(DW_AT_call_line) == origin.number(DW_AT_decl_line) &&
          die().number(DW_AT_call_column) == origin.number(DW_AT_decl_column));
}

bool Instance::is_same_function(const Instance& other) const {
  return die().declaration().position() == other.die().declaration().position();
}

FunctionName Instance::name() const {
  // In C, a linkage name is an alias that no user knows, as in libc's __GI___libc_malloc.
  const std::string_view symbol = die().linkage_name();
  return symbol.starts_with("_Z") || symbol.starts_with("_R") ? FunctionName::of_symbol(symbol)
                                                              : source_name();
}

FunctionName Instance::source_name() const {
  FunctionName name{.qualified = info_->qualified_name(die())};
  const int language = dwarf_srclang(unit_->root().get());
  if (language == DW_LANG_Go || language == DW_LANG_Rust || !unit_->has_scopes()) return name;

  name.parameters.emplace();
  for (const Die& parameter : parameters()) {
    const Type type = type_of(parameter, *info_);
    if (!parameter.flag(DW_AT_artificial)) {
      name.parameters->push_back(type.spelling());
    } else if (parameter.name() == "this") {
      name.is_const = type.spelling().starts_with("const ");
    }
  }
  return name;
}

std::string Instance::file() const {
  return file_named_by(die(), DW_AT_decl_file);
}

// Go before 1.20 states it only in the table of lines.
int Instance::line() const {
  if (const auto stated = die().number(DW_AT_decl_line)) return static_cast<int>(*stated);
  int first = 0;
  if (!is_inlined()) dwarf_lineno(dwarf_getsrc_die(unit_->root().get(), entry()), &first);
  return first;
}

std::string Instance::call_site() const {
  const std::filesystem::path file = file_named_by(die(), DW_AT_call_file);
  return formatted("{}:{}", file.filename().string(), die().number(DW_AT_call_line).value_or(0));
}

u64 Instance::entry() const {
  Dwarf_Addr address = 0;
  if (dwarf_entrypc(die().get(), &address) == 0) return address;
  const std::vector<Range> all = ranges();
  return all.empty() ? 0 : all.front().start;
}

std::vector<CodePoint> Instance::other_entries() const {
  const Die origin = die().origin();
  if (!die().has(DW_AT_GNU_entry_view) || !origin.attribute(DW_AT_decl_column)) return {};

  const LineTable table(unit_->root());
  std::set<CodePoint> entries;
  for (const Range range : ranges()) {
    for (const auto& [place, its_line, column] : table.statements_in(range)) {
      const bool is_inside = place.address < range.end || range.start == range.end;
      if (is_inside && its_line == line() &&
          origin.number(DW_AT_decl_column) == static_cast<u64>(column)) {
        entries.insert(place);
      }
    }
  }
  if (entries.erase(entry_point()) == 0 || entries.empty()) return {};

  // Another copy of the same function may start at the same address, or be inside this one.
  const size_t first = outermost().copy_;
  for (size_t index = first + 1; index < unit_->copies()[first].end; ++index) {
    const Instance other(*info_, *unit_, index);
    if (index == copy_ || !is_same_function(other)) continue;
    const bool is_nested = index > copy_ && index < unit_->copies()[copy_].end;
    const bool marks_entries = other.die().has(DW_AT_GNU_entry_view);
    std::erase_if(entries, [&](CodePoint place) {
      const bool may_be_its = is_nested || !any_contains(ranges(), place.address);
      return marks_entries && (place == other.entry_point() ||
                               (may_be_its && any_contains(other.ranges(), place.address)));
    });
  }
  return {std::from_range, entries};
}

std::optional<u64> Instance::prologue_end() const {
  return LineTable(unit_->root()).prologue_end(entry(), ranges());
}

std::vector<Die> Instance::parameters() const {
  return with_omitted(die(), [](const Die& function) {
    std::vector<Die> parameters;
    add_parameters(function, parameters);
    return parameters;
  });
}

std::vector<Variable> Instance::variables_at(CodePoint point) const {
  std::vector<Die> dies = parameters();
  std::erase_if(dies, is_result);
  const size_t parameter_count = dies.size();
  add_locals(die(), point.address, dies);

  const LocationContext context = frame_context(outermost(), point);
  std::vector<Variable> variables;
  for (size_t index = 0; const Die& die : dies) {
    const bool is_parameter = index++ < parameter_count || is_capture(die);
    if (die.name().empty()) continue;
    variables.push_back({std::string(die.name()), type_of(die, *info_), location_of(die, context),
                         is_parameter, die.has(DW_AT_location) && !has_location_list(die)});
  }
  return variables;
}

Variable Instance::result() const {
  using x86_64::Convention;
  const int language = dwarf_srclang(unit_->root().get());
  const Convention convention = language == DW_LANG_Go     ? Convention::go
                                : language == DW_LANG_Rust ? Convention::rust
                                                           : Convention::system_v;
  const std::vector<Die> all = parameters();
  const auto first_result = std::ranges::find_if(all, is_result);
  const Type type = type_of(first_result != all.end() ? *first_result : die(), *info_);

  // This is how clang marks a function whose unused result it has stopped computing.
  const bool is_changed = die().number(DW_AT_calling_convention) == u64{DW_CC_nocall};
  return {.type = type,
          .location = is_changed ? Location() : x86_64::result_location(type, convention)};
}

std::string full_path(const Die& root, const char* path) {
  if (path == nullptr) return "";
  return (std::filesystem::path(root.text(DW_AT_comp_dir)) / path).lexically_normal();
}

}  // namespace perflet::binary
