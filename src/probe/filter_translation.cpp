#include "probe/filter_translation.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "probe/filter_number.h"

namespace perflet::probe {
namespace {

using Kind = FilterToken::Kind;
using Tokens = std::span<const FilterToken>;

// PERFLET_TEXT_SIZE, less the NUL.
constexpr size_t longest_text = 1023;

const FilterToken& take(Tokens& tokens) {
  return std::exchange(tokens, tokens.subspan(1)).front();
}

bool is_word_of_c(std::string_view name) {
  constexpr std::string_view words =
      "_Bool bool char const false int long short signed sizeof true unsigned void "
      "u8 u16 u32 u64 s8 s16 s32 s64 __u8 __u16 __u32 __u64 __s8 __s16 __s32 __s64 "
      "uint8_t uint16_t uint32_t uint64_t int8_t int16_t int32_t int64_t pid_t size_t";
  return std::ranges::contains(split(words, " "), name);
}

bool is_upper_case(std::string_view name) {
  return std::ranges::none_of(name, [](u8 character) { return std::islower(character) != 0; });
}

// Whether a comparison that is next to the token has its operand to itself.
bool binds_loosely(const FilterToken& token) {
  return token.is_any_of({"(", ")", "[", "]", "&&", "||", "&", "|", "^", "?", ":", ","});
}

bool ends_operand(Tokens following) {
  return following.empty() || (binds_loosely(following[0]) && !following[0].is_any_of({"(", "["}));
}

bool is_glob_relation(const FilterToken& token) {
  return token.is_any_of({"~", "!~"});
}

bool is_relation(const FilterToken& token) {
  return token.is_any_of({"==", "!=", "<", "<=", ">", ">="}) || is_glob_relation(token);
}

// One token, which if it is a number may have a sign.
struct Operand {
  bool is(Field::Kind kind) const { return field != nullptr && field->kind == kind; }

  const FilterToken* token = nullptr;
  const Field* field = nullptr;
  bool is_negative = false;
};

struct Comparison {
  bool involves(Field::Kind kind) const { return left.is(kind) || right.is(kind); }

  Operand left;
  const FilterToken* relation = nullptr;
  Operand right;
};

Error misuse_of_text(std::string_view name) {
  return Error::usage("`{}` is text, and can only be compared with text", name)
      .note(R"(as in `{0} == "abc"`, `{0} ~ "a*"` or `{0}[0] == 'a'`)", name);
}

Error misuse_of_number(std::string_view name) {
  return Error::usage("`{}` is a number, not text", name)
      .note("if it points to text, add `:string` to it among the probe's arguments");
}

Error misuse_of_real(std::string_view name) {
  return Error::usage("`{}` is floating point, and can only be compared with a plain number", name)
      .note("as in `{} > 2.5`; BPF cannot calculate with it", name);
}

std::string compare_real(const Comparison& comparison) {
  const bool field_is_left = comparison.left.is(Field::Kind::real);
  const Field& field = *(field_is_left ? comparison.left : comparison.right).field;
  const Operand& number = field_is_left ? comparison.right : comparison.left;
  if (number.token->kind != Kind::number || is_glob_relation(*comparison.relation)) {
    throw misuse_of_real(field.name);
  }

  const u32 width = field.size * 8;
  const u64 bits = real_bits(number.token->text, number.is_negative, field.size);
  std::string left = formatted("rank(${}, {})", field.name, width);
  std::string right = formatted("rank({:#x}, {})", bits, width);
  if (!field_is_left) std::swap(left, right);

  const std::string ranked = formatted("{} {} {}", left, comparison.relation->text, right);
  if (comparison.relation->text == "!=") return formatted("({})", ranked);
  return formatted("(!is_nan(${}, {}) && {})", field.name, width, ranked);
}

const std::string& text_in(const FilterToken& quoted) {
  if (quoted.value.contains('\0')) {
    throw Error::usage("text cannot hold a NUL, as {} does", quoted.text);
  }
  if (quoted.value.size() > longest_text) {
    throw Error::usage("only the first {} bytes of text are read, and can be compared",
                       longest_text);
  }
  return quoted.value;
}

// Copies tokens from the front, and rewrites those that C would not understand.
class Translator {
 public:
  Translator(Tokens tokens, std::span<const Field> fields, const FindEnumerator& find_enumerator)
      : rest_(tokens), fields_(fields), find_enumerator_(find_enumerator) {}

  FilterTranslation run() && {
    for (bool starts_operand = true; !rest_.empty();) {
      if (rest_.front().follows_space) result_.expression += ' ';

      const std::optional<std::string> comparison =
          starts_operand ? take_comparison() : std::nullopt;
      result_.expression += comparison ? *comparison : take_token();
      starts_operand = binds_loosely(*std::prev(rest_.begin()));
    }
    return std::move(result_);
  }

 private:
  bool next_is(std::string_view text) const { return !rest_.empty() && rest_.front().text == text; }

  const Field* find_field(const FilterToken& token) const {
    const auto field = std::ranges::find(fields_, token.value, &Field::name);
    return token.kind == Kind::name && field != fields_.end() ? &*field : nullptr;
  }

