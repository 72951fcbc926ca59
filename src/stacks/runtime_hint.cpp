#include "stacks/runtime_hint.h"

#include <map>

#include "base/format.h"
#include "base/text.h"
#include "stacks/libraries.h"

namespace perflet::stacks {
namespace {

// One in this many of the places in programs. A build that runs a script or two needs no hint.
constexpr size_t least_part = 20;

// A map that lists none of so many addresses is not there.
constexpr size_t most_tries = 100;

constexpr std::string_view old_python = "this CPython";

// Empty if the binary is none of theirs.
std::string_view runtime_of(const Origin& origin) {
  constexpr u32 first_python_with_maps = 12;

  std::string_view name = file_name_in(origin.name);
  remove_prefix(name, "lib");
  name = cut(name, ".so").first;
  if (name == "node" || name == "nodejs") return "Node.js";
  if (name == "jvm") return "the JVM";
  if (!remove_prefix(name, "python3.")) return "";

  // A letter may follow, as in python3.13t.
  const auto version = parse_integer<u32>(name.substr(0, name.find_first_not_of("0123456789")));
  return version >= first_python_with_maps ? "CPython" : old_python;
}

// Samples are not counted by binary, which would cost every recording time. Some of their distinct
// places stand in for them.
std::string_view busiest_runtime(const Places& places) {
  constexpr size_t most_places = 1000;

  std::map<std::string_view, size_t> counts;
  size_t all = 0;
  for (u32 index = 0; index < places.size(); index += 1 + places.size() / most_places) {
    const Origin* origin = places[index].origin;
    if (origin == nullptr || origin->is_in_kernel() || origin->is_generated()) continue;
    ++all;
    if (const std::string_view runtime = runtime_of(*origin); !runtime.empty()) ++counts[runtime];
  }
  const auto most = std::ranges::max_element(counts, {}, [](const auto& it) { return it.second; });
  return most != counts.end() && most->second >= all / least_part ? most->first : "";
}

bool names_generated_code(const Places& places) {
  size_t tries = 0;
  for (u32 index = 0; index < places.size() && tries < most_tries; ++index) {
    const Place& place = places[index];
    if (place.origin == nullptr || !place.origin->is_generated()) continue;
    if (!place.describe(Detail::symbol).frames.back().function.empty()) return true;
    ++tries;
  }
  return false;
}

}  // namespace

std::string runtime_hint(const Resolver& resolver) {
  if (resolver.jit.has_dumps() || !resolver.jit.lacks().empty()) return "";
  const std::string_view runtime = busiest_runtime(resolver.places);
  if (runtime.empty() || names_generated_code(resolver.places)) return "";
  return formatted("the functions that {} ran have no names\n  {}", runtime,
                   runtime == old_python
                       ? "only version 3.12 and later can give them, with --runtime-frames"
                       : "start it with `perflet record -g --runtime-frames`");
}

}  // namespace perflet::stacks
