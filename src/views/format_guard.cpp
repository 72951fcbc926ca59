#include "views/format_guard.h"

#include <algorithm>
#include <cctype>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "binary/name_syntax.h"

namespace perflet::views {
namespace {

using binary::is_identifier_character;
using perfdata::TracepointField;
using perfdata::TracepointFormat;

// The library recurses for each bracket and each operator.
constexpr int deepest = 500;

constexpr u64 largest_word = std::numeric_limits<u16>::max();

bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_identifier_character);
}

bool is_quoted(std::string_view token) {
  return token.starts_with('"') || token.starts_with('\'');
}

bool is_among(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, token);
}

std::string without_attributes(std::string declaration) {
  const size_t start = declaration.find("__attribute__");
  if (start != std::string::npos) declaration.erase(start, declaration.rfind(')') + 1 - start);
  return declaration;
}

// 0 if it is not closed.
size_t quoted_length(std::string_view text) {
  for (size_t at = 1; at < text.size() && (is_printable(text[at]) || text[at] == '\n'); ++at) {
    if (text[at] == text[0]) return at + 1;
    if (text[at] == '\\' && at + 1 < text.size() && is_printable(text[at + 1])) ++at;
  }
  return 0;
}

size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (is_quoted(text)) return quoted_length(text);
  if (is_identifier_character(text[0])) {
    return std::ranges::find_if_not(text, is_identifier_character) - text.begin();
  }
  return is_among(text.substr(0, 2), {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) ? 2
                                                                                             : 1;
}

// Copies a print format token by token, and throws at the first that its grammar does not allow.
class Copier {
 public:
  Copier(const TracepointFormat& format, u32 long_size)
      : format_(format), long_size_(long_size), rest_(format.print_format) {}

  std::string run() && {
    require(next().starts_with('"'));
    copy_quoted();
    while (accept(",")) copy_expression(0);
    require(rest_.empty());
    return std::move(text_);
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("the library cannot be given this print format");
  }

  std::string_view next() const { return rest_.substr(0, token_length(rest_)); }

  std::string_view skip() {
    const std::string_view token = next();
    require(!token.empty());
    rest_ = trim(rest_.substr(token.size()));
    return token;
  }

  void write(std::string_view token) { text_.append(token).push_back(' '); }

  bool accept(std::string_view token) {
    if (next() != token) return false;
    write(skip());
    return true;
  }

  void expect(std::string_view token) { require(accept(token)); }

  void copy_quoted() {
    const bool is_string = next().starts_with('"');
    do {
      write(skip());
    } while (is_string && next().starts_with('"'));
  }

  const TracepointField& skip_field() {
    const TracepointField* field = format_.field(skip());
    require(field != nullptr && is_word(field->name));
    return *field;
  }

  void copy_expression(int depth) {
    for (copy_operand(depth);; ++depth) {
      if (accept("?")) {
        copy_expression(depth + 1);
        expect(":");
        copy_signed(depth);
      } else if (accept("/") || accept("%")) {
        // The library divides constants as it parses, but not those that have a cast.
        write("(u64)");
        copy_indexed(depth);
      } else if (is_among(next(), {"+", "-", "*", "&", "|", "^", "<<", ">>", "<", "<=", ">",
                                   ">=", "==", "!=", "&&", "||"})) {
        write(skip());
        copy_operand(depth);
      } else {
        return;
      }
    }
  }

  int copy_signs(int depth) {
    for (; is_among(next(), {"-", "+", "!", "~"}); ++depth) write(skip());
    return depth;
  }

  void copy_operand(int depth) { copy_indexed(copy_signs(depth)); }
  void copy_signed(int depth) { copy_primary(copy_signs(depth)); }

  void copy_indexed(int depth) {
    copy_primary(depth);
    if (!accept("[")) return;
    copy_primary(depth + 1);
    expect("]");
  }

  void copy_primary(int depth) {
    require(depth < deepest);
    if (remove_prefix(rest_, "(REC)") || (next() == "REC" && !skip().empty())) return copy_field();
    if (accept("(")) return copy_group(depth + 1);
    if (is_quoted(next())) return copy_quoted();
    if (next() == "sizeof") return write(std::to_string(skip_size()));

    // The library takes these for strings, to make up for a mistake of Linux 2.6.
    const std::string_view word = skip();
    require(is_word(word) && !word.ends_with("_PR_FMT"));
    write(word);
    if (accept("(")) copy_arguments(word, depth + 1);
  }

