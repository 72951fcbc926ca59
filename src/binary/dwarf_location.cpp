#include "binary/dwarf_location.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/bytes.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

using Kind = Expression::Kind;
using Piece = Location::Piece;

constexpr std::array<std::pair<int, Kind>, 11> binary_steps{{
    {DW_OP_plus, Kind::add},
    {DW_OP_minus, Kind::subtract},
    {DW_OP_mul, Kind::multiply},
    {DW_OP_and, Kind::bit_and},
    {DW_OP_or, Kind::bit_or},
    {DW_OP_xor, Kind::bit_xor},
    {DW_OP_shl, Kind::shift_left},
    {DW_OP_shr, Kind::shift_right},
    {DW_OP_shra, Kind::shift_right_signed},
    {DW_OP_eq, Kind::equal},
    {DW_OP_lt, Kind::less},
}};

// Expressions can refer to each other in a cycle, and each `dup` can double one.
constexpr size_t most_steps = 1000;
constexpr size_t steps_to_start = 20;

size_t size_of(const Expression& expression) {
  size_t size = 1;
  for (const Expression& operand : expression.operands) size += size_of(operand);
  return size;
}

void check_size(size_t size) {
  if (size > most_steps) throw Error("its DWARF location has more than {} steps", most_steps);
}

Error optimised_out() {
  return Error("{}", Piece().why_missing);
}

Expression content_of(u64 number) {
  if (const auto why = x86_64::why_unreadable(number); !why.empty()) throw Error("{}", why);
  return Expression::reg(static_cast<int>(number));
}

Location of_bytes(const Dwarf_Block& block) {
  Location location;
  for (size_t at = 0; at < block.length; at += sizeof(s64)) {
    s64 word = 0;
    std::memcpy(&word, block.data + at, std::min<size_t>(sizeof word, block.length - at));
    location.pieces.push_back(Location::of_value(Expression::constant(word)).pieces[0]);
  }
  return location;
}

// DWARF's stack machine, run on expressions rather than on numbers. It computes one piece.
class Machine {
 public:
  explicit Machine(const LocationContext& context) : context_(context) {
    if (context_.step_count == nullptr) context_.step_count = &step_count_;
    *context_.step_count += steps_to_start;
    if (context.start) push(*context.start);
  }

  Location run(std::span<const Dwarf_Op> steps) {
    for (const Dwarf_Op& step : steps) {
      check_size(++*context_.step_count);
      if (!name_a_place(step) && !push_operand(step) && !rearrange(step) && !compute(step)) {
        throw Error("its DWARF location has the operation {:#x}, which probes lack", step.atom);
      }
    }
    if (result_) return *result_;
    if (stack_.empty()) throw optimised_out();
    return Location::in_memory(pop());
  }

 private:
  void push(Expression value) {
    check_size(size_of(value));
    stack_.push_back(std::move(value));
  }

  Expression peek(u64 depth) const {
    if (depth >= stack_.size()) throw Error("its DWARF location is damaged");
    return stack_[stack_.size() - 1 - depth];
  }

  Expression pop() {
    Expression top = peek(0);
    stack_.pop_back();
    return top;
  }

  static Expression ask(const std::function<Expression()>& question) {
    if (!question) throw optimised_out();
    return question();
  }

  Expression base(u64 number, u64 offset) const {
    const Expression content = content_of(number);
    return (context_.base_register ? context_.base_register(static_cast<int>(number)) : content) +
           static_cast<s64>(offset);
  }

  Dwarf_Attribute operand_of(const Dwarf_Op& step) const {
    Dwarf_Attribute operand;
    if (dwarf_getlocation_attr(context_.attribute, &step, &operand) != 0) throw optimised_out();
    return operand;
  }

  bool name_a_place(const Dwarf_Op& step) {
    if (step.atom >= DW_OP_reg0 && step.atom <= DW_OP_reg31) {
      result_ = Location::of_value(content_of(step.atom - DW_OP_reg0));
      return true;
    }
    Dwarf_Block block;
    switch (step.atom) {
      case DW_OP_regx:
        result_ = Location::of_value(content_of(step.number));
        return true;
      case DW_OP_stack_value:
        result_ = Location::of_value(pop());
        return true;
      case DW_OP_implicit_value:
        if (dwarf_getlocation_implicit_value(context_.attribute, &step, &block) != 0) return false;
        result_ = of_bytes(block);
        return true;
      case DW_OP_implicit_pointer:
      case DW_OP_GNU_implicit_pointer:
        result_ = implicit_pointer(step);
        return true;
      case DW_OP_form_tls_address:
      case DW_OP_GNU_push_tls_address:
        throw Error("probes cannot read thread-local variables");
      case DW_OP_GNU_parameter_ref:
      case DW_OP_GNU_uninit:
        throw optimised_out();
      default:
        return false;
    }
  }

