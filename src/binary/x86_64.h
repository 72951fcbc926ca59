#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/type.h"

// Registers, and how functions use them.
namespace perflet::binary::x86_64 {

// By their DWARF numbers.
enum Register { rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r14 = 14, rip = 16, flags = 49 };

constexpr s64 stack_slot = 8;
constexpr int general_registers = 16;
inline constexpr std::array argument_registers{rdi, rsi, rdx, rcx, r8, r9};

// Such as "di", "rdi", "edi", "r8d" or "ah".
std::optional<Expression> register_named(std::string_view name);

// Why a probe cannot read the register of this DWARF number, or nothing if it can.
std::string_view why_unreadable(u64 number);

// Where struct pt_regs has it.
size_t saved_offset(int number);

// What tells one running call from all others, at its first instruction and at its `ret`.
struct CallIdentity {
  bool operator==(const CallIdentity&) const = default;

  // Absent for a thread's own stack.
  std::optional<Expression> stack;
  Expression depth;
};

// The stack pointer when it is just below the return address, given that `popped` bytes have been
// taken off since.
Expression entry_stack_pointer(s64 popped = 0);

// Go moves its stacks, and moves them between threads.
CallIdentity call_identity(const Expression& stack_pointer, bool is_go);

// At a function's first instruction, by the System V convention.
std::vector<Location> parameter_locations(std::span<const Type> parameters, const Type& result);

enum class Convention { system_v, rust, go };

// At the function's `ret`.
Location result_location(const Type& type, Convention convention);

}  // namespace perflet::binary::x86_64
