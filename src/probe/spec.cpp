#include "probe/spec.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "binary/function_name.h"
#include "kernel/brackets.h"
#include "kernel/event_syntax.h"
#include "probe/filter_number.h"

namespace perflet::probe {
namespace {

constexpr size_t longest_name = 63;

// These bound the recursion over an expression, and the search for unused names.
constexpr size_t longest_argument = 512;
constexpr size_t most_arguments = 256;

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_';
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !starts_with_digit(text) && std::ranges::all_of(text, is_word_letter);
}

std::string as_identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(name, std::not_fn(is_word_letter), '_');
  return is_identifier(name) ? name : "_" + name;
}

// Removes, and returns, what follows the last `mark` that is neither escaped nor doubled.
std::optional<std::string_view> take_after(std::string_view& text, char mark, const auto& fits) {
  const size_t at = text.rfind(mark);
  if (at == text.npos || at == 0 || text[at - 1] == '\\' || text[at - 1] == mark) return {};
  const std::string_view tail = text.substr(at + 1);
  if (!fits(tail)) return std::nullopt;
  text = text.substr(0, at);
  return tail;
}

template <class Integer>
Integer number_in(std::string_view text) {
  const auto number = parse_integer<Integer>(text);
  if (!number) throw Error::usage("`{}` is not a number", text);
  return *number;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && text.substr(at + 1, 1).find_first_of("=@+:% ") == 0) ++at;
    plain += text[at];
  }
  return plain;
}

bool yes_or_no(std::string_view key, std::string_view value) {
  std::string word(value);
  std::ranges::transform(word, word.begin(), [](u8 letter) { return std::tolower(letter); });
  if (word.starts_with('y') || word == "1" || word == "on" || word == "true") return true;
  if (word.starts_with('n') || word == "0" || word == "off" || word == "false") return false;
  throw Error::usage("`{}` takes yes or no, not `{}`", key, value);
}

// Modules go by their names, in which the kernel has underscores for dashes.
std::string module_name(std::string_view text) {
  const std::string file = std::filesystem::path(text).filename();
  std::string name(cut(file, ".ko").first);
  std::ranges::replace(name, '-', '_');
  return name;
}

void apply_term(std::string_view term, Spec& spec) {
  const std::string_view key = trim(cut(term, "=").first);
  const std::string_view value = trim(cut(term, "=").second);
  if (value.empty()) {
    throw Error::usage("the term `{}` has no value", key)
        .note("a term is written as in exec=./program;");
  }

  if (key == "exec" || key == "module") {
    spec.executable = key == "exec" ? value : "";
    spec.module = key == "module" ? module_name(value) : "";
  } else if (key == "inlines") {
    spec.with_inlined = yes_or_no(key, value);
  } else if (key == "force") {
    spec.may_rename = yes_or_no(key, value);
  } else if (key == "shared") {
    spec.may_share = yes_or_no(key, value);
  } else if (key == "scope") {
    spec.for_every_task = is_for_every_task(value);
  } else {
    throw Error::usage("unknown term `{}`", key)
        .note("the terms are exec, module, inlines, shared, force and scope");
  }
}

void take_name(std::string_view& point, Spec& spec) {
  const auto [left, right] = cut(point, "=");
  if (!point.contains('=') || left.contains("operator") || left.ends_with('\\')) return;

  std::string_view name = left;
  remove_prefix(name, "perf_bpf_probe:");
  if (name.contains(':')) throw Error::usage("a probe's group is always perf_bpf_probe");
  if (!is_identifier(name)) throw Error::usage("the name `{}` is not a C identifier", name);
  spec.name = name;
  point = right;
}

bool take_marker(std::string_view point, Spec& spec) {
  const bool is_marked = remove_prefix(point, "%") || remove_prefix(point, "usdt:");
  const auto [provider, name] = cut(point, ":");
  if (!is_marked &&
      (name.empty() || starts_with_digit(name) || name.contains(':') || provider.ends_with('\\'))) {
    return false;
  }
  remove_prefix(point, "sdt_");
  spec.marker = point.contains(':') ? std::string(point) : formatted("*:{}", point);
  return true;
}

