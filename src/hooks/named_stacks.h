#pragma once

#include <perflet_sample.h>

#include <deque>

#include "base/numbering.h"
#include "stacks/resolver.h"

namespace perflet::hooks {

// Gives samples their stacks as hooks see them. Each place is named once, and each distinct stack
// is put together once. All that it returns lasts as long as it does.
class NamedStacks {
 public:
  static constexpr perflet_stack none{};

  NamedStacks(const perfdata::Reader& reader, stacks::Machine& machine);

  // Takes the records other than samples, before the machine does.
  void apply(const perfdata::Entry& entry) { resolver_.jit.apply(entry); }

  const perflet_stack& of(const perfdata::Attribute& attribute, const perfdata::Sample& sample,
                          const stacks::Thread& thread);

 private:
  struct Known {
    std::vector<perflet_frame> frames;
    perflet_stack view;
  };

  void add_stack();
  std::span<const perflet_frame> frames_at(u32 index);
  const char* keep(std::string_view text) { return texts_.strings()[texts_.add(text)].c_str(); }

  stacks::Resolver resolver_;
  StringTable texts_;

  // By place: the inlined calls, and then the function. Empty until it is needed.
  std::vector<std::vector<perflet_frame>> frames_of_places_;

  // Those of the latest sample. As bytes, they are what stacks are numbered by.
  std::vector<u32> places_;
  StringTable numbers_;
  std::deque<Known> stacks_;
};

}  // namespace perflet::hooks