  Location implicit_pointer(const Dwarf_Op& step) const {
    Dwarf_Die target;
    if (dwarf_getlocation_die(context_.attribute, &step, &target) != 0) throw optimised_out();
    return {{{.kind = Piece::Kind::pointer,
              .expression = Expression::constant(static_cast<s64>(step.number2)),
              .target = std::make_shared<Location>(location_of(Die(target), context_))}}};
  }

  bool push_operand(const Dwarf_Op& step) {
    const u8 atom = step.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
      push(Expression::constant(atom - DW_OP_lit0));
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
      push(Expression::constant(static_cast<s64>(step.number)));
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      push(base(atom - DW_OP_breg0, step.number));
    } else if (atom == DW_OP_bregx) {
      push(base(step.number, step.number2));
    } else if (atom == DW_OP_regval_type || atom == DW_OP_GNU_regval_type) {
      push(content_of(step.number));
    } else if (atom == DW_OP_fbreg) {
      push(ask(context_.frame_base) + static_cast<s64>(step.number));
    } else if (atom == DW_OP_call_frame_cfa) {
      push(ask(context_.frame_address));
    } else if (atom == DW_OP_addr) {
      push(Expression::address(step.number));
    } else if (atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index) {
      Dwarf_Attribute operand = operand_of(step);
      Dwarf_Addr address = 0;
      dwarf_formaddr(&operand, &address);
      push(Expression::address(address));
    } else if (atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value) {
      if (!context_.is_entry) throw optimised_out();
      push(evaluate(operand_of(step), context_).read(0, 64));
    } else {
      return false;
    }
    return true;
  }

  bool rearrange(const Dwarf_Op& step) {
    switch (step.atom) {
      case DW_OP_nop:
        return true;
      case DW_OP_dup:
        push(peek(0));
        return true;
      case DW_OP_over:
        push(peek(1));
        return true;
      case DW_OP_pick:
        push(peek(step.number));
        return true;
      case DW_OP_drop:
        pop();
        return true;
      case DW_OP_swap:
        push(peek(1));
        stack_.erase(stack_.end() - 3);
        return true;
      default:
        return false;
    }
  }

  bool compute(const Dwarf_Op& step) {
    const auto* plain = std::ranges::find(binary_steps, step.atom, &std::pair<int, Kind>::first);
    if (plain != binary_steps.end()) return apply(plain->second, false, false);

    switch (step.atom) {
      case DW_OP_ne:
        return apply(Kind::equal, false, true);
      case DW_OP_gt:
        return apply(Kind::less, true, false);
      case DW_OP_ge:
        return apply(Kind::less, false, true);
      case DW_OP_le:
        return apply(Kind::less, true, true);
      case DW_OP_div:
        return divide();
      case DW_OP_neg:
        push(Expression() - pop());
        return true;
      case DW_OP_not:
        push(pop() ^ Expression::constant(-1));
        return true;
      case DW_OP_plus_uconst:
        push(pop() + static_cast<s64>(step.number));
        return true;
      case DW_OP_deref:
        push(Expression::load(pop()));
        return true;
      case DW_OP_deref_size:
        push(Expression::load(pop(), std::clamp<u64>(step.number, 1, 8)));
        return true;
      case DW_OP_convert:
      case DW_OP_GNU_convert:
        return step.number == 0 || convert(step);
      default:
        return false;
    }
  }

  bool apply(Kind kind, bool is_mirrored, bool is_negated) {
    Expression right = pop();
    Expression left = pop();
    if (is_mirrored) std::swap(left, right);
    push(Expression::combine(kind, left, right) ^ Expression::constant(is_negated ? 1 : 0));
    return true;
  }

  // It is signed, which BPF's division on older kernels is not.
  bool divide() {
    const Expression right = pop();
    const Expression left = pop();
    const auto sign_of = [](const Expression& value) {
      return Expression::combine(Kind::shift_right_signed, value, Expression::constant(63));
    };
    const auto with_sign = [](const Expression& value, const Expression& sign) {
      return (value ^ sign) - sign;
    };
    const Expression size = Expression::combine(Kind::divide, with_sign(left, sign_of(left)),
                                                with_sign(right, sign_of(right)));
    push(with_sign(size, sign_of(left) ^ sign_of(right)));
    return true;
  }

  bool convert(const Dwarf_Op& step) {
    Dwarf_Die found;
    if (dwarf_getlocation_die(context_.attribute, &step, &found) != 0) return false;
    const Die type(found);
    const u64 encoding = type.number(DW_AT_encoding).value_or(0);
    const u64 bits = 8 * type.number(DW_AT_byte_size).value_or(0);
    if (encoding == DW_ATE_float || bits == 0 || bits > 64) return false;

    const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    push(is_signed ? pop().bits(0, bits).sign_extended(bits) : pop().bits(0, bits));
    return true;
  }

  LocationContext context_;
  size_t step_count_ = 0;
  std::vector<Expression> stack_;
  std::optional<Location> result_;
};

