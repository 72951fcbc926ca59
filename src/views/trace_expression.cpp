#include "views/trace_expression.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <utility>

#include "views/traceevent.h"

namespace perflet::views {
namespace {

// The library gives a unary operator a left operand of 0.
auto binary_operator(std::string_view spelling) -> u64 (*)(u64, u64) {
  static const std::map<std::string_view, u64 (*)(u64, u64)> operators{
      {"+", [](u64 a, u64 b) -> u64 { return a + b; }},
      {"-", [](u64 a, u64 b) -> u64 { return a - b; }},
      {"*", [](u64 a, u64 b) -> u64 { return a * b; }},
      {"/", [](u64 a, u64 b) -> u64 { return b != 0 ? a / b : 0; }},
      {"%", [](u64 a, u64 b) -> u64 { return b != 0 ? a % b : 0; }},
      {"&", [](u64 a, u64 b) -> u64 { return a & b; }},
      {"|", [](u64 a, u64 b) -> u64 { return a | b; }},
      {"<<", [](u64 a, u64 b) -> u64 { return a << b % 64; }},
      {">>", [](u64 a, u64 b) -> u64 { return a >> b % 64; }},
      {"&&", [](u64 a, u64 b) -> u64 { return a != 0 && b != 0; }},
      {"||", [](u64 a, u64 b) -> u64 { return a != 0 || b != 0; }},
      {"==", [](u64 a, u64 b) -> u64 { return a == b; }},
      {"!=", [](u64 a, u64 b) -> u64 { return a != b; }},
      {"<", [](u64 a, u64 b) -> u64 { return a < b; }},
      {"<=", [](u64 a, u64 b) -> u64 { return a <= b; }},
      {">", [](u64 a, u64 b) -> u64 { return a > b; }},
      {">=", [](u64 a, u64 b) -> u64 { return a >= b; }},
      {"!", [](u64, u64 b) -> u64 { return b == 0; }},
      {"~", [](u64, u64 b) -> u64 { return ~b; }}};
  const auto found = operators.find(spelling);
  return found != operators.end() ? found->second : nullptr;
}

u64 mask_of_cast(std::string_view type) {
  const std::string_view base =
      type.starts_with("unsigned ") ? type.substr(type.find(' ') + 1) : type;
  if (type == "u8" || type == "s8" || base == "char") return 0xff;
  if (type == "u16" || type == "s16" || base == "short") return 0xffff;
  if (type == "u32" || type == "s32" || base == "int") return 0xffffffff;
  return ~u64{0};
}

// The condition is on the left, and the two results are under a ":" on the right.
bool is_choice(const tep_print_arg& argument) {
  return argument.type == TEP_PRINT_OP && argument.op.op == std::string_view("?") &&
         argument.op.right != nullptr && argument.op.right->type == TEP_PRINT_OP;
}

// Of the enumerators that old kernels leave unresolved, the library knows these.
bool is_known_enumerator(std::string_view name) {
  return name.ends_with("_SOFTIRQ") || (name.starts_with("HRTIMER_") && name.ends_with("RESTART"));
}

}  // namespace

std::optional<TraceNumber> TraceNumber::compile(tep_event& event, const tep_print_arg* argument) {
  if (argument == nullptr) return std::nullopt;

  switch (argument->type) {
    case TEP_PRINT_NULL:
      return TraceNumber();
    case TEP_PRINT_ATOM: {
      TraceNumber number;
      number.constant_ = std::strtoull(argument->atom.atom, nullptr, 0);
      return number;
    }
    case TEP_PRINT_FIELD:
      return of_field(Operation::field, tep_find_any_field(&event, argument->field.name));
    case TEP_PRINT_DYNAMIC_ARRAY_LEN:
      return of_field(Operation::array_size, argument->dynarray.field);
    case TEP_PRINT_TYPE: {
      auto number = compile(event, argument->typecast.item);
      if (number) number->mask_ &= mask_of_cast(argument->typecast.type);
      return number;
    }
    case TEP_PRINT_OP:
      return of_operator(event, *argument);
    default:
      return std::nullopt;
  }
}

std::optional<TraceNumber> TraceNumber::of_field(Operation operation,
                                                 const tep_format_field* field) {
  if (field == nullptr) return std::nullopt;
  TraceNumber number;
  number.operation_ = operation;
  number.field_ = TraceField(*field);
  return number;
}

std::optional<TraceNumber> TraceNumber::of_operator(tep_event& event,
                                                    const tep_print_arg& argument) {
  const tep_print_arg_op& op = argument.op;
  std::optional<TraceNumber> number = TraceNumber();
  std::vector<const tep_print_arg*> operands{op.left, op.right};

  if (is_choice(argument)) {
    number->operation_ = Operation::choice;
    operands = {op.left, op.right->op.left, op.right->op.right};
  } else if (op.op == std::string_view("[") && op.left->type == TEP_PRINT_FIELD) {
    number = of_field(Operation::element, tep_find_any_field(&event, op.left->field.name));
    operands = {op.right};
  } else {
    number->operation_ = Operation::binary;
    number->binary_ = binary_operator(op.op);
    if (number->binary_ == nullptr) return std::nullopt;
  }

  for (const tep_print_arg* operand : operands) {
    auto compiled = compile(event, operand);
    if (!number || !compiled) return std::nullopt;
    number->operands_.push_back(std::move(*compiled));
  }

  const auto is_constant = [](const TraceNumber& it) {
    return it.operation_ == Operation::constant;
  };
  if (number->operation_ == Operation::element ||
      !std::ranges::all_of(number->operands_, is_constant)) {
    return number;
  }
  TraceNumber folded;
  folded.constant_ = number->compute({});
  return folded;
}

u64 TraceNumber::compute(Bytes raw) const {
  switch (operation_) {
    case Operation::constant:
      return constant_;
    case Operation::field:
      return field_.number(raw);
    case Operation::element:
      return field_.element(raw, operands_[0].evaluate(raw));
    case Operation::array_size:
      return field_.array(raw).size();
    case Operation::binary:
      return binary_(operands_[0].evaluate(raw), operands_[1].evaluate(raw));
    case Operation::choice:
      return operands_[operands_[0].evaluate(raw) != 0 ? 1 : 2].evaluate(raw);
  }
  std::unreachable();
}

std::optional<TraceText> TraceText::compile(tep_event& event, const tep_print_arg* argument) {
  if (argument == nullptr) return std::nullopt;

  TraceText text;
  const tep_print_arg_type type = argument->type;
  if (type == TEP_PRINT_ATOM) {
    text.text_ = escaped(argument->atom.atom);
  } else if (type == TEP_PRINT_FIELD || type == TEP_PRINT_STRING) {
    const tep_format_field* field = tep_find_any_field(
        &event, type == TEP_PRINT_FIELD ? argument->field.name : argument->string.string);

    // Any other field is the address of a string in the kernel, which the library looks up.
    if (field == nullptr || (field->flags & TEP_FIELD_IS_ARRAY) == 0) return std::nullopt;
    text.operation_ = Operation::field;
    text.field_ = TraceField(*field);
  } else if (is_choice(*argument)) {
    auto condition = TraceNumber::compile(event, argument->op.left);
    auto if_true = compile(event, argument->op.right->op.left);
    auto if_false = compile(event, argument->op.right->op.right);
    if (!condition || !if_true || !if_false) return std::nullopt;
    text.operation_ = Operation::choice;
    text.number_ = std::move(*condition);
    text.choices_.push_back(std::move(*if_true));
    text.choices_.push_back(std::move(*if_false));
  } else if (type == TEP_PRINT_SYMBOL || type == TEP_PRINT_FLAGS) {
    return of_names(event, *argument);
  } else if (type != TEP_PRINT_NULL) {
    return std::nullopt;
  }
  return text;
}

std::optional<TraceText> TraceText::of_names(tep_event& event, const tep_print_arg& argument) {
  const bool is_flags = argument.type == TEP_PRINT_FLAGS;
  auto number =
      TraceNumber::compile(event, is_flags ? argument.flags.field : argument.symbol.field);
  if (!number) return std::nullopt;

  TraceText text;
  text.operation_ = is_flags ? Operation::flags : Operation::symbol;
  text.number_ = std::move(*number);
  if (is_flags && argument.flags.delim != nullptr) text.text_ = escaped(argument.flags.delim);

  const tep_print_flag_sym* name = is_flags ? argument.flags.flags : argument.symbol.symbols;
  for (; name != nullptr; name = name->next) {
    if (is_known_enumerator(name->value)) return std::nullopt;
    const bool is_number = std::isdigit(static_cast<u8>(name->value[0])) != 0;
    const u64 value = is_number ? std::strtoull(name->value, nullptr, 0) : ~u64{0};
    text.names_.push_back({static_cast<s64>(value), escaped(name->str)});
  }
  return text;
}

void TraceText::print(Bytes raw, TextBuffer& out) const {
  switch (operation_) {
    case Operation::constant:
      return out.append(text_);
    case Operation::field:
      return out.append_escaped(field_.text(raw));
    case Operation::symbol:
      return print_symbol(number_.evaluate(raw), out);
    case Operation::flags:
      return print_flags(number_.evaluate(raw), out);
    case Operation::choice:
      return choices_[number_.evaluate(raw) != 0 ? 0 : 1].print(raw, out);
  }
}

void TraceText::print_symbol(u64 value, TextBuffer& out) const {
  const auto found = std::ranges::find(names_, static_cast<s64>(value), &Name::value);
  if (found != names_.end()) return out.append(found->text);
  out.append("0x");
  out.append_hex(value);
}

// A negative entry names the absence of any further flag.
void TraceText::print_flags(u64 value, TextBuffer& out) const {
  std::string_view separator;
  for (const Name& name : names_) {
    if (value == 0 && name.value < 0) return out.append(name.text);

    const auto bits = static_cast<u64>(name.value);
    if (name.value <= 0 || (value & bits) != bits) continue;
    out.append(std::exchange(separator, text_));
    out.append(name.text);
    value &= ~bits;
  }
  if (value == 0) return;
  out.append(separator);
  out.append("0x");
  out.append_hex(value);
}

}  // namespace perflet::views
