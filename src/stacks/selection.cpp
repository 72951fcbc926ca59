#include "stacks/selection.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/features.h"

namespace perflet::stacks {
namespace {

using perfdata::Event;
using perfdata::Header;

// The kernel keeps no more of a name.
constexpr size_t longest_comm = 15;

std::optional<u64> parse_seconds(std::string_view text, u64 if_empty) {
  constexpr size_t decimals = 9;
  if (text.empty()) return if_empty;

  const auto [whole, fraction] = cut(text, ".");
  if (fraction.size() > decimals) return std::nullopt;
  return parse_integer<u64>(formatted("{}{:0<{}}", whole, fraction, decimals));
}

std::optional<double> parse_part(std::string_view text) {
  const std::optional<double> percent = parse_percent(text);
  return percent && text.ends_with('%') ? std::optional(*percent / 100) : std::nullopt;
}

Selection::Share parse_share(std::string_view text) {
  const bool is_range = text.contains('-');
  const auto [first, second] = cut(text, is_range ? "-" : "/");
  std::optional<double> start = parse_part(first);
  std::optional<double> end = parse_part(second);
  if (const auto slice = second.empty() ? 1 : parse_integer<u32>(second); !is_range && start) {
    end = slice ? std::optional(*start * *slice) : std::nullopt;
    start = end.value_or(0) - *start;
  }

  // Ten tenths add up to a little more than one.
  if (!start || !end || *start < 0 || *start > *end || *end > 1 + 1e-9) {
    throw Error::usage("`{}` is not a share of the recording", text)
        .note("write 0%-10% for the first tenth, or 10%/2 for the second");
  }
  return {*start, *end};
}

// Neighbours do not overlap.
TimeRange range_of(Selection::Share share, const Header& header) {
  const auto times = header.get<perfdata::SampleTime>();
  if (!times || times->last == 0) {
    throw Error("cannot select by percentages: the recording does not say when it ends")
        .note("give the times in seconds");
  }
  const auto at = [&](double part) {
    const auto length = static_cast<double>(times->last - times->first);
    return times->first + static_cast<u64>(std::round(part * length));
  };
  return {at(share.start), at(share.end) >= times->last ? times->last : at(share.end) - 1};
}

// "cycles" also stands for "cycles:u" and "cycles/period=9/", and "sched_switch" for
// "sched:sched_switch".
bool matches(const std::string& pattern, const std::string& name) {
  const bool is_start = name.starts_with(pattern) && name.size() > pattern.size() &&
                        (name[pattern.size()] == ':' || name[pattern.size()] == '/');

  // Modifiers follow a colon too, and are shorter.
  const bool is_second_half = cut(name, ":").second == pattern && pattern.size() > 3;
  return name == pattern || is_start || is_second_half || glob_matches(pattern, name);
}

// A name can itself hold commas.
std::vector<std::string> patterns_in(std::span<const std::string> lists, const Header& header) {
  std::vector<std::string> names;
  names.reserve(header.events.size());
  for (const Event& event : header.events) names.push_back(event.name);

  std::vector<std::string> patterns;
  for (const std::string& list : lists) {
    const bool is_one_name = std::ranges::contains(names, list);
    for (const std::string_view item : split(list, is_one_name ? "" : ",")) {
      const std::string& pattern = patterns.emplace_back(trim(item));
      if (std::ranges::none_of(names, [&](const auto& name) { return matches(pattern, name); })) {
        throw Error("the recording has no event `{}`", pattern)
            .note("it has {}", joined(names, ", "));
      }
    }
  }
  return patterns;
}

template <class Item>
bool allows(const std::vector<Item>& list, Item item) {
  return list.empty() || std::ranges::contains(list, item);
}

}  // namespace

TimeRange TimeRange::parse(std::string_view text) {
  const auto [first, last] = cut(text, ",");
  const auto start = parse_seconds(trim(first), TimeRange().start);
  const auto end = parse_seconds(trim(last), TimeRange().end);
  if (!start || !end || trim(text).empty() || text.contains('x')) {
    throw Error::usage("`{}` is not a range of times", text)
        .note("write START,END in seconds as `perflet script` shows them, such as 120.5,121");
  }
  if (*start > *end) throw Error::usage("`{}` ends before it starts", text);
  return {*start, *end};
}

void Selection::set_times(std::string_view text) {
  times.clear();
  shares.clear();
  if (text.contains('%')) {
    std::ranges::transform(split(text, ", "), std::back_inserter(shares), parse_share);
  } else if (std::ranges::count(text, ',') <= 1) {
    times.push_back(TimeRange::parse(text));
  } else {
    std::ranges::transform(split(text, " "), std::back_inserter(times), TimeRange::parse);
  }
}

Selection Selection::fitted_to(const Header& header) const {
  Selection fitted = *this;
  fitted.events = patterns_in(events, header);
  for (const Share share : std::exchange(fitted.shares, {})) {
    fitted.times.push_back(range_of(share, header));
  }

  const auto require = [&](bool is_needed, u64 field, std::string_view what) {
    for (const Event& event : header.events) {
      if (is_needed && fitted.keeps_event(event.name) && !event.attribute.samples(field)) {
        throw Error("cannot select by {}: the samples of {} do not say", what, event.name);
      }
    }
  };
  require(!fitted.times.empty(), PERF_SAMPLE_TIME, "time");
  require(!cpus.empty(), PERF_SAMPLE_CPU, "CPU");
  require(!pids.empty() || !tids.empty() || !comms.empty(), PERF_SAMPLE_TID, "task");
  return fitted;
}

bool Selection::keeps_event(const std::string& name) const {
  return events.empty() ||
         std::ranges::any_of(events, [&](const auto& pattern) { return matches(pattern, name); });
}

bool Selection::keeps_time(u64 time) const {
  return times.empty() ||
         std::ranges::any_of(times, [&](TimeRange range) { return range.contains(time); });
}

bool Selection::keeps(u64 time, s32 cpu, s32 pid, s32 tid, std::string_view comm) const {
  const auto is_its_name = [&](std::string_view name) {
    return comm == name || comm == name.substr(0, longest_comm);
  };
  return keeps_time(time) && allows(cpus, cpu) && allows(pids, pid) && allows(tids, tid) &&
         (comms.empty() || std::ranges::any_of(comms, is_its_name));
}

}  // namespace perflet::stacks