u64 next_view(Cursor& views) {
  return views.at_end() ? 0 : views.read_unsigned_leb();
}

// This runs for each variable, so it builds no table of the sections.
Bytes location_lists(Elf* file, std::string_view wanted) {
  size_t names = 0;
  elf_getshdrstrndx(file, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* text = elf_strptr(file, names, header.sh_name);
    std::string_view name = text != nullptr ? text : "";
    remove_suffix(name, ".dwo");

    const Elf_Data* data = name == wanted ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr) {
      return {static_cast<const std::byte*>(data->d_buf), data->d_size};
    }
  }
  return {};
}

// libdw does not read these. They are in the section of the lists, and reach to its end here.
Bytes views_of(const Die& variable) {
  const auto attribute = variable.attribute(DW_AT_GNU_locviews);
  Dwarf_Half version = 0;
  if (!attribute || attribute->form != DW_FORM_sec_offset ||
      dwarf_cu_info(attribute->cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr,
                    nullptr) != 0) {
    return {};
  }
  const Bytes lists = location_lists(dwarf_getelf(dwarf_cu_getdwarf(attribute->cu)),
                                     version < 5 ? ".debug_loc" : ".debug_loclists");
  return lists.subspan(std::min<size_t>(
      load<u32>(reinterpret_cast<const std::byte*>(attribute->valp)), lists.size()));
}

Location evaluate_piece(std::span<const Dwarf_Op> steps, const LocationContext& context) {
  try {
    return Machine(context).run(steps);
  } catch (const Error& error) {
    return Location::nowhere(error.what());
  }
}

}  // namespace

Location evaluate(std::span<const Dwarf_Op> steps, const LocationContext& context) {
  Location whole;
  size_t start = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Dwarf_Op& step = steps[index];
    if (step.atom != DW_OP_piece && step.atom != DW_OP_bit_piece) continue;

    Location part = evaluate_piece(steps.subspan(start, index - start), context);
    if (step.atom == DW_OP_bit_piece) part = part.from_bit(step.number2);
    Piece& piece = whole.pieces.emplace_back(part.pieces.empty() ? Piece() : part.pieces[0]);
    piece.bits = step.atom == DW_OP_piece ? step.number * 8 : step.number;
    start = index + 1;
  }
  return start > 0 ? whole : evaluate_piece(steps, context);
}

Location evaluate(Dwarf_Attribute attribute, LocationContext context, Bytes views) {
  context.attribute = &attribute;
  Cursor rest(views);
  Dwarf_Addr base = 0;
  Range range;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  for (ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &range.start, &range.end,
                                                  &steps, &count)) > 0;) {
    const CodePoint start{range.start, next_view(rest)};
    const CodePoint end{range.end, next_view(rest)};
    if (start <= context.point && context.point < end) return evaluate({steps, count}, context);
  }
  return {};
}

Location location_of(const Die& variable, const LocationContext& context) {
  if (const auto location = variable.attribute(DW_AT_location)) {
    return evaluate(*location, context, views_of(variable));
  }

  auto constant = variable.attribute(DW_AT_const_value);
  Dwarf_Block block;
  if (constant && dwarf_formblock(&*constant, &block) == 0) return of_bytes(block);
  const std::optional<s64> value = constant ? constant_in(*constant) : std::nullopt;
  return value ? Location::of_value(Expression::constant(*value)) : Location();
}

// Compilers write a negative number only in a signed form, or at the full width of its type.
std::optional<s64> constant_in(Dwarf_Attribute attribute) {
  Dwarf_Word value = 0;
  if (dwarf_formudata(&attribute, &value) != 0) return std::nullopt;
  return static_cast<s64>(value);
}

}  // namespace perflet::binary
