#include "flamegraph/graph.h"

#include <algorithm>

#include "base/hash_map.h"
#include "base/log.h"
#include "binary/function_name.h"

namespace perflet::flamegraph {
namespace {

using profiles::Recording;

// Recorders add modifiers of their own to one event, as in `cycles:P` and `cycles:ppp`.
std::string_view without_modifiers(std::string_view name) {
  const size_t colon = name.rfind(':');
  const bool has_modifiers =
      colon != name.npos && name.find_first_not_of("ukhpPGH", colon + 1) == name.npos;
  return has_modifiers ? name.substr(0, colon) : name;
}

std::optional<size_t> counterpart(std::string_view name, const Recording& baseline) {
  std::optional<size_t> nearest;
  for (const size_t event : baseline.sampled_events()) {
    const std::string& other = baseline.profile.events[event].name;
    if (other == name) return event;
    if (!nearest && without_modifiers(other) == without_modifiers(name)) nearest = event;
  }
  return nearest;
}

std::vector<Graph::Side> paired(const Recording& recording, const Recording& baseline) {
  std::vector<Graph::Side> sides{{&recording}, {&baseline}};
  std::vector<std::string_view> unpaired;
  for (const size_t event : recording.sampled_events()) {
    const std::string& name = recording.profile.events[event].name;
    if (const auto other = counterpart(name, baseline)) {
      sides[0].events.push_back(event);
      sides[1].events.push_back(*other);
    } else {
      unpaired.emplace_back(name);
    }
  }

  const std::string lack =
      formatted("{} has no samples of {}", baseline.file_name, joined(unpaired, " or "));
  if (sides[0].events.empty()) {
    throw Error("cannot compare the recordings: {}", lack).note("record both with the same -e");
  }
  if (!unpaired.empty()) log::warning("only common events are compared: {}", lack);
  return sides;
}

}  // namespace

// From one build to the next a program may be renamed and inlined differently, so a comparison
// goes by the names of functions alone.
Graph Graph::of(const Recording& recording, const Recording* baseline) {
  Graph graph;
  std::vector<const stacks::Profile*> profiles{&recording.profile};
  if (baseline != nullptr) {
    graph.sides = paired(recording, *baseline);
    profiles.push_back(&baseline->profile);
  } else {
    graph.sides.push_back({&recording, recording.sampled_events()});
  }
  graph.tree = profiles::CallTree::of(profiles, {.starts_with_threads = !graph.is_diff(),
                                                 .groups = recording.groups(),
                                                 .merges_by_name = graph.is_diff()});
  return graph;
}

std::string style_of(const profiles::CallTree::Function& function) {
  using enum profiles::FrameKind;
  const auto kind = function.kind;
  const size_t shades = kind == native                                           ? 6
                        : kind == inlined || kind == kernel || kind == generated ? 3
                                                                                 : 1;
  return formatted("{}{}", name_of(kind), Hash()(function.name) % shades);
}

std::vector<std::string> shorter_names(std::string_view name) {
  if (!name.contains("::")) return {};
  const std::string qualified = binary::FunctionName::parse(name).qualified;
  const std::vector<binary::Component> parts = binary::components_of(qualified);
  if (parts.empty() || parts.back().name.empty()) return {};

  std::string last(parts.back().name);
  if (parts.size() == 1) return {last};
  return {formatted("{}::{}", parts[parts.size() - 2].name, last), last};
}

std::string page_text(std::string_view ending) {
  std::string text;
  for (const EmbeddedFile& file : page_files()) {
    if (file.name.ends_with(ending)) text += file.content;
  }
  return text;
}

}  // namespace perflet::flamegraph