  void copy_field() {
    rest_ = trim(rest_);
    write("REC");
    expect("->");
    write(skip_field().name);
  }

  // What follows a "(": a cast with its operand, or an expression.
  void copy_group(int depth) {
    const std::string_view inside = trim(rest_.substr(0, rest_.find_first_of("()")));
    std::string_view type = inside;
    remove_suffix(type, "*");
    const auto is_plain = [](std::string_view word) {
      return is_word(word) && word != "REC" && !word.ends_with("_PR_FMT");
    };
    if (!type.empty() && std::ranges::all_of(split(type, " "), is_plain) &&
        trim(rest_.substr(inside.size())).starts_with(')')) {
      write(inside);
      rest_ = trim(rest_.substr(inside.size()));
      expect(")");
      if (is_word(next()) || is_quoted(next()) || next() == "(") copy_primary(depth);
      return;
    }
    copy_expression(depth);
    expect(")");
  }

  // The library knows these same sizes, but reads memory that it has freed on the way.
  u32 skip_size() {
    skip();
    require(skip() == "(");
    const std::string_view type = trim(cut(rest_, ")").first);
    rest_ = trim(cut(rest_, ")").second);

    std::string_view name = type;
    if (remove_prefix(name, "REC->")) {
      const TracepointField* field = format_.field(name);
      require(field != nullptr && !field->is_array);
      return field->size;
    }
    remove_prefix(name, "unsigned ");
    if (name == "int" || name == "unsigned") return sizeof(int);
    require(name == "long" || name == "long long");
    return name == "long" ? long_size_ : sizeof(u64);
  }

  void copy_arguments(std::string_view function, int depth) {
    // These functions of the library's plugins follow a pointer.
    if (function == "__le16_to_cpup") return copy_pointer(")");
    if (function == "scsi_trace_parse_cdb") {
      copy_primary(depth);
      expect(",");
      copy_pointer(",");
    }
    do {
      if (accept("{")) {
        copy_entry(depth);
      } else if (next() != ")") {
        copy_expression(depth);
      }
    } while (accept(","));
    expect(")");
  }

  void copy_pointer(std::string_view ending) {
    if (next() == "(") rest_ = trim(cut(rest_, ")").second);
    expect("__get_dynamic_array");
    expect("(");
    write(skip_field().name);
    expect(")");
    expect(ending);
  }

  void copy_entry(int depth) {
    copy_expression(depth);
    expect(",");
    copy_primary(depth);
    expect("}");
  }

  const TracepointFormat& format_;
  u32 long_size_;
  std::string_view rest_;
  std::string text_;
};

}  // namespace

std::optional<std::string> guarded_fields(const TracepointFormat& format) {
  // The library finds each record's format by these 16 bits.
  const auto& fields = format.fields;
  if (format.id > largest_word || fields.empty() || fields[0].name != "common_type" ||
      fields[0].offset != 0 || fields[0].size != sizeof(u16)) {
    return std::nullopt;
  }

  const auto overlaps_id = [](const TracepointField& field) { return field.offset < sizeof(u16); };
  if (std::any_of(fields.begin() + 1, fields.end(), overlaps_id)) return std::nullopt;

  std::string text = formatted("name: {}\nID: {}\nformat:\n",
                               is_word(format.name) ? format.name : "unnamed", format.id);
  const auto first_own = std::ranges::find_if_not(fields, &TracepointField::is_common);
  for (const auto part : {std::span(fields.begin(), first_own), {first_own, fields.end()}}) {
    for (const TracepointField& field : part) {
      const std::string declaration = without_attributes(field.declaration);
      if (u64{field.offset} + field.size > largest_word ||
          !std::ranges::all_of(declaration, is_printable) ||
          declaration.contains("__attribute__") ||
          declaration.find_first_of("\"'") != std::string::npos) {
        return std::nullopt;
      }
      text += formatted("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration,
                        field.offset, field.size, field.is_signed);
    }
    text += '\n';
  }
  return text;
}

std::optional<std::string> guarded_print_format(const TracepointFormat& format, u32 long_size) try {
  return Copier(format, long_size).run();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace perflet::views
