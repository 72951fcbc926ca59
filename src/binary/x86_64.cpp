#include "binary/x86_64.h"

#include <asm/ptrace.h>

#include <algorithm>

#include "base/text.h"
#include "binary/part_count.h"

namespace perflet::binary::x86_64 {
namespace {

using Piece = Location::Piece;

constexpr u64 word_size = 8;

// In the order of their numbers: the names of 8 bytes, twice, then of 4 and of 1.
constexpr std::array<std::string_view, rip + 1> register_names{
    "rax ax eax al",      "rdx dx edx dl",      "rcx cx ecx cl",      "rbx bx ebx bl",
    "rsi si esi sil",     "rdi di edi dil",     "rbp bp ebp bpl",     "rsp sp esp spl",
    "r8 r8w r8d r8b",     "r9 r9w r9d r9b",     "r10 r10w r10d r10b", "r11 r11w r11d r11b",
    "r12 r12w r12d r12b", "r13 r13w r13d r13b", "r14 r14w r14d r14b", "r15 r15w r15d r15b",
    "rip ip eip"};

constexpr std::array saved_offsets{
    offsetof(pt_regs, rax), offsetof(pt_regs, rdx), offsetof(pt_regs, rcx), offsetof(pt_regs, rbx),
    offsetof(pt_regs, rsi), offsetof(pt_regs, rdi), offsetof(pt_regs, rbp), offsetof(pt_regs, rsp),
    offsetof(pt_regs, r8),  offsetof(pt_regs, r9),  offsetof(pt_regs, r10), offsetof(pt_regs, r11),
    offsetof(pt_regs, r12), offsetof(pt_regs, r13), offsetof(pt_regs, r14), offsetof(pt_regs, r15),
    offsetof(pt_regs, rip)};

constexpr std::string_view in_vector_register =
    "it is in a floating-point register, which the kernel does not show to probes";

// Sets the flag of each 8 bytes that hold an integer. The others travel in vector registers.
void mark_integers(const Type& type, u64 offset, std::span<bool> is_integer, PartCount& parts) {
  parts.add();
  if (offset / word_size >= is_integer.size()) return;
  if (type.kind == Type::Kind::record) {
    for (const Member& member : type.members()) {
      mark_integers(member.type(), offset + member.bit_offset / 8, is_integer, parts);
    }
  } else if (type.kind == Type::Kind::array) {
    const Type element = type.target();
    for (u64 at = 0; element.size > 0 && at < type.size; at += element.size) {
      mark_integers(element, offset + at, is_integer, parts);
    }
  } else if (type.kind != Type::Kind::real) {
    is_integer[offset / word_size] = true;
    if (type.size > word_size) is_integer.back() = true;
  }
}

bool travels_in_memory(const Type& type) {
  return type.size > 2 * word_size || type.definition || type.has_identity();
}

// Takes from `available` what the value needs. Nothing if there are too few.
std::optional<Location> in_registers(const Type& type, std::span<const Register>& available) {
  std::array<bool, 2> flags{};
  const auto is_integer = std::span(flags).first((type.size + word_size - 1) / word_size);
  PartCount parts;
  mark_integers(type, 0, is_integer, parts);
  if (std::ranges::count(is_integer, true) > std::ssize(available)) return std::nullopt;

  Location location;
  for (const bool needs_one : is_integer) {
    Piece& piece = location.pieces.emplace_back(
        Piece{.bits = word_size * 8, .why_missing = std::string(in_vector_register)});
    if (!needs_one) continue;
    piece.kind = Piece::Kind::value;
    piece.expression = Expression::reg(available.front());
    available = available.subspan(1);
  }
  return location;
}

// Rust and Go have conventions of their own for most records. Their strings are two words.
bool is_two_words(const Type& type) {
  return type.size == 2 * word_size && (type.tag() == "&str" || type.tag() == "string");
}

}  // namespace

std::optional<Expression> register_named(std::string_view name) {
  constexpr std::array<u8, 4> sizes{8, 8, 4, 1};
  if (name == "flags") return Expression::reg(flags);

  for (int number = 0; number <= rip; ++number) {
    const auto names = split(register_names[number], " ");
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return Expression::reg(number, sizes[found - names.begin()]);
    if (number <= rbx && name == std::string{names[1][0], 'h'}) {
      return Expression::reg(number).bits(8, 8);
    }
  }
  return std::nullopt;
}

std::string_view why_unreadable(u64 number) {
  return number <= rip ? "" : in_vector_register;
}

size_t saved_offset(int number) {
  return number == flags ? offsetof(pt_regs, eflags) : saved_offsets.at(number);
}

Expression entry_stack_pointer(s64 popped) {
  return Expression::reg(rsp) + -popped;
}

CallIdentity call_identity(const Expression& stack_pointer, bool is_go) {
  if (!is_go) return {.depth = stack_pointer};

  // r14 points to the goroutine, which starts with the bounds of its stack.
  const Expression goroutine = Expression::reg(r14);
  return {goroutine, Expression::load(goroutine + word_size) - stack_pointer};
}

std::vector<Location> parameter_locations(std::span<const Type> parameters, const Type& result) {
  std::span<const Register> available = argument_registers;
  if (travels_in_memory(result)) available = available.subspan(1);

  std::vector<Location> locations;
  size_t stack_offset = word_size;
  for (const Type& type : parameters) {
    auto location = travels_in_memory(type) ? std::nullopt : in_registers(type, available);
    if (!location) {
      location = Location::in_memory(Expression::reg(rsp) + static_cast<s64>(stack_offset));
      stack_offset += round_up(type.size, word_size);
    }
    locations.push_back(std::move(*location));
  }
  return locations;
}

Location result_location(const Type& type, Convention convention) {
  if (type.kind == Type::Kind::nothing) return Location::nowhere("the function returns nothing");
  if (convention != Convention::system_v && type.kind == Type::Kind::record &&
      !is_two_words(type)) {
    return Location::nowhere("the language does not say where such a result is");
  }
  if (travels_in_memory(type)) return Location::in_memory(Expression::reg(rax));

  const std::array registers{rax, convention == Convention::go ? rbx : rdx};
  std::span<const Register> available = registers;
  return *in_registers(type, available);
}

}  // namespace perflet::binary::x86_64
