#include "stacks/function_choice.h"

#include <algorithm>
#include <array>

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

}  // namespace

std::string_view without_tier(std::string_view name) {
  constexpr std::array<std::string_view, 6> kinds{"JS",     "LazyCompile", "Function",
                                                  "Script", "Eval",        "InterpretedFunction"};
  const auto [kind, rest] = cut(name, ":");
  const bool has_tier = !rest.empty() && std::string_view("~^+*").contains(rest[0]);
  if (!has_tier || std::ranges::count(kinds, kind) == 0) return name;

  const std::string_view plain = trim(rest.substr(1));
  return plain.empty() ? name : plain;
}

bool names_function(const std::string& wanted, std::string_view name) {
  if (name == wanted) return true;
  if (!is_glob(wanted) && !name.contains(wanted)) return false;

  const std::string plain = binary::FunctionName::parse(name).qualified;
  return is_glob(wanted) ? glob_matches(wanted, plain) : has_words(plain, wanted);
}

void keep_samples_under(std::span<const std::string> functions, Profile& profile) {
  const auto is_wanted = [&](const Description::Frame& frame) {
    return std::ranges::any_of(
        functions, [&](const std::string& it) { return names_function(it, frame.function); });
  };
  std::vector<bool> places;
  places.reserve(profile.places.size());
  for (const Profile::NamedPlace& place : profile.places) {
    places.push_back(std::ranges::any_of(place.description.frames, is_wanted));
  }
  std::vector<bool> stacks(profile.stack_count());
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    stacks[stack] =
        std::ranges::any_of(profile.stack(stack), [&](u32 at) -> bool { return places[at]; });
  }

  for (size_t index = 0; index < profile.samples.size(); ++index) {
    if (stacks[profile.samples[index].stack]) profile.visit_numbers.push_back(index);
  }
  std::erase_if(profile.samples, [&](const Profile::Sample& it) { return !stacks[it.stack]; });
}

}  // namespace perflet::stacks
