#include "stacks/shortfalls.h"

#include <fmt/format.h>

#include <algorithm>

namespace perflet::stacks {
namespace {

// Every recording has a few samples in stubs and in the middle of an exec.
constexpr double least_share = 0.005;

struct Finding {
  u64 count;
  std::string text;
};

// Every chain that reaches `main` ends in a stray word just after the C library has called it.
bool is_usual_end(const Place& last) {
  return last.is_return_address && last.origin != nullptr &&
         (last.origin->name.contains("/libc.so") || last.origin->name.contains("/libc-") ||
          last.origin->name.contains("/ld-"));
}

std::string unnamed_text(const Place& place) {
  if (place.origin == nullptr) {
    return "are at addresses that the recording has no mapping for\n"
           "    if records were lost, record with a larger -m";
  }
  const Lack lack = place.module->lack();
  return fmt::format("lack names in {}, which {}{}{}", place.origin->name, lack.cause,
                     lack.remedy.empty() ? "" : "\n    ", lack.remedy);
}

std::string no_rule_text(const Place& last, std::string_view name) {
  if (last.origin != nullptr && last.origin->kind == Origin::Kind::file &&
      last.module->code() == nullptr) {
    const Lack lack = last.module->lack();
    return fmt::format("have stacks that stop in {}, which {}\n    {}", name, lack.cause,
                       lack.remedy);
  }
  return fmt::format(
      "have stacks that stop in {}, which has neither unwinding rules nor frame pointers there\n"
      "    build it with -fasynchronous-unwind-tables, or install its debug package",
      name);
}

std::string end_text(StackEnd end, const Place& last, std::string_view name) {
  switch (end) {
    case StackEnd::short_copy:
      return "have stacks that are deeper than the part that was copied\n"
             "    record with a larger size, up to --call-graph dwarf,65528";
    case StackEnd::no_rule:
      return no_rule_text(last, name);
    case StackEnd::wrong_rule:
      return fmt::format("have stacks that stop in {}, whose unwinding rules lead to no code",
                         name);
    case StackEnd::no_frame_pointer:
      return fmt::format(
          "have stacks that break in {}, which keeps no frame pointer there\n"
          "    record with --call-graph dwarf, or build with -fno-omit-frame-pointer",
          name);
    case StackEnd::kernel_limit:
      return "have stacks that are deeper than the kernel follows\n"
             "    raise kernel.perf_event_max_stack";
    case StackEnd::other_processor:
      return "have copies of stacks that cannot be unwound, as they are of neither x86 nor arm64";
    case StackEnd::whole:
      break;
  }
  return "";
}

// One remedy may serve several findings in a row, and is given after the last.
void drop_repeated_remedies(std::span<Finding> findings) {
  for (size_t i = 0; i + 1 < findings.size(); ++i) {
    std::string& text = findings[i].text;
    const size_t remedy = text.rfind('\n');
    if (remedy != text.npos && findings[i + 1].text.ends_with(text.substr(remedy))) {
      text.resize(remedy);
    }
  }
}

}  // namespace

void Shortfalls::add_end(const Place& last, StackEnd end, u64 count) {
  if (end == StackEnd::no_frame_pointer && is_usual_end(last)) return;

  const bool blames_binary =
      end == StackEnd::no_rule || end == StackEnd::wrong_rule || end == StackEnd::no_frame_pointer;
  std::string name = !blames_binary ? "" : last.origin != nullptr ? last.origin->name : "[unknown]";
  ends_.try_emplace({end, std::move(name)}, &last, 0).first->second.second += count;
}

void Shortfalls::merge(const Shortfalls& other) {
  sample_count_ += other.sample_count_;
  unnamed_.resize(std::max(unnamed_.size(), other.unnamed_.size()));
  for (size_t i = 0; i < other.unnamed_.size(); ++i) {
    if (other.unnamed_[i].count == 0) continue;
    unnamed_[i].example = other.unnamed_[i].example;
    unnamed_[i].count += other.unnamed_[i].count;
  }
}

std::string Shortfalls::note(size_t most_lines) const {
  const auto share_of = [&](u64 count) {
    return static_cast<double>(count) / static_cast<double>(sample_count_);
  };
  const auto matters = [&](u64 count) { return count != 0 && share_of(count) >= least_share; };

  std::vector<Finding> findings;
  for (const Unnamed& unnamed : unnamed_) {
    if (matters(unnamed.count)) findings.push_back({unnamed.count, unnamed_text(*unnamed.example)});
  }
  for (const auto& [key, value] : ends_) {
    const auto& [last, count] = value;
    if (matters(count)) findings.push_back({count, end_text(key.first, *last, key.second)});
  }
  if (findings.empty()) return "";

  std::ranges::stable_sort(findings, std::greater(), &Finding::count);
  const auto shown = std::span(findings).first(std::min(findings.size(), most_lines));
  drop_repeated_remedies(shown);

  std::string text = fmt::format("note: of {} samples,", sample_count_);
  for (const auto& [count, finding] : shown) {
    text += fmt::format("\n  {:.1f}% {}", 100 * share_of(count), finding);
  }
  if (shown.size() < findings.size()) text += "\n  -v lists the rest";
  return text;
}

}  // namespace perflet::stacks
