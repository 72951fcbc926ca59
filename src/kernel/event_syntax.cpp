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
        .note("the terms are period=N, freq=N, name=NAME, inherit and no-inherit");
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

EventRequest take_event(std::string_view& text, const IsFile& is_file) {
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

std::vector<EventRequest> parse_events(std::string_view text, const IsFile& is_file) {
  std::vector<EventRequest> events;
  do {
    text = trim(text);
    events.push_back(take_event(text, is_file));
  } while (take(text, ','));
  return events;
}

}  // namespace perflet::kernel
