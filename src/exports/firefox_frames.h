#pragma once

#include <array>
#include <vector>

#include "base/numbering.h"
#include "stacks/profile.h"

namespace perflet::exports {

// In the order of profiles::FrameKind, from the second. The profiler's default is the grey one.
struct FirefoxCategory {
  std::string_view name;
  std::string_view color;
};
constexpr std::array<FirefoxCategory, 10> firefox_categories{{
    {"Other", "grey"},
    {"Native", "yellow"},
    {"Inlined", "yellow"},
    {"Kernel", "orange"},
    {"JIT", "green"},
    {"Unknown", "brown"},
    {"Truncated", "red"},
    {"On CPU", "green"},
    {"Blocked", "blue"},
    {"Runnable", "purple"},
}};

// The last ones, which only wall time needs.
constexpr size_t firefox_state_count = 3;

// What every track needs to know of places, worked out once. -1 stands for none.
struct FirefoxFrames {
  struct Frame {
    u32 name = 0;
    s32 file = -1;
    s32 line = -1;
    s32 library = -1;
    s32 address = -1;
    u32 inline_depth = 0;
    u32 category = 0;

    // Of the function that it is, or is inlined in.
    s32 symbol_name = -1;
    s32 symbol_address = -1;
  };

  struct Library {
    const stacks::Origin* origin;
    u32 name;
  };

  // Some of `frames`, from the outermost.
  struct Range {
    u32 start = 0;
    u32 end = 0;
  };

  explicit FirefoxFrames(const stacks::Profile& profile);

  StringTable strings;
  std::vector<Library> libraries;
  std::vector<Frame> frames;
  std::vector<Range> of_places;

  // Each of `strings` as JSON.
  std::vector<std::string> quoted;

 private:
  Range add(const stacks::Profile::NamedPlace& named);
  s32 library_of(const stacks::Place& place);

  Numbering<u64> library_numbers_;
};

}  // namespace perflet::exports
