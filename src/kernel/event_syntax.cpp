#include "kernel/event_syntax.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernel/brackets.h"
#include "kernel/named_events.h"

namespace perflet::kernel {
namespace {

using IsFile = std::function<bool(const std::string&)>;

using Stacks = EventRequest::Stacks;

constexpr int highest_precision = 3;

// All but `p`, which can be repeated.
constexpr auto switches = std::to_array<std::pair<char, bool EventRequest::*>>({
    {'u', &EventRequest::user},
    {'k', &EventRequest::kernel},
    {'h', &EventRequest::hypervisor},
    {'P', &EventRequest::best_precision},
    {'G', &EventRequest::guest},
    {'H', &EventRequest::host},
    {'I', &EventRequest::skips_idle},
    {'D', &EventRequest::pinned},
    {'e', &EventRequest::exclusive},
    {'S', &EventRequest::reads_counters},
});

// perf's own, as opposed to those of a PMU.
constexpr auto lacking_terms = std::to_array<std::string_view>(
    {"time", "branch_type", "overwrite", "no-overwrite", "percore", "aux-output", "aux-action",
     "aux-sample-size", "metric-id", "nr", "cpu", "config3"});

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

// Those that perflet lacks too, so that they are refused by name.
bool looks_like_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of("ukhpPGHIDeSWbR") == std::string_view::npos;
}

void take_name(std::string_view& text, const IsFile& is_file, EventRequest& event) {
  if (const size_t length = scriptlet_length(text, is_file)) {
    event.kind = EventRequest::Kind::scriptlet;
    event.name = text.substr(0, length);
    text.remove_prefix(length);
    return;
  }
  if (const std::string path(cut(text, ",").first);
      text.starts_with('/') || (path.find_first_of("./") != path.npos && is_file(path))) {
    throw Error::usage("`{}` is not a scriptlet, whose name ends in .c or .o", path);
  }

  event.name = trim(take_until(text, ",/:"));
  if (event.name.empty()) throw Error::usage("an event name is missing");
  if (event.name.contains('}')) throw Error::usage("the `}}` in `{}` closes no group", event.name);

  std::string_view rest = text;
  if (!take(rest, ':') || find_named_event(event.name)) return;
  const std::string_view second = trim(take_until(rest, ",/:"));
  if (looks_like_modifiers(second)) return;
  event.kind = EventRequest::Kind::tracepoint;
  event.name.append(":").append(second);
  text = rest;
}

u64 positive_term(std::string_view key, std::string_view value) {
  const auto number = parse_integer<s64>(value);
  if (number.value_or(0) <= 0) throw Error::usage("`{}` needs a positive number", key);
  return *number;
}

Stacks parse_stacks(std::string_view value) {
  if (value == "no") return Stacks::none;
  if (value == "fp") return Stacks::frame_pointers;
  if (value == "dwarf") return Stacks::dwarf;
  if (value == "lbr") return Stacks::lbr;
  throw Error::usage("`call-graph` is fp, dwarf, lbr or no, not `{}`", value);
}

bool may_be_for_a_pmu(std::string_view key, const EventRequest& event) {
  return event.kind == EventRequest::Kind::named && !find_named_event(event.name) &&
         !key.starts_with("map:") && !std::ranges::contains(lacking_terms, key);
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
  } else if (key == "call-graph") {
    event.stacks = parse_stacks(value);
  } else if (key == "stack-size") {
    event.stack_size = positive_term(key, value);
  } else if (key == "max-stack") {
    event.max_stack = positive_term(key, value);
  } else if (key.starts_with("map:") && event.kind == EventRequest::Kind::scriptlet) {
    event.map_terms.push_back(MapTerm::parse(cut(key, ":").second, value));
  } else if (may_be_for_a_pmu(key, event)) {
    event.pmu_terms.push_back({std::string(key), std::string(value)});
  } else {
    throw Error::usage("the term `{}` is not supported", key)
        .note(
            "the terms are period=N, freq=N, name=NAME, inherit, no-inherit, call-graph=METHOD,\n"
            "stack-size=N and max-stack=N; after a PMU's name, its own;\n"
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
    if (key.empty()) throw Error::usage("a term of `{}` has no name", event.name);

    const bool has_value = take(text, '=');
    const std::string_view value = has_value ? take_value(text) : "";
    if (has_value && value.empty()) throw Error::usage("`{}` needs a value", key);
    apply_term(key, value, event);
    take(text, ',');
  }
  if (event.period && event.frequency) throw Error::usage("`period` and `freq` exclude each other");
}

// A group's modifiers add to those of its events.
void apply_modifiers(std::string_view modifiers, EventRequest& event) {
  for (const char modifier : modifiers) {
    const auto* found =
        std::ranges::find(switches, modifier, [](auto entry) { return entry.first; });
    if (found != switches.end()) {
      event.*found->second = true;
    } else if (modifier == 'p') {
      ++event.precision;
    } else {
      throw Error::usage("the modifier `{}` of `{}` is not supported", modifier, event.name)
          .note("the modifiers are u, k, h, p, P, G, H, I, D, e and S");
    }
  }
  if (event.precision > highest_precision) throw Error::usage("`ppp` is the highest precision");
}

bool starts_with_line(std::string_view text) {
  return text.size() > 1 && text[0] == ':' &&
         parse_integer<u32>(text.substr(1, text.find_first_of(" ,") - 1)).has_value();
}

EventRequest take_event(std::string_view& text, const IsFile& is_file) {
  if (text.starts_with("mem:0x")) throw Error::usage("breakpoints, `mem:`, are not supported");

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
    return {.kind = EventRequest::Kind::probe, .name = std::string(trim(whole))};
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

bool starts_with_group(std::string_view text) {
  const std::string_view name = text.substr(0, text.find('{'));
  return name.size() < text.size() && std::ranges::all_of(
                                          name,
                                          [](unsigned char letter) {
                                            return std::isalnum(letter) != 0 || letter == '_' ||
                                                   letter == '-';
                                          });
}

// What comes before the brace that closes a group, which is taken too.
std::string_view take_members(std::string_view& text) {
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (text[at] == '{') throw Error::usage("a group cannot hold another");
    if (text[at] == '}') return std::exchange(text, text.substr(at + 1)).substr(0, at);
  }
  throw Error::usage("a group lacks its closing `}}`");
}

void check_member(const EventRequest& member, const EventRequest& leader) {
  if (member.runs_bpf()) {
    throw Error::usage("`{}` cannot be in a group, since it is a scriptlet or a probe",
                       member.name);
  }
  if (member.reads_counters && !leader.reads_counters) {
    throw Error::usage("`S` belongs on the group or on its first event, not on `{}`", member.name);
  }
  if (member.is_member && leader.reads_counters && (member.period || member.frequency)) {
    throw Error::usage("`{}` has no rate of its own: with `S` only the leader samples",
                       member.name);
  }
}

std::vector<EventRequest> take_group(std::string_view& text, const IsFile& is_file) {
  const std::string_view name = take_until(text, "{");
  take(text, '{');
  std::vector<EventRequest> members = parse_events(take_members(text), is_file);
  take(text, ':');
  const std::string_view modifiers = trim(take_until(text, ","));

  members.front().group_name = name;
  for (EventRequest& member : members) {
    member.is_member = !member.group_name;
    apply_modifiers(modifiers, member);
    check_member(member, members.front());
    member.reads_counters = members.front().reads_counters;
  }
  return members;
}

}  // namespace

bool EventRequest::has_modifiers() const {
  return precision > 0 ||
         std::ranges::any_of(switches, [this](const auto& entry) { return this->*entry.second; });
}

bool is_libbpf_probe(std::string_view text) {
  return std::ranges::contains(libbpf_probe_kinds, cut(text, "/").first);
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

std::vector<EventRequest> parse_events(std::string_view text, const IsFile& is_file) {
  std::vector<EventRequest> events;
  do {
    text = trim(text);
    if (starts_with_group(text) && scriptlet_length(text, is_file) != text.size()) {
      std::ranges::move(take_group(text, is_file), std::back_inserter(events));
    } else {
      events.push_back(take_event(text, is_file));
    }
  } while (take(text, ','));
  return events;
}

}  // namespace perflet::kernel
