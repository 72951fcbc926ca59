#include "stacks/shortfalls.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/format.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "stacks/libraries.h"
#include "stacks/runtime_hint.h"

namespace perflet::stacks {
namespace {

// One in this many. Every recording has a few samples in stubs and in the middle of an exec.
constexpr u64 rarest_noted = 200;

struct Finding {
  std::string text;  // Follows the share of samples.
  std::string remedy;
  u64 count = 0;
};

// Every chain that reaches `main` ends in a stray word just after the C library has called it.
bool is_usual_end(const Place& last) {
  return last.is_return_address && last.origin != nullptr && is_c_library(last.origin->name);
}

Finding unnamed_finding(const Place& place, const JitCode& jit) {
  if (place.origin == nullptr) {
    return {"are at addresses that the recording has no mapping for",
            "if records were lost, record with a larger -m"};
  }
  if (const auto lack =
          place.origin->is_generated() ? jit.lack_of(place.origin->pid) : std::nullopt) {
    return {formatted("lack names in process {}, which {}", place.origin->pid, lack->cause),
            lack->remedy};
  }
  const auto [cause, remedy] = place.module->lack();
  return {formatted("lack names in {}, which {}", one_line(place.origin->name), cause), remedy};
}

Finding end_finding(StackEnd end, const Place& last, std::string_view name) {
  const auto stop = [&](std::string_view why) {
    return formatted("have stacks that stop in {}, {}", one_line(name), why);
  };
  switch (end) {
    case StackEnd::short_copy:
      return {"have stacks that are deeper than the part that was copied",
              "record with a larger size, up to --call-graph dwarf,65528"};
    case StackEnd::longest_copy:
      return {"have stacks that are deeper than the 64 kB that the kernel can copy",
              "build with -fno-omit-frame-pointer, and record with --call-graph fp"};
    case StackEnd::other_stack:
      return {
          "have stacks that go on past an untouched page or on another stack, where the kernel "
          "stops copying",
          "record with --call-graph fp; Go keeps frame pointers, and C needs "
          "-fno-omit-frame-pointer"};
    case StackEnd::given_up:
      return {"have stacks whose depth was given up, since they came too fast",
              "record fewer events, or with a larger -m"};
    case StackEnd::marked:
      return {stop("as far as they could be unwound"),
              "`record` or `inject` gave the cause in its own closing note"};
    case StackEnd::no_rule:
      if (last.origin != nullptr && last.origin->kind == Origin::Kind::file &&
          last.module->code() == nullptr) {
        const auto [cause, remedy] = last.module->lack();
        return {stop("which " + cause), remedy};
      }
      if (last.origin != nullptr && last.origin->is_generated()) {
        return {stop("whose code keeps no frame pointer"),
                "have the runtime keep them, as with `java -XX:+PreserveFramePointer`"};
      }
      return {stop("which has neither unwinding rules nor frame pointers there"),
              "build it with -fasynchronous-unwind-tables, or install its debug package"};
    case StackEnd::wrong_rule:
      return {stop("whose unwinding rules lead to no code"),
              "look for assembly that moves the stack pointer without .cfi directives"};
    case StackEnd::no_frame_pointer:
      return {stop("which keeps no frame pointer there"),
              "record with --call-graph dwarf, or build with -fno-omit-frame-pointer"};
    case StackEnd::kernel_limit:
      return {"have stacks that are deeper than the kernel follows",
              "raise kernel.perf_event_max_stack"};
    case StackEnd::other_processor:
      return {"have copies of stacks that are of neither x86 nor arm64",
              "record with --call-graph fp"};
    case StackEnd::whole:
      break;
  }
  return {};
}

// One for each reason and binary.
std::vector<Finding> findings_of(const StackReader& stacks) {
  std::map<std::pair<StackEnd, std::string_view>, Finding> by_cause;
  stacks.for_each_end([&](const Place& last, StackEnd end, u64 count) {
    if (end == StackEnd::no_frame_pointer && is_usual_end(last)) return;

    const bool blames_binary = end == StackEnd::marked || end == StackEnd::no_rule ||
                               end == StackEnd::wrong_rule || end == StackEnd::no_frame_pointer;
    std::string_view name = blames_binary ? "[unknown]" : "";
    if (blames_binary && last.origin != nullptr) name = last.origin->name;
    const auto [known, is_new] = by_cause.try_emplace({end, name});
    if (is_new) known->second = end_finding(end, last, name);
    known->second.count += count;
  });
  const auto findings = std::views::values(by_cause);
  return {std::from_range, findings};
}

// Those that have one remedy come together, and it follows the last of them.
std::string findings_text(std::span<Finding> findings, u64 sample_count) {
  std::string text;
  while (!findings.empty()) {
    const std::string remedy = findings[0].remedy;
    const auto others = std::ranges::stable_partition(
        findings, [&](const Finding& it) { return it.remedy == remedy; });
    for (const Finding& finding : findings.first(findings.size() - others.size())) {
      const double percent =
          100 * static_cast<double>(finding.count) / static_cast<double>(sample_count);
      text += formatted("\n  {:.1f}% {}", percent, finding.text);
    }
    if (!remedy.empty()) text += "\n    " + remedy;
    findings = others;
  }
  return text;
}

}  // namespace

void Shortfalls::merge(const Shortfalls& other) {
  sample_count_ += other.sample_count_;
  unnamed_.resize(std::max(unnamed_.size(), other.unnamed_.size()));
  for (size_t i = 0; i < other.unnamed_.size(); ++i) {
    if (other.unnamed_[i].count == 0) continue;
    unnamed_[i].example = other.unnamed_[i].example;
    unnamed_[i].count += other.unnamed_[i].count;
  }
}

void Shortfalls::report(std::string_view recording, const Resolver& resolver) const {
  const size_t most_lines = log::enabled(log::Level::verbose) ? SIZE_MAX : 6;
  const auto matters = [&](u64 count) {
    return count != 0 && count >= sample_count_ / rarest_noted;
  };

  std::vector<Finding> findings = findings_of(resolver.stacks);
  std::erase_if(findings, [&](const Finding& finding) { return !matters(finding.count); });
  for (const Unnamed& unnamed : unnamed_) {
    if (matters(unnamed.count)) {
      findings.emplace_back(unnamed_finding(*unnamed.example, resolver.jit)).count = unnamed.count;
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::count);
  const auto shown = std::span(findings).first(std::min(findings.size(), most_lines));
  if (!shown.empty()) {
    log::add_closing_note(formatted("of {} in {},{}{}", count_of(sample_count_, "sample"),
                                    recording, findings_text(shown, sample_count_),
                                    shown.size() < findings.size() ? "\n  -v lists the rest" : ""));
  }
  if (const std::string hint = runtime_hint(resolver); !hint.empty()) log::add_closing_note(hint);
}

}  // namespace perflet::stacks
