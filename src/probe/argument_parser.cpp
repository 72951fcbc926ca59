#include "probe/argument_parser.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "binary/x86_64.h"
#include "probe/member_names.h"

namespace perflet::probe {
namespace {

using binary::Expression;
using binary::Location;
using binary::Type;
using binary::Variable;

Value computed(const Type& type, const Value& from, const auto& compute) {
  return {.type = type,
          .location = located([&] { return Location::of_value(compute()); }),
          .root = from.root};
}

Value address_of(const Value& object) {
  return computed(object.type.pointer(), object, [&] { return object.address(); });
}

Value as_pointer(const Value& value, const Type& type) {
  const Value from = value.referent();
  return computed(type, from, [&] { return from.type.is_scalar() ? from.bits() : from.address(); });
}

// As in C, but a register or a void* counts in bytes.
Value advanced(const Value& start, s64 count) {
  const Value from = start.referent();
  const bool is_typed =
      from.type.kind == Type::Kind::array ||
      (from.type.kind == Type::Kind::pointer && from.type.target().kind != Type::Kind::nothing);
  if (is_typed) return address_of(from.element(count));
  return computed(Type::word(), from, [&] { return from.bits() + count; });
}

// perf's +OFFSET(BASE), which counts in bytes whatever the base points to.
Value memory_at(const Value& base, s64 offset) {
  Value memory = advanced(as_pointer(base, Type::word()), offset).pointee();
  memory.type = Type::word();
  memory.is_raw_memory = true;
  return memory;
}

Expression factor(const Value& value) {
  const Value it = value.referent();
  if (it.type.kind != Type::Kind::integer && it.type.kind != Type::Kind::pointer) {
    throw Error("only integers can be multiplied, and not {}", it.type.spelling());
  }
  return it.type.is_signed ? it.bits().sign_extended(it.bit_count()) : it.bits();
}

// Of 64 bits, and signed if either is.
Value product_of(const Value& left, const Value& right) {
  const bool is_signed = left.referent().type.is_signed || right.referent().type.is_signed;
  const bool right_is_later =
      right.root == Value::Root::fixed_parameter || left.root == Value::Root::other;
  return computed(Type::integer(sizeof(u64), is_signed), right_is_later ? right : left, [&] {
    return Expression::combine(Expression::Kind::multiply, factor(left), factor(right));
  });
}

//   sum     := product { ("+" | "-") n }
//   product := unary { "*" unary }
//   unary   := ("*" | "&" | "(" type "*" ")") unary | primary { "->" name | "." name | "[" n "]" }
//   primary := [("+" | "-") n] "(" sum ")" | "%" register | "$" name | ["@"] name
class Parser {
 public:
  Parser(std::string_view text, const Frame& frame) : rest_(text), frame_(frame) {}

  Value whole() {
    Value value = sum();
    if (!trim(rest_).empty()) throw unexpected();
    return value;
  }

 private:
  Error unexpected() const {
    return (rest_.empty() ? Error::usage("the expression ends too soon")
                          : Error::usage("`{}` is not expected there", rest_))
        .note("an argument is written as in req->len, v[2], *(long*)($arg1+64) or +64(%di):u32");
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    return remove_prefix(rest_, token);
  }

