#include "kernel/event_syntax.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernel/named_events.h"

namespace perflet::kernel {
namespace {

using Kind = EventRequest::Kind;
using IsFile = std::function<bool(const std::string&)>;

constexpr int highest_precision = 3;

bool is_scriptlet_name(std::string_view path) {
  return path.ends_with(".c") || path.ends_with(".o") || path.ends_with(".obj");
}

// The length of the scriptlet's path that `text` starts with, or 0.
size_t scriptlet_length(std::string_view text, const IsFile& is_file) {
  size_t absent = 0;
  for (size_t end = 0; end < text.size();) {
    end = std::min(text.find_first_of(",/:", end + 1), text.size());
    const std::string_view path = text.substr(0, end);
    if (!is_scriptlet_name(path)) continue;
    if (is_file(std::string(path))) return end;
    if (absent == 0 && path.find_first_of(",=") == std::string_view::npos) absent = end;
  }
  // A path that does not exist is best reported as that, by whoever opens it.
  return absent;
}

// Removes from `text`, and returns, what comes before the first of `stops`.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool looks_like_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of("ukhpP") == std::string_view::npos;
}

void take_name(std::string_view& text, const IsFile& is_file, EventRequest& event) {
  if (const size_t length = scriptlet_length(text, is_file)) {
    event.kind = Kind::scriptlet;
    event.name = text.substr(0, length);
    text.remove_prefix(length);
    return;
  }
  if (const std::string path(cut(text, ",").first);
      text.starts_with('/') || (path.find_first_of("./") != path.npos && is_file(path))) {
    throw Error::usage("`{}` is not a scriptlet, whose name ends in .c or .o", path);
  }
  if (text.starts_with('{')) throw Error::usage("event groups `{{...}}` are not supported");

  event.name = trim(take_until(text, ",/:"));
  if (event.name.empty()) throw Error::usage("an event name is missing");

  std::string_view rest = text;
  if (!take(rest, ':') || find_named_event(event.name)) return;
  const std::string_view second = trim(take_until(rest, ",/:"));
  if (looks_like_modifiers(second)) return;
  event.kind = Kind::tracepoint;
  event.name.append(":").append(second);
  text = rest;
}

u64 positive_term(std::string_view key, std::string_view value) {
  const auto number = parse_integer<s64>(value);
  if (number.value_or(0) <= 0) throw Error::usage("`{}` needs a positive number", key);
  return *number;
}

void apply_term(std::string_view key, std::string_view value, EventRequest& event) {
  if (key == "period") {
    event.period = positive_term(key, value);
  } else if (key == "freq") {
    event.frequency = positive_term(key, value);
  } else if (key == "name") {
    if (value.empty()) throw Error::usage("`name` needs a value");
    event.label = value;
  } else if (key == "inherit" || key == "no-inherit") {
    event.inherit = (key == "inherit") == (value != "0");
  } else if (key.starts_with("map:") && event.kind == Kind::scriptlet) {
    event.map_terms.push_back(MapTerm::parse(cut(key, ":").second, value));
  } else {
    throw Error::usage("the term `{}` is not supported", key)
        .note(
            "the terms are period=N, freq=N, name=NAME, inherit and no-inherit,\n"
            "and for a scriptlet, map:NAME.value=N and map:NAME.event=EVENT");
  }
}

std::string_view take_value(std::string_view& text) {
  if (!take(text, '\'')) return trim(take_until(text, ",/"));

  const std::string_view quoted = take_until(text, "'");
  if (!take(text, '\'')) throw Error::usage("a quote is not closed");
  return quoted;
}

void take_terms(std::string_view& text, EventRequest& event) {
  while (!take(text, '/')) {
    if (text.empty()) throw Error::usage("the terms of `{}` lack their closing `/`", event.name);
    const std::string_view key = trim(take_until(text, text.starts_with("map:") ? "=/" : "=,/"));
    apply_term(key, take(text, '=') ? take_value(text) : "", event);
    take(text, ',');
  }
  if (event.period && event.frequency) throw Error::usage("`period` and `freq` exclude each other");
}

void apply_modifiers(std::string_view modifiers, EventRequest& event) {
  for (const char modifier : modifiers) {
    if (!looks_like_modifiers({&modifier, 1})) {
      throw Error::usage("the modifier `{}` of `{}` is not supported", modifier, event.name)
          .note("the modifiers are u, k, h, p and P");
    }
  }
  event.user = modifiers.contains('u');
  event.kernel = modifiers.contains('k');
  event.hypervisor = modifiers.contains('h');
  event.best_precision = modifiers.contains('P');
  event.precision = static_cast<int>(std::ranges::count(modifiers, 'p'));
  if (event.precision > highest_precision) throw Error::usage("`ppp` is the highest precision");
}

bool starts_with_line(std::string_view text) {
  return text.size() > 1 && text[0] == ':' &&
         parse_integer<u32>(text.substr(1, text.find_first_of(" ,") - 1)).has_value();
}

// The brackets in the names of C++'s operators, and the arrow, open and close nothing.
size_t length_outside_brackets(std::string_view text, std::string_view separators) {
  int depth = 0;
  size_t at = 0;
  for (; at < text.size() && (depth > 0 || !separators.contains(text[at])); ++at) {
    if (text[at] == '\\' || text.substr(at).starts_with("->")) {
      ++at;
    } else if (text.substr(at).starts_with("operator")) {
      at = std::min(text.find_first_not_of("<>=-,", at + std::strlen("operator")), text.size()) - 1;
    } else if (std::string_view("(<[").contains(text[at])) {
      ++depth;
    } else if (std::string_view(")>]").contains(text[at])) {
      --depth;
    }
  }
  return std::min(at, text.size());
}

EventRequest take_event(std::string_view& text, const IsFile& is_file) {
  // Commas in the paths of its terms do not end a probe.
  const size_t scriptlet = scriptlet_length(text, is_file);
  const bool is_existing = scriptlet > 0 && is_file(std::string(text.substr(0, scriptlet))) &&
                           !starts_with_line(text.substr(scriptlet));
  if (!is_existing && is_probe(text.substr(0, length_outside_brackets(text, ",")))) {
    size_t length = 0;
    while (text.substr(length).starts_with("exec=") && text.find(';', length) != text.npos) {
      length = text.find(';', length) + 1;
    }
    length += length_outside_brackets(text.substr(length), ",");
    const std::string_view whole = text.substr(0, length);
    text.remove_prefix(length);
    return {.kind = Kind::probe, .name = std::string(trim(whole))};
  }

  EventRequest event;
  take_name(text, is_file, event);

  const std::string_view after_name = text;
  if (take(text, '/')) take_terms(text, event);
  take(text, ':');
  apply_modifiers(trim(take_until(text, ",")), event);
  event.suffix = trim(after_name.substr(0, after_name.size() - text.size()));
  return event;
}

}  // namespace

