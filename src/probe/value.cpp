#include "probe/value.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "binary/part_count.h"
#include "binary/x86_64.h"
#include "probe/member_names.h"

namespace perflet::probe {
namespace {

using binary::Expression;
using binary::Location;
using binary::Member;
using binary::Type;
using binary::Variable;
using Kind = Type::Kind;

constexpr size_t most_listed = 40;

Location or_nowhere(const auto& locate) {
  try {
    return locate();
  } catch (const Error& error) {
    return Location::nowhere(error.what());
  }
}

Type defined(const Type& type) {
  if (!type.definition) return type;
  const std::optional<Type> whole = type.definition();
  if (!whole || whole->definition) {
    throw Error("the debug information declares {}, but does not define it", type.spelling())
        .note("clang defines every type only with -fstandalone-debug");
  }
  return *whole;
}

Location whereabouts(const Value& value) {
  return value.location.from_bit(value.bit_offset);
}

Value part_of(const Value& record, const Member& member) {
  Value part = record;
  part.type = member.type();
  part.bit_offset += member.bit_offset;
  part.bit_size = member.bit_size;
  if (member.address) {
    part.bit_offset = 0;
    part.location = or_nowhere([&] {
      return Location::in_memory(member.address->substitute([&](const Expression& leaf) {
        return leaf.kind == Expression::Kind::object ? record.address() : leaf;
      }));
    });
  }
  return part;
}

// A record's own members hide those of its bases.
std::optional<Value> find_member(const Value& record, std::string_view name,
                                 binary::PartCount& parts) {
  parts.add();
  const std::vector<Member> members = defined(record.type).members();
  const auto own = std::ranges::find(members, name, &Member::name);
  if (own != members.end()) return part_of(record, *own);

  for (const Member& member : members) {
    if (!member.name.empty()) continue;
    const Value part = part_of(record, member);
    if (part.type.kind != Kind::record || (part.type.definition && !part.type.definition())) {
      continue;
    }
    if (auto found = find_member(part, name, parts)) return found;
  }
  return std::nullopt;
}

std::string listed(std::span<const std::string> names) {
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most_listed)), ", "),
                     names.size() > most_listed ? ", ..." : "");
}

std::string with_suggestion(std::string_view name, std::span<const std::string> names) {
  const std::string suggestion = suggest(name, names);
  return fmt::format("`{}`{}{}", name, suggestion.empty() ? "" : "; ", suggestion);
}

Value record_in(const Value& value) {
  const Value plain = value.referent();
  return plain.type.kind == Kind::pointer ? plain.pointee() : plain;
}

Value member_of(const Value& value, std::string_view name) {
  if (auto found = value.member(name)) return *found;

  const Type type = record_in(value).type;
  if (type.kind != Kind::record) {
    throw Error("{} has no members", value.type.spelling())
        .note("{}", type.kind == Kind::nothing ? "cast it, as in ((struct request*)p)->len" : "");
  }
  const std::vector<std::string> names = member_names(type);
  throw Error("{} has no member {}", type.spelling(), with_suggestion(name, names))
      .note("its members are {}", listed(names));
}

Value element_of(const Value& container, s64 index) {
  Value element = container.referent();
  const Type whole = element.type;
  if (whole.kind != Kind::pointer && whole.kind != Kind::array) {
    throw Error("{} is neither a pointer nor an array", whole.spelling());
  }
  if (whole.kind == Kind::pointer) element = element.pointee();
  element.type = whole.target();
  if (element.type.kind == Kind::nothing) {
    throw Error("{} points to no type", whole.spelling()).note("cast it, as in *(int*)p");
  }
  if (index == 0) return element;

  // An array of one is the old way to write one of any length.
  const u64 size = defined(element.type).size;
  if (whole.kind == Kind::array && whole.size > size && (index < 0 || index * size >= whole.size)) {
    throw Error("the index {} is outside {}", index, whole.spelling());
  }
  if (index > 0) {
    element.bit_offset += index * size * 8;
  } else {
    element.location = or_nowhere(
        [&] { return Location::in_memory(element.address() + index * static_cast<s64>(size)); });
    element.bit_offset = 0;
  }
  return element;
}

Value computed(const Type& type, const Value& from, const auto& compute) {
  return {.type = type,
          .location = or_nowhere([&] { return Location::of_value(compute()); }),
          .root = from.root};
}

//   unary   := ("*" | "&" | "(" type "*" ")") unary | primary { "->" name | "." name | "[" n "]" }
//   primary := "(" unary ")" | "%" register | "$" name | ["@"] name
class Parser {
 public:
  Parser(std::string_view text, const Frame& frame) : rest_(text), frame_(frame) {}

  Value whole() {
    Value value = unary();
    if (!trim(rest_).empty()) throw unexpected();
    return value;
  }

 private:
  Error unexpected() const {
    return rest_.empty() ? Error::usage("the expression ends too soon")
                         : Error::usage("`{}` is not expected there", rest_);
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

  Value unary() {
    if (take("*")) return element_of(unary(), 0);
    if (take("&")) {
      const Value object = unary().referent();
      return computed(object.type.pointer(), object, [&] { return object.address(); });
    }
    const std::string_view inside = cut(rest_, ")").first;
    if (inside.starts_with('(') && trim(inside).ends_with('*') &&
        !trim(inside.substr(1)).starts_with('(')) {
      rest_ = cut(rest_, ")").second;
      const Type type = pointer_type(inside.substr(1));
      const Value from = unary().referent();
      return computed(type, from,
                      [&] { return from.type.is_scalar() ? from.bits() : from.address(); });
    }

    Value value = primary();
    while (true) {
      if (take("->") || take(".")) {
        value = member_of(value, take_word());
      } else if (take("[")) {
        value = element_of(value, take_index());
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

  Value primary() {
    if (take("(")) {
      Value inner = unary();
      if (!take(")")) throw unexpected();
      return inner;
    }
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
    const std::string name = fmt::to_string(fmt::join(words, " "));
    if (auto type = Type::built_in(name)) return *type;
    if (auto type = frame_.declarations->find_type(name)) return *type;
    throw Error("there is no type `{}`", text);
  }

  std::string_view rest_;
  const Frame& frame_;
};

}  // namespace

Value Value::of(std::string_view expression, const Frame& frame) {
  return Parser(expression, frame).whole();
}

std::optional<Value> Value::member(std::string_view name) const {
  const Value record = record_in(*this);
  binary::PartCount parts;
  return record.type.kind == Kind::record ? find_member(record, name, parts) : std::nullopt;
}

Value Value::pointee() const {
  return {.type = type.target(),
          .location = or_nowhere([&] { return whereabouts(*this).dereference(); }),
          .root = root};
}

Value Value::referent() const {
  return type.kind == Kind::reference ? pointee() : *this;
}

Expression Value::bits() const {
  return location.read(bit_offset, std::min<u64>(bit_count(), 64));
}

Expression Value::address() const {
  return whereabouts(*this).address();
}

}  // namespace perflet::probe
