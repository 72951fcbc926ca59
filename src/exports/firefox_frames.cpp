#include "exports/firefox_frames.h"

#include <limits>

#include "profiles/frames.h"

namespace perflet::exports {
namespace {

// The profiler counts from the start of the library's image, in 32 bits.
s32 relative_address(const stacks::Place& place, u64 offset) {
  if (place.origin == nullptr || place.origin->kind == stacks::Origin::Kind::perf_map) return -1;

  if (place.origin->is_in_kernel()) {
    offset -= place.origin->start;
  } else if (place.module != nullptr) {
    const auto address = place.module->link_address(offset);
    if (address) offset = *address - place.module->link_address(0).value_or(0);
  }
  return offset <= std::numeric_limits<s32>::max() ? static_cast<s32>(offset) : -1;
}

}  // namespace

FirefoxFrames::FirefoxFrames(const stacks::Profile& profile) {
  // A broken chain holds any number of wild addresses, and one frame serves for them all.
  HashMap<u64, Range> unmapped;
  of_places.reserve(profile.places.size());
  for (const auto& named : profile.places) {
    if (named.place.origin != nullptr) {
      of_places.push_back(add(named));
      continue;
    }
    const auto kind = static_cast<u64>(profiles::frame_kind(named, 0));
    if (!unmapped.contains(kind)) unmapped[kind] = add(named);
    of_places.push_back(unmapped[kind]);
  }

  quoted.reserve(strings.strings().size());
  for (const std::string& text : strings.strings()) quoted.push_back(profiles::quoted_name(text));
}

FirefoxFrames::Range FirefoxFrames::add(const stacks::Profile::NamedPlace& named) {
  const auto& [place, description] = named;
  Frame frame{.library = library_of(place),
              .address = relative_address(place, place.offset - (place.is_return_address ? 1 : 0))};
  if (description.symbol_start && frame.library >= 0) {
    frame.symbol_name = static_cast<s32>(strings.add(description.frames.back().function));
    frame.symbol_address = std::max(0, relative_address(place, *description.symbol_start));
  }

  const auto start = static_cast<u32>(frames.size());
  for (size_t at = description.frames.size(); at-- > 0; ++frame.inline_depth) {
    const auto& [function, file, line] = description.frames[at];
    frame.name = strings.add(profiles::frame_name(named, at));
    frame.file = file.empty() ? -1 : static_cast<s32>(strings.add(file));
    frame.line = line == 0 ? -1 : static_cast<s32>(line);
    frame.category = 1 + static_cast<u32>(profiles::frame_kind(named, at));
    frames.push_back(frame);
  }
  return {start, static_cast<u32>(frames.size())};
}

s32 FirefoxFrames::library_of(const stacks::Place& place) {
  if (place.origin == nullptr) return -1;
  const auto [number, is_new] = library_numbers_.add(place.origin->index);
  if (is_new) libraries.push_back({place.origin, strings.add(profiles::module_name(place))});
  return static_cast<s32>(number);
}

}  // namespace perflet::exports
