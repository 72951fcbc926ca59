#include "stacks/function_choice.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "binary/function_name.h"

namespace perflet::stacks {
namespace {

bool has_words(std::string_view text, std::string_view words) {
  const auto is_in_word = [&](size_t at) {
    return at < text.size() && binary::is_identifier_character(text[at]);
  };
  for (size_t at = text.find(words); at != text.npos; at = text.find(words, at + 1)) {
    if (!is_in_word(at - 1) && !is_in_word(at + words.size())) return true;
  }
  return false;
}

void warn_of_absence(const std::string& wanted, const Profile& profile) {
  std::set<std::string> all;
  for (const Profile::NamedPlace& place : profile.places) {
    for (const Description::Frame& frame : place.description.frames) {
      all.insert(binary::FunctionName::parse(frame.function).qualified);
    }
  }
  std::string hint = suggest(wanted, std::vector(std::from_range, all));
  if (profile.stack_places.size() == profile.stack_count()) hint = "record with -g to have stacks";
  if (hint.empty()) hint = "if it ends by jumping to another, record a `%call` probe on it too";
  log::warning("--under: no stack has a function `{}`\n  {}", wanted, hint);
}

void note_matches(const std::string& wanted, const std::set<std::string_view>& matches) {
  constexpr size_t most_shown = 5;
  std::vector<std::string_view> shown(std::from_range, matches);
  if (shown.size() > most_shown) {
    shown.resize(most_shown);
    shown.emplace_back("...");
  }
  log::add_closing_note(formatted("--under `{}` has matched {}:\n  {}", wanted,
                                  count_of(matches.size(), "function"), joined(shown, "\n  ")));
}

// Sets the flag of each place that has the function, and returns the names that it has there.
std::set<std::string_view> mark_places(const std::string& wanted, const Profile& profile,
                                       std::vector<bool>& places) {
  std::set<std::string_view> matches;
  for (size_t at = 0; at < places.size(); ++at) {
    for (const Description::Frame& frame : profile.places[at].description.frames) {
      if (!names_function(wanted, frame.function)) continue;
      places[at] = true;
      matches.insert(frame.function);
    }
  }
  return matches;
}

}  // namespace

std::string_view without_tier(std::string_view name) {
  constexpr std::array<std::string_view, 6> kinds{"JS",     "LazyCompile", "Function",
                                                  "Script", "Eval",        "InterpretedFunction"};
  auto [kind, rest] = cut(name, ":");
  remove_prefix(rest, "o");  // Compiled for entry in the middle of a loop.
  const bool has_tier = !rest.empty() && std::string_view("~^+*").contains(rest[0]);
  if (!has_tier || !std::ranges::contains(kinds, kind)) return name;

  rest.remove_prefix(1);
  remove_prefix(rest, "'");  // Specialised for one closure.
  const std::string_view plain = trim(rest);
  return plain.empty() ? name : plain;
}

bool names_function(const std::string& wanted, std::string_view name) {
  if (name == wanted) return true;
  if (!is_glob(wanted) && !name.contains(wanted)) return false;

  const std::string plain = binary::FunctionName::parse(name).qualified;
  return is_glob(wanted) ? glob_matches(wanted, plain) : has_words(plain, wanted);
}

void keep_samples_under(std::span<const std::string> functions, const RecordedCalls& calls,
                        Profile& profile) {
  std::vector<bool> places(profile.places.size());
  for (const std::string& wanted : functions) {
    const std::set<std::string_view> matches = mark_places(wanted, profile, places);
    if (matches.empty() && !calls.are_recorded(wanted) && !profile.samples.empty()) {
      warn_of_absence(wanted, profile);
    }
    if (matches.size() > 1 && !is_glob(wanted)) note_matches(wanted, matches);
  }

  std::vector<bool> stacks(profile.stack_count());
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    stacks[stack] =
        std::ranges::any_of(profile.stack(stack), [&](u32 at) -> bool { return places[at]; });
  }

  const auto is_under = [&](const Profile::Sample& it) {
    return stacks[it.stack] || calls.has_one_at(profile.threads[it.thread].tid, it.time);
  };
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    if (is_under(profile.samples[index])) profile.visit_numbers.push_back(index);
  }
  std::erase_if(profile.samples, std::not_fn(is_under));
}

}  // namespace perflet::stacks