// Go's functions have dots too.
bool is_source_file(std::string_view text) {
  constexpr std::string_view suffixes =
      ".c .h .cc .hh .cpp .hpp .cxx .hxx .c++ .C .inl .ipp .tcc .inc .rs .go .S .s .zig";
  return std::ranges::any_of(split(suffixes, " "),
                             [&](auto suffix) { return text.ends_with(suffix); });
}

void take_offset_and_line(std::string_view& point, Spec& spec) {
  const auto is_numeral = [](std::string_view text) {
    return starts_with_digit(text) && std::ranges::all_of(text, is_word_letter);
  };
  if (const auto text = take_after(point, '+', is_numeral)) spec.offset = number_in<u64>(*text);
  if (const auto text = take_after(point, ':', is_numeral)) spec.line = number_in<u32>(*text);
}

void parse_point(std::string_view point, Spec& spec) {
  if (remove_suffix(point, "%return")) spec.moment = Moment::on_return;
  if (remove_suffix(point, "%call")) spec.moment = Moment::whole_call;
  if (const auto other = take_after(point, '%', is_identifier)) {
    throw Error::usage("there is no `%{}`", *other).note("there are %return and %call");
  }

  if (point.starts_with("0x")) {
    spec.address = number_in<u64>(point);
  } else if (!take_marker(point, spec)) {
    // perf takes the file on either side of an offset or a line.
    take_offset_and_line(point, spec);
    spec.file =
        unescaped(take_after(point, '@', std::not_fn(&std::string_view::empty)).value_or(""));
    take_offset_and_line(point, spec);

    if (point.empty()) throw Error::usage("the probe names no function");
    const bool is_file = spec.line && spec.file.empty() && is_source_file(point);
    (is_file ? spec.file : spec.function) = unescaped(point);
  }

  const bool is_inside = spec.offset || spec.line || !spec.marker.empty();
  if ((spec.offset && spec.line) || (is_inside && spec.moment != Moment::arrival)) {
    throw Error::usage("an offset, a line, a marker, %return and %call exclude one another");
  }
}

// The point that a section in libbpf's style stands for, or `text` if it is not one.
std::string translate_libbpf(std::string_view text, Spec& spec) {
  auto [kind, rest] = cut(text, "/");
  remove_suffix(kind, ".s");
  if (!kernel::is_libbpf_probe(text)) return std::string(text);

  std::string point(rest);
  if (kind.starts_with('u')) {
    spec.executable = cut(rest, ":").first;
    point = cut(rest, ":").second;
  }
  if (point.empty() || !text.contains('/')) {
    throw Error::usage("the section does not say what to probe")
        .note("write it as in kprobe/FUNCTION, uprobe/FILE:FUNCTION or usdt/FILE:PROVIDER:NAME");
  }
  spec.with_inlined = false;
  if (kind == "usdt") return "%" + point;
  if (kind.ends_with("syscall")) point.insert(0, "__x64_sys_");
  if (kind.contains("ret")) spec.moment = Moment::on_return;
  return point;
}

std::string default_name(const Spec& spec) {
  if (spec.address) return formatted("abs_{:x}", *spec.address);
  if (!spec.marker.empty()) {
    return binary::FunctionPattern(cut(spec.marker, ":").second).identifier();
  }
  if (spec.function.empty()) {
    return as_identifier(
        formatted("{}_L{}", std::filesystem::path(spec.file).stem().string(), *spec.line));
  }
  const std::string name =
      binary::FunctionPattern(spec.function).identifier().substr(0, longest_name - 16);
  return spec.line ? formatted("{}_L{}", name, *spec.line) : name;
}

void add_arguments(std::span<const std::string_view> words, Spec& spec) {
  if (words.size() > most_arguments) {
    throw Error::usage("the probe lists more than {} arguments", most_arguments);
  }
  std::vector<std::string> names;
  for (const std::string_view word : words) {
    Argument& argument = spec.arguments.emplace_back(Argument::parse(word));
    argument.position = names.size();
    argument.name = names.emplace_back(unused_name(argument.name, names));
  }
}