  std::string take_word() {
    rest_ = trim(rest_);
    const auto* end = std::ranges::find_if(rest_, [](u8 letter) {
      return std::isalnum(letter) == 0 && letter != '_' && letter != ':' && letter < 0x80;
    });
    if (end == rest_.begin()) throw unexpected();
    std::string word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  Value sum() {
    Value value = product();
    while (const auto count = take_offset()) value = advanced(value, *count);
    return value;
  }

  Value product() {
    Value value = unary();
    while (take("*")) value = product_of(value, unary());
    return value;
  }

  Value unary() {
    if (take("*")) return unary().element(0);
    if (take("&")) return address_of(unary().referent());
    const std::string_view inside = cut(rest_, ")").first;
    if (inside.starts_with('(') && trim(inside).ends_with('*') &&
        !trim(inside.substr(1)).starts_with('(')) {
      rest_ = cut(rest_, ")").second;
      const Type type = pointer_type(inside.substr(1));
      return as_pointer(unary(), type);
    }

    Value value = primary();
    while (true) {
      if (take("->") || take(".")) {
        value = value.required_member(take_word());
      } else if (take("[")) {
        value = value.element(take_index());
      } else {
        return value;
      }
    }
  }

  s64 take_index() {
    const auto index = parse_integer<s32>(trim(cut(rest_, "]").first));
    if (!index || !rest_.contains(']')) throw Error::usage("an index must be a number in brackets");
    rest_ = cut(rest_, "]").second;
    return *index;
  }

  std::optional<s64> take_offset() {
    const bool is_negative = take("-");
    if (!is_negative && !take("+")) return std::nullopt;
    const std::string word = take_word();
    const auto size = parse_integer<u32>(word);
    if (!size) throw Error::usage("the offset `{}` is not a number", word);
    return is_negative ? -s64{*size} : s64{*size};
  }

  Value parenthesised() {
    if (!take("(")) throw unexpected();
    Value inner = sum();
    if (!take(")")) throw unexpected();
    return inner;
  }

  Value primary() {
    if (const auto offset = take_offset()) return memory_at(parenthesised(), *offset);
    if (rest_.starts_with('(')) return parenthesised();
    if (take("%")) return in_register(take_word());
    if (take("$")) return special(take_word());
    if (take("@")) return global(take_word());
    return variable(take_word());
  }

  static Value in_register(const std::string& name) {
    const auto content = binary::x86_64::register_named(name);
    if (!content) {
      throw Error("there is no register %{}", name)
          .note("the registers are %ax, %di, %r8 and so on");
    }
    return {Type::word(), Location::of_value(*content)};
  }

  Value special(const std::string& name) const {
    if (name == "retval") {
      if (!frame_.result) throw Error("only %return and %call have a result");
      return {frame_.result->type, frame_.result->location};
    }
    if (auto own = local(name)) return *own;

    const auto& registers = binary::x86_64::argument_registers;
    const size_t number =
        name.starts_with("arg") ? parse_integer<size_t>(name.substr(3)).value_or(0) : 0;
    if (number < 1 || number > registers.size()) {
      throw Error("there is no `${}`", name)
          .note("there are $retval, $params, $vars and $arg1 to $arg6");
    }
    if (!frame_.is_at_entry) throw Error("`${}` is known only at a function's entry", name);
    return {Type::word(), Location::of_value(Expression::reg(registers[number - 1]))};
  }

  // An inner block's variable hides a parameter.
  std::optional<Value> local(std::string_view name) const {
    const Variable* found = nullptr;
    for (const Variable& variable : frame_.variables) {
      if (variable.name == name && (found == nullptr || found->is_parameter)) found = &variable;
    }
    if (found == nullptr) return std::nullopt;
    const auto as_parameter =
        found->is_fixed ? Value::Root::fixed_parameter : Value::Root::parameter;
    return Value{.type = found->type,
                 .location = found->location,
                 .root = found->is_parameter ? as_parameter : Value::Root::local};
  }

  Value variable(const std::string& name) const {
    if (auto own = local(name)) return *own;
    if (name == "retval" && frame_.result) return special(name);
    if (const auto self = local("this")) {
      if (auto inherited = self->member(name)) return *inherited;
    }
    return global(name);
  }

  Value global(const std::string& name) const {
    if (const auto found = frame_.declarations->find_global(name)) {
      return {found->type, found->location};
    }

    std::vector<std::string> names;
    names.reserve(frame_.variables.size());
    for (const Variable& variable : frame_.variables) names.push_back(variable.name);
    throw Error("there is no variable {}", with_suggestion(name, names))
        .note("{}", names.empty() ? frame_.hint : "the variables there are " + listed(names));
  }

  Type pointer_type(std::string_view text) const {
    text = trim(text);
    if (text.ends_with('*')) return pointer_type(text.substr(0, text.size() - 1)).pointer();

    std::vector<std::string_view> words = split(text, " ");
    std::erase_if(words, [](std::string_view word) {
      return word == "const" || word == "struct" || word == "class" || word == "union" ||
             word == "enum";
    });
    const std::string name = joined(words, " ");
    if (auto type = Type::built_in(name)) return *type;
    if (auto type = frame_.declarations->find_type(name)) return *type;
    throw Error("there is no type `{}`", text);
  }

  std::string_view rest_;
  const Frame& frame_;
};

}  // namespace

Value value_of(std::string_view expression, const Frame& frame) {
  return Parser(expression, frame).whole();
}

}  // namespace perflet::probe
