#pragma once

#include <array>
#include <optional>

#include "base/bytes.h"
#include "base/integers.h"

// Unwinding as a function of registers, bytes and rules. It needs no process and no file.
namespace perflet::binary {

// By DWARF's numbers. Those past the integer registers are never needed to find a caller.
struct FrameRegisters {
  static constexpr size_t count = 32;

  bool knows(u64 number) const { return number < count && (known >> number & 1) != 0; }

  void set(size_t number, std::optional<u64> value) {
    values[number] = value.value_or(0);
    known = (known & ~(1U << number)) | static_cast<u32>(value.has_value()) << number;
  }

  std::array<u64, count> values{};
  u32 known = 0;
  u64 instruction = 0;
};

// What unwinding must know of a kind of processor. All of them are little-endian.
struct FrameConvention {
  u8 word_size = 0;
  u8 stack_pointer = 0;
  u8 frame_pointer = 0;

  // Where a call leaves the return address, if not on the stack.
  std::optional<u8> link_register;

  // Those that are left of a return address without its signature.
  u64 address_bits = ~u64{0};
};

// The top of a thread's stack, as it was when sampled.
struct StackCopy {
  std::optional<u64> read(u64 address, size_t word_size) const {
    const u64 offset = address - start;
    if (offset >= bytes.size() || word_size > bytes.size() - offset) return std::nullopt;
    return word_size == sizeof(u64) ? load<u64>(&bytes[offset]) : load<u32>(&bytes[offset]);
  }

  u64 start = 0;
  Bytes bytes;
};

// How to find the caller from one instruction. The frame address is the stack pointer as it was
// before the call.
struct UnwindRule {
  enum class How : u8 {
    same,
    undefined,
    at_offset,  // In memory, at `operand` from the frame address.
    is_offset,
    in_register,
    at_expression,  // `operand` is where in `section` the expression's length is.
    is_expression,
  };

  struct Source {
    How how = How::same;
    u8 target = 0;
    u16 unused = 0;  // Leaves no padding, since rules are compared as bytes.
    s32 operand = 0;
  };

  // For code that keeps a chain of frame pointers, and for code that has not touched the stack.
  static UnwindRule by_frame_pointer(const FrameConvention& convention);
  static UnwindRule at_entry(const FrameConvention& convention);

  std::span<const Source> sources() const { return std::span(changed).first(changed_count); }

  Bytes section;

  // `in_register` means `operand` from the register `target`.
  Source frame_address{.how = How::undefined};

  u8 return_column = 0;
  u8 changed_count = 0;

  // Its caller was interrupted, so the address that it gives is exact.
  bool is_signal_frame = false;

  // Whether any source reads a register, which another may be about to change.
  bool reads_registers = false;

  std::array<Source, FrameRegisters::count> changed{};
};

enum class UnwindStep {
  found_caller,
  reached_start,
  left_copy,  // The caller is deeper in the stack than what was copied.
  failed,
};

// Makes `registers` those of the caller.
UnwindStep step_out(const UnwindRule& rule, const FrameConvention& convention,
                    const StackCopy& stack, FrameRegisters& registers);

}  // namespace perflet::binary