bool may_use_anything(const Spec& spec) {
  return !spec.is_one_liner && std::ranges::none_of(spec.arguments, [](const Argument& argument) {
    return argument.is_result() || argument.is_duration();
  });
}

}  // namespace

Argument Argument::parse(std::string_view text) {
  if (text.size() > longest_argument) {
    throw Error::usage("an argument is longer than {} characters", longest_argument);
  }
  Argument argument;
  if (text.contains('=')) {
    argument.name = cut(text, "=").first;
    text = cut(text, "=").second;
    if (!is_identifier(argument.name)) {
      throw Error::usage("the label `{}` is not a C identifier", argument.name);
    }
  }
  remove_suffix(text, "@user");
  argument.cast = take_after(text, ':', is_identifier).value_or("");
  remove_suffix(text, "@user");
  argument.expression = text;

  if (argument.name.empty()) {
    for (const std::string_view word : split(text, "()[]*&$%@.:+-> ")) {
      if (is_identifier(word)) argument.name = word;
    }
  }
  if (argument.name.empty() || text.empty()) {
    throw Error::usage("the argument `{}` names nothing", text);
  }
  return argument;
}

Spec Spec::parse(std::string_view text) {
  Spec spec;
  for (; text.contains(';'); text = cut(text, ";").second) apply_term(cut(text, ";").first, spec);

  const std::string main = translate_libbpf(trim(text), spec);
  const std::vector<std::string_view> words = kernel::split_outside_brackets(main, " \t\r\n");
  if (words.empty()) throw Error::usage("the probe names no function");

  // Spaces around the "=" of a name, and in "f(int) const" and "operator new", end no point.
  std::string point(words[0]);
  size_t next = 1;
  const auto continues = [&](std::string_view word) {
    return (point.ends_with('=') && !point.contains("operator")) || word.starts_with('=') ||
           point.ends_with("operator") || (point.ends_with(')') && cut(word, "%").first == "const");
  };
  for (; next < words.size() && continues(words[next]); ++next) {
    point.append(point.ends_with('=') || words[next].starts_with('=') ? "" : " ")
        .append(words[next]);
  }

  std::string_view rest = point;
  take_name(rest, spec);
  parse_point(rest, spec);
  add_arguments(std::span(words).subspan(next), spec);

  if (spec.name.empty()) {
    spec.name = default_name(spec);
    spec.may_rename = true;
  }
  if (spec.event_name().size() > longest_name) {
    throw Error::usage("the name `{}` is longer than {} characters", spec.event_name(),
                       longest_name);
  }
  if (spec.executable.empty() && !spec.marker.empty()) {
    throw Error::usage("the marker `{}` needs exec=FILE;", spec.marker);
  }
  if (!spec.executable.empty() && spec.for_every_task) {
    throw Error::usage("scope=all would trap every process that runs {}", spec.executable)
        .note("record with -a if that is meant");
  }
  return spec;
}

std::string Spec::event_name() const {
  return moment == Moment::on_return ? name + "__return" : name;
}

bool Spec::needs_result() const {
  return may_use_anything(*this) || std::ranges::any_of(arguments, &Argument::is_result) ||
         std::ranges::contains(names_in_filter, "retval");
}

bool Spec::needs_duration() const {
  return may_use_anything(*this) || std::ranges::any_of(arguments, &Argument::is_duration) ||
         std::ranges::contains(names_in_filter, "duration");
}

bool is_for_every_task(std::string_view scope) {
  if (scope != "all" && scope != "recorded") {
    throw Error("unknown scope `{}`", scope).note("the scopes are `recorded` and `all`");
  }
  return scope == "all";
}

std::string unused_name(const std::string& name, const std::vector<std::string>& taken, int first) {
  std::string candidate = name;
  while (std::ranges::contains(taken, candidate)) candidate = formatted("{}_{}", name, first++);
  return candidate;
}

}  // namespace perflet::probe
