#include "profiles/frames.h"

#include <array>

#include "base/text.h"
#include "base/utf8.h"
#include "profiles/wall_event.h"

namespace perflet::profiles {

std::string_view name_of(FrameKind kind) {
  constexpr std::array names{"native", "inlined", "kernel",  "jit",      "unknown",
                             "cut",    "running", "blocked", "runnable", "thread"};
  return names[static_cast<size_t>(kind)];
}

std::string_view module_name(const stacks::Place& place) {
  return place.origin != nullptr ? file_name_in(place.origin->name) : "";
}

FrameKind frame_kind(const stacks::Profile::NamedPlace& place, size_t frame) {
  const auto& frames = place.description.frames;
  if (place.place.is_cut) return FrameKind::cut;
  if (const auto state = state_at(place)) {
    return static_cast<FrameKind>(std::to_underlying(FrameKind::on_cpu) +
                                  std::to_underlying(*state));
  }
  if (place.place.is_in_kernel) return FrameKind::kernel;
  if (frames[frame].function.empty()) return FrameKind::unknown;
  if (place.place.origin->is_generated()) return FrameKind::generated;
  return frame + 1 < frames.size() ? FrameKind::inlined : FrameKind::native;
}

std::string frame_name(const stacks::Profile::NamedPlace& place, size_t frame) {
  if (place.place.is_cut) return "[truncated]";
  const std::string_view function = place.description.frames[frame].function;
  if (!function.empty()) return std::string(function);

  const std::string_view module = module_name(place.place);
  if (module.empty()) return "[unknown]";
  return module.starts_with('[') ? std::string(module) : formatted("[{}]", module);
}

std::string thread_name(const stacks::Profile::Thread& thread) {
  return thread.name.empty() ? formatted(":{}", thread.tid) : thread.name;
}

std::string quoted_name(std::string_view text) {
  return json_string(printable(text));
}

}  // namespace perflet::profiles