  std::optional<Operand> take_operand(Tokens& tokens) const {
    const bool has_sign =
        tokens.size() > 1 && tokens[0].is_any_of({"-", "+"}) && tokens[1].kind == Kind::number;
    const bool is_negative = has_sign && take(tokens).text == "-";
    if (tokens.empty() || tokens.front().kind == Kind::punctuation) return std::nullopt;

    const FilterToken& token = take(tokens);
    return Operand{.token = &token, .field = find_field(token), .is_negative = is_negative};
  }

  // Only a comparison of text or of floating point. Those of integers are C already.
  std::optional<std::string> take_comparison() {
    Tokens tokens = rest_;
    const std::optional<Operand> left = take_operand(tokens);
    if (!left || tokens.empty() || !is_relation(tokens.front())) return std::nullopt;
    const FilterToken& relation = take(tokens);
    const std::optional<Operand> right = take_operand(tokens);
    if (!right || !ends_operand(tokens)) return std::nullopt;

    const Comparison comparison{*left, &relation, *right};
    const bool is_of_text = comparison.involves(Field::Kind::text);
    if (!is_of_text && !comparison.involves(Field::Kind::real)) return std::nullopt;
    rest_ = tokens;
    return is_of_text ? compare_text(comparison) : compare_real(comparison);
  }

  std::string compare_text(const Comparison& comparison) {
    const bool field_is_left = comparison.left.is(Field::Kind::text);
    const std::string& name = (field_is_left ? comparison.left : comparison.right).field->name;
    const Operand& other = field_is_left ? comparison.right : comparison.left;
    const FilterToken& relation = *comparison.relation;
    const std::string_view negation = relation.text.starts_with('!') ? "!" : "";
    const bool is_quoted = other.token->kind == Kind::quoted;

    if (is_glob_relation(relation)) {
      if (!is_quoted || !field_is_left) {
        throw Error::usage("`{}` needs a quoted glob on its right", relation.text);
      }
      result_.globs.push_back(GlobAutomaton::of(text_in(*other.token)));
      return formatted("({}matches(${}, &glob_{}))", negation, name, result_.globs.size() - 1);
    }
    if (!relation.is_any_of({"==", "!="})) {
      throw Error::usage("text has no order for `{}` to compare", relation.text);
    }
    if (is_quoted) {
      return formatted("({}perflet_equal(${}, {}))", negation, name,
                       quote(text_in(*other.token), '"'));
    }
    if (other.field == nullptr) throw misuse_of_text(name);
    if (!other.is(Field::Kind::text)) throw misuse_of_number(other.field->name);
    return formatted("({}same_text(${}, ${}))", negation, name, other.field->name);
  }

  std::string take_token() {
    const FilterToken& token = take(rest_);
    if (const Field* field = find_field(token)) return use_field(*field);
    if (token.kind == Kind::name) return resolve(token);
    if (token.kind == Kind::number) return integer_constant(token.text);
    if (token.is_character()) return quote(token.value, '\'');
    if (token.kind == Kind::quoted) {
      throw Error::usage("{} is text, and can only be compared with an argument that is text",
                         token.text);
    }

    // The only brackets that close are those of use_field().
    if (token.text == "[") throw Error::usage("only an argument that is text can be indexed");
    return std::string(token.text == "]" ? ")" : token.text);
  }

  std::string use_field(const Field& field) {
    if (field.kind == Field::Kind::real) throw misuse_of_real(field.name);
    if (field.kind == Field::Kind::text) {
      if (!next_is("[")) throw misuse_of_text(field.name);
      take(rest_);
      return formatted("character_at(${}, ", field.name);
    }
    if (treats_as_text(rest_)) throw misuse_of_number(field.name);
    return "$" + field.name;
  }

  std::string resolve(const FilterToken& token) const {
    std::string name(token.text);
    if (is_word_of_c(name) || next_is("(")) return name;
    if (const std::optional<s64> value = find_enumerator_(name)) {
      return *value < 0 ? formatted("({})", *value) : std::to_string(*value);
    }
    if (name.contains("::")) throw Error::usage("the program has no enumerator `{}`", name);
    if (is_upper_case(name) && !name.starts_with('$')) return name;
    throw unknown_field(token.value);
  }

  Error unknown_field(std::string_view name) const {
    std::vector<std::string> names;
    for (const Field& field : fields_) names.push_back(field.name);
    return Error::usage("the probe has no argument `{}`", name)
        .note("{}", suggest(name, names))
        .note("{}", names.empty() ? "list it after the probe's function, as in `read_file size`"
                                  : formatted("it has `{}`", joined(names, "`, `")));
  }

  Tokens rest_;
  std::span<const Field> fields_;
  const FindEnumerator& find_enumerator_;
  FilterTranslation result_;
};

}  // namespace

FilterTranslation translate_filter(Tokens tokens, std::span<const Field> fields,
                                   const FindEnumerator& find_enumerator) {
  return Translator(tokens, fields, find_enumerator).run();
}

}  // namespace perflet::probe
