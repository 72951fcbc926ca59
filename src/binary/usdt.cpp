#include "binary/usdt.h"

#include <algorithm>
#include <cctype>

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

constexpr u32 marker_note = 3;

Error unknown_form(std::string_view text) {
  return Error("probes cannot read the operand `{}`", text);
}

Expression register_in(std::string_view text) {
  if (text.starts_with("%xmm")) throw Error("{}", x86_64::why_unreadable(x86_64::rip + 1));
  const auto found = text.starts_with('%') ? x86_64::register_named(text.substr(1)) : std::nullopt;
  if (!found) throw unknown_form(text);
  return *found;
}

Expression term_in(std::string_view text, const Executable& file) {
  if (const auto number = parse_integer<u64>(text)) {
    return Expression::constant(static_cast<s64>(*number));
  }

  const auto symbol = std::ranges::find(file.symbols(), text, &Symbol::name);
  if (symbol == file.symbols().end()) throw Error("{} has no symbol `{}`", file.path(), text);
  return Expression::address(symbol->entry.st_value);
}

// Numbers and symbols, with signs between.
Expression sum_in(std::string_view text, const Executable& file) {
  Expression sum;
  for (const std::string_view term : split(text, "+-")) {
    const bool is_negative = term.data() != text.data() && term.data()[-1] == '-';
    sum = is_negative ? sum - term_in(term, file) : sum + term_in(term, file);
  }
  return sum;
}

// "$value", "%register" or "offset(base,index,scale)".
Location location_in(std::string_view text, const Executable& file) {
  if (text.starts_with('$')) return Location::of_value(sum_in(text.substr(1), file));
  if (text.starts_with('%')) return Location::of_value(register_in(text));

  const auto [offset, rest] = cut(text, "(");
  const auto [base, scaled] = cut(cut(rest, ")").first, ",");
  const auto [index, scale] = cut(scaled, ",");
  Expression address = sum_in(offset, file);
  if (!base.empty() && base != "%rip") address = register_in(base) + address;
  if (!index.empty()) {
    address = address + Expression::combine(Expression::Kind::multiply, register_in(index),
                                            sum_in(scale.empty() ? "1" : scale, file));
  }
  return Location::in_memory(address);
}

// A size that is negative for a signed integer, and ends in "f" for a real. Pointers cannot be
// told from unsigned integers of 8 bytes.
Type type_in(std::string_view text) {
  const bool is_real = text.ends_with('f');
  const s64 size = parse_integer<s64>(text.substr(0, text.size() - (is_real ? 1 : 0))).value_or(8);
  Type type = Type::integer(std::abs(size), size < 0);
  if (is_real) {
    type.kind = Type::Kind::real;
    type.spelling = [=] { return std::abs(size) == sizeof(float) ? "float" : "double"; };
  }
  return type;
}

}  // namespace

std::vector<Marker> markers_in(const Executable& file) {
  const auto notes = file.elf().find_section(".note.stapsdt");
  const auto base = file.elf().find_section(".stapsdt.base");

  std::vector<Marker> markers;
  for (const Note& note : notes_in(notes ? file.elf().content(*notes) : Bytes())) {
    if (note.type != marker_note || note.owner != "stapsdt") continue;

    Cursor fields(note.value);
    const u64 address = fields.read<u64>();
    const u64 noted_base = fields.read<u64>();
    const u64 semaphore = fields.read<u64>();
    const std::string_view provider = fields.read_terminated_text();
    const std::string_view name = fields.read_terminated_text();

    // Prelinking moves a file without updating its notes.
    const u64 moved = base ? base->header.sh_addr - noted_base : 0;
    if (address == 0 || !file.holds_code_at(address + moved)) continue;
    markers.push_back({.name = formatted("{}:{}", provider, name),
                       .address = address + moved,
                       .semaphore = semaphore != 0 ? semaphore + moved : 0,
                       .operands = std::string(fields.read_terminated_text())});
  }
  return markers;
}

std::vector<Variable> arguments_of(const Marker& marker, const Executable& file) {
  std::vector<Variable> arguments;
  for (const std::string_view operand : split(marker.operands, " ")) {
    const auto [size, place] = operand.contains('@') ? cut(operand, "@") : cut("", "@");
    Variable& argument =
        arguments.emplace_back(Variable{.name = formatted("arg{}", arguments.size() + 1),
                                        .type = type_in(size),
                                        .is_parameter = true});
    try {
      argument.location = location_in(place.empty() ? operand : place, file);
    } catch (const Error& error) {
      argument.location = Location::nowhere(error.what());
    }
  }
  return arguments;
}

}  // namespace perflet::binary