bool is_libbpf_probe(std::string_view text) {
  return std::ranges::count(libbpf_probe_kinds, cut(text, "/").first) > 0;
}

bool is_probe(std::string_view text) {
  text = trim(text);
  const std::string_view head = text.substr(0, text.find('/'));
  if (is_libbpf_probe(text) || head.find_first_of(";=") != head.npos) return true;
  if (text.contains(':') && starts_with_line(text.substr(text.find(':')))) return true;

  // Only a path has other marks than a tracepoint's, and that is a scriptlet's.
  if (scriptlet_length(text, [](const std::string&) { return false; }) > 0 && !head.contains('@')) {
    return false;
  }
  const auto words = split(head, " \t");
  const bool has_arguments =
      words.size() > 1 && !words[0].ends_with(':') && !words[1].starts_with(':');
  return has_arguments || head.find_first_of("%@+") != head.npos || head.starts_with("0x");
}

std::vector<std::string_view> split_outside_brackets(std::string_view text,
                                                     std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t length = length_outside_brackets(text, separators);
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::vector<EventRequest> parse_events(std::string_view text, const IsFile& is_file) {
  std::vector<EventRequest> events;
  do {
    text = trim(text);
    events.push_back(take_event(text, is_file));
  } while (take(text, ','));
  return events;
}

}  // namespace perflet::kernel
