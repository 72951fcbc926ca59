#include "binary/unwind_program.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::binary {
namespace {

using How = UnwindRule::How;
using Source = UnwindRule::Source;

// Three instructions keep their operand in the low bits of their first byte.
constexpr u8 operand_bits = 0x3f;

struct Row {
  Source frame_address{.how = How::undefined};
  std::array<Source, FrameRegisters::count> columns{};
};

class Interpreter {
 public:
  explicit Interpreter(const UnwindProgram& program) : program_(program) {}

  const Row& run(u64 distance) {
    run_up_to(program_.common, distance);
    initial_ = row_;
    run_up_to(program_.own, distance);
    return row_;
  }

 private:
  void run_up_to(Bytes instructions, u64 distance) {
    for (Cursor in(instructions); !in.at_end() && position_ <= distance;) {
      const auto first = in.read<u8>();
      const u8 operand = first & operand_bits;
      switch (first & ~operand_bits) {
        case DW_CFA_advance_loc:
          advance(operand);
          break;
        case DW_CFA_offset:
          set(operand, How::at_offset, scaled(in.read_unsigned_leb()));
          break;
        case DW_CFA_restore:
          restore(operand);
          break;
        default:
          if (!run_on_row(first, in) && !run_on_frame_address(first, in)) run_on_column(first, in);
      }
    }
  }

  bool run_on_row(u8 instruction, Cursor& in) {
    constexpr size_t deepest_state = 64;
    switch (instruction) {
      case DW_CFA_nop:
      case DW_CFA_AARCH64_negate_ra_state:
        return true;
      case DW_CFA_GNU_args_size:
        in.read_unsigned_leb();
        return true;
      case DW_CFA_advance_loc1:
        advance(in.read<u8>());
        return true;
      case DW_CFA_advance_loc2:
        advance(in.read<u16>());
        return true;
      case DW_CFA_advance_loc4:
        advance(in.read<u32>());
        return true;
      case DW_CFA_remember_state:
        if (remembered_.size() == deepest_state) throw Error("too many states are remembered");
        remembered_.push_back(row_);
        return true;
      case DW_CFA_restore_state:
        if (remembered_.empty()) throw Error("no state is remembered");
        row_ = remembered_.back();
        remembered_.pop_back();
        return true;
      default:
        return false;
    }
  }

  bool run_on_frame_address(u8 instruction, Cursor& in) {
    Source& address = row_.frame_address;
    const auto read_base = [&] {
      address.how = How::in_register;
      address.target = std::min<u64>(in.read_unsigned_leb(), FrameRegisters::count);
    };
    switch (instruction) {
      case DW_CFA_def_cfa:
        read_base();
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        set_offset(static_cast<s32>(in.read_unsigned_leb()));
        return true;
      case DW_CFA_def_cfa_sf:
        read_base();
        [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf:
        set_offset(scaled(in.read_signed_leb()));
        return true;
      case DW_CFA_def_cfa_register:
        read_base();
        address.operand = last_offset_;
        return true;
      case DW_CFA_def_cfa_expression:
        address = {.how = How::is_expression, .operand = skip_expression(in)};
        return true;
      default:
        return false;
    }
  }

  void run_on_column(u8 instruction, Cursor& in) {
    const u64 column = in.read_unsigned_leb();
    switch (instruction) {
      case DW_CFA_offset_extended:
        return set(column, How::at_offset, scaled(in.read_unsigned_leb()));
      case DW_CFA_offset_extended_sf:
        return set(column, How::at_offset, scaled(in.read_signed_leb()));
      case DW_CFA_val_offset:
        return set(column, How::is_offset, scaled(in.read_unsigned_leb()));
      case DW_CFA_val_offset_sf:
        return set(column, How::is_offset, scaled(in.read_signed_leb()));
      case DW_CFA_register:
        return set(column, How::in_register, static_cast<s32>(in.read_unsigned_leb()));
      case DW_CFA_expression:
        return set(column, How::at_expression, skip_expression(in));
      case DW_CFA_val_expression:
        return set(column, How::is_expression, skip_expression(in));
      case DW_CFA_undefined:
        return set(column, How::undefined, 0);
      case DW_CFA_same_value:
        return set(column, How::same, 0);
      case DW_CFA_restore_extended:
        return restore(column);
      default:
        throw Error("{:#x} is not an unwinding instruction", instruction);
    }
  }

  void advance(u64 delta) { position_ += delta * program_.code_factor; }
  s32 scaled(u64 value) const { return static_cast<s32>(value * program_.data_factor); }

  // Assembly that leaves an expression for a register expects the offset that it had before.
  void set_offset(s32 offset) {
    last_offset_ = offset;
    if (row_.frame_address.how == How::in_register) row_.frame_address.operand = offset;
  }

  void set(u64 column, How how, s32 operand) {
    if (column >= row_.columns.size()) return;
    row_.columns[column] = {.how = how, .target = static_cast<u8>(column), .operand = operand};
  }

  void restore(u64 column) {
    if (column < row_.columns.size()) row_.columns[column] = initial_.columns[column];
  }

  s32 skip_expression(Cursor& in) const {
    const auto place = in.rest().data() - program_.section.data();
    if (!std::in_range<s32>(place)) throw Error("an expression is too far into its section");
    in.skip(in.read_unsigned_leb());
    return static_cast<s32>(place);
  }

  const UnwindProgram& program_;
  Row row_;
  Row initial_;
  std::vector<Row> remembered_;
  u64 position_ = 0;
  s32 last_offset_ = 0;
};

}  // namespace

UnwindRule UnwindProgram::rule_at(u64 distance) const {
  if (return_column >= FrameRegisters::count) throw Error("the return address has no column");
  Interpreter interpreter(*this);
  const Row& row = interpreter.run(distance);

  UnwindRule rule{.section = section,
                  .frame_address = row.frame_address,
                  .return_column = static_cast<u8>(return_column),
                  .is_signal_frame = is_signal_frame};
  for (const Source source : row.columns) {
    if (source.how == How::same) continue;
    rule.changed[rule.changed_count++] = source;
    rule.reads_registers |= source.how >= How::in_register;
  }
  return rule;
}

}  // namespace perflet::binary
