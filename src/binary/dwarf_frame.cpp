#include "binary/dwarf_frame.h"

#include "base/error.h"
#include "binary/executable.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

const CallFrames& frames_of(const Instance& function) {
  return function.info().code().call_frames();
}

Expression frame_address(const Instance& function, u64 address) {
  if (address == function.entry()) return Expression::reg(x86_64::rsp) + x86_64::stack_slot;
  const auto row = frames_of(function).row_at(address);
  if (!row) throw Error("the file does not say where the function's frame is");
  return row->frame_address;
}

// How far the stack pointer is below the frame address once the frame is set up. Nothing if that
// varies, as when the stack is realigned.
std::optional<s64> depth_in_body(const Instance& function) {
  // A push or a subtraction from the stack pointer.
  constexpr u64 longest_step = 7;

  const CallFrames& frames = frames_of(function);
  auto row = frames.row_at(function.prologue_end().value_or(function.entry()));
  if (!row || row->depth() != x86_64::stack_slot) return row ? row->depth() : std::nullopt;

  // There is no frame, or it is set up later, on just the paths that need it.
  for (bool is_first = true; is_first || row->range.end - row->range.start <= longest_step;
       is_first = false) {
    const auto next = frames.row_at(row->range.end);
    if (!next || !any_contains(function.ranges(), row->range.end)) break;
    if (!next->depth()) return std::nullopt;
    if (next->depth() < row->depth()) break;
    row = next;
  }
  return row->depth();
}

// The register that LLVM names as a function's frame base.
std::optional<int> base_register_of(const Instance& function) {
  const auto attribute = function.die().attribute(DW_AT_frame_base);
  const Location base = attribute ? evaluate(*attribute, {}) : Location();
  if (base.pieces.empty() || base.pieces[0].kind != Location::Piece::Kind::value) {
    return std::nullopt;
  }
  return base.pieces[0].expression.number;
}

// LLVM means the value that the register has in the function's body, even where it has another.
Expression settled_value(int number, const Instance& function, u64 address) {
  if (number == x86_64::rbp) return frame_address(function, address) + -2 * x86_64::stack_slot;
  if (const auto depth = depth_in_body(function)) return frame_address(function, address) + -*depth;
  if (address < function.prologue_end()) throw Error("the function's frame is not set up yet");
  return Expression::reg(number);
}

}  // namespace

LocationContext frame_context(const Instance& function, CodePoint point) {
  const u64 address = point.address;
  LocationContext context{.point = point,
                          .is_entry = address == function.entry(),
                          .frame_address = [=] { return frame_address(function, address); }};

  if (const std::optional<int> base = base_register_of(function)) {
    context.frame_base = [=] { return settled_value(*base, function, address); };
    context.base_register = [=](int number) {
      const bool is_early = number == *base && address < function.prologue_end();
      return is_early ? settled_value(number, function, address) : Expression::reg(number);
    };
  } else if (const auto attribute = function.die().attribute(DW_AT_frame_base)) {
    context.frame_base = [=] { return evaluate(*attribute, context).address(); };
  }
  return context;
}

}  // namespace perflet::binary
