#include "binary/name_distance.h"

#include <algorithm>
#include <ranges>

#include "binary/canonical_type.h"

namespace perflet::binary {
namespace {

constexpr Distance liberty = 1;

// Over the pairs that the two lists have, from the front.
Distance sum_of_distances(const auto& typed, const auto& actual, auto distance_of) {
  Distance sum = 0;
  for (size_t i = 0; i < std::min(typed.size(), actual.size()) && sum < unlike; ++i) {
    sum += distance_of(typed[i], actual[i]);
  }
  return std::min(sum, unlike);
}

Distance pairwise_distance(const auto& typed, const auto& actual, auto distance_of) {
  return typed.size() == actual.size() ? sum_of_distances(typed, actual, distance_of) : unlike;
}

bool equal_but_for_spaces(std::string_view one, std::string_view other) {
  const auto without_spaces = std::views::filter([](char character) { return character != ' '; });
  return std::ranges::equal(one | without_spaces, other | without_spaces);
}

// Either side may lack scopes, as debug information has types under the names that the source used.
Distance base_distance(std::string_view typed_name, std::string_view actual_name) {
  const std::vector<Component> typed = components_of(typed_name);
  const std::vector<Component> actual = components_of(actual_name);
  const size_t common = std::min(typed.size(), actual.size());
  if (common == 0) return typed_name == actual_name ? 0 : unlike;
  return name_distance(std::span(typed).last(common), std::span(actual).last(common)) +
         (typed.size() == actual.size() ? 0 : liberty);
}

Distance type_distance(std::string_view typed_text, std::string_view actual_text);

// For a piece of a declarator, or a variant: either may be a list of parameters.
Distance list_distance(std::string_view typed, std::string_view actual) {
  if (equal_but_for_spaces(typed, actual)) return 0;
  if (!is_group(typed, '(') || !is_group(actual, '(')) return unlike;
  return pairwise_distance(items_of(typed), items_of(actual), type_distance);
}

Distance type_distance(std::string_view typed_text, std::string_view actual_text) {
  const CanonicalType typed = CanonicalType::of(typed_text);
  const CanonicalType actual = CanonicalType::of(actual_text);
  return base_distance(typed.base, actual.base) +
         pairwise_distance(typed.declarator, actual.declarator, list_distance) +
         (typed.const_levels == actual.const_levels ? 0 : liberty);
}

// The last arguments, which often have defaults, may be left out. A `*` stands for any one.
Distance argument_distance(std::string_view typed_group, std::string_view actual_group) {
  if (typed_group.empty()) return 0;
  if (actual_group.empty()) return unlike;

  const std::vector<std::string_view> typed = items_of(typed_group);
  const std::vector<std::string_view> actual = items_of(actual_group);
  if (typed.size() > actual.size()) return unlike;

  const bool is_complete = typed.size() == actual.size() || (!typed.empty() && typed.back() == "*");
  return (is_complete ? 0 : liberty) + sum_of_distances(typed, actual, [](auto one, auto other) {
           return one == "*" ? 0 : type_distance(one, other);
         });
}

Distance variant_distance(std::string_view typed, std::string_view actual) {
  if (typed.empty()) return actual.empty() ? 0 : liberty;
  return is_group(typed, '(') ? list_distance(typed, actual) : base_distance(typed, actual);
}

}  // namespace

Distance name_distance(std::span<const Component> typed, std::span<const Component> actual) {
  return pairwise_distance(typed, actual, [](const Component& one, const Component& other) {
    return equal_but_for_spaces(one.name, other.name) ? detail_distance(one, other) : unlike;
  });
}

Distance detail_distance(const Component& typed, const Component& actual) {
  return argument_distance(typed.arguments, actual.arguments) +
         variant_distance(typed.variant, actual.variant);
}

Distance parameter_distance(std::span<const std::string> typed,
                            std::span<const std::string> actual) {
  return pairwise_distance(typed, actual, type_distance);
}

}  // namespace perflet::binary
