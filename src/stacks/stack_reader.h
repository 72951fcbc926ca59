#pragma once

#include "stacks/sample_options.h"
#include "stacks/unwinder.h"

namespace perflet::stacks {

struct Stack {
  // The innermost first.
  std::span<const Frame> frames;

  StackEnd end = StackEnd::whole;

  // The place that is to blame if it is not whole.
  u32 last_place = 0;

  // The outermost frames, which came from a copy of the stack.
  size_t unwound_count = 0;

  // The address at which that copy ends.
  u64 copy_end = 0;

  // Whether its callers are known to be missing, and no frame says so yet. A broken chain of frame
  // pointers is only suspected.
  bool is_cut() const {
    return end != StackEnd::whole && end != StackEnd::no_frame_pointer && !is_marked();
  }

  bool is_marked() const { return !frames.empty() && frames.back().place == Places::cut_index; }
};

// The `sample_max_stack` of an event whose chains perflet has unwound. No kernel allows as much.
// Their callers' addresses are inside the calls, and a chain that is not whole is marked.
constexpr u16 unwound_chain_limit = 0xffff;

// Gets a sample's stack from whichever it has: a chain that the kernel followed, the processor's
// own list of calls, or a copy to unwind.
class StackReader {
 public:
  StackReader(const perfdata::Header& header, Places& places, const SampleOptions& options)
      : header_(header),
        places_(places),
        unwinder_(places),
        inlining_(options.inlining),
        limit_(options.max_stack) {}

  // Valid until the next call. It has no frames if the sample has none.
  Stack read(const perfdata::Attribute& attribute, const perfdata::Sample& sample,
             const Thread& thread) {
    const Stack stack = find(attribute, sample, thread);
    if (stack.end != StackEnd::whole) {
      std::vector<u64>& counts = ends_[std::to_underlying(stack.end)];
      if (stack.last_place >= counts.size()) counts.resize(places_.size());
      ++counts[stack.last_place];
    }
    return stack;
  }

  // Visits each place that stacks have ended in too soon, with why and how often.
  void for_each_end(const std::function<void(const Place&, StackEnd, u64)>& visit) const;

  // The sample's own address.
  Frame frame_at(const Thread& thread, u16 cpu_mode, u64 address) {
    return {address, places_.find(places_.view(thread, cpu_mode), address, recorded_roles())};
  }

  // Null if it is not one whose registers are known.
  const Processor* processor(u64 abi);

 private:
  u8 recorded_roles() const {
    return inlining_ == Inlining::always ? Places::with_inlined_calls : Places::plain;
  }

  u8 unwound_roles() const {
    return inlining_ == Inlining::never ? Places::plain : Places::with_inlined_calls;
  }

  Stack find(const perfdata::Attribute& attribute, const perfdata::Sample& sample,
             const Thread& thread);
  size_t add_chain(const perfdata::Words& chain, bool is_unwound, const Thread& thread);
  void add_calls(const perfdata::Branches& calls, const Thread& thread);
  StackEnd add_unwound(const perfdata::Attribute& attribute, const perfdata::Sample& sample,
                       const Thread& thread);
  Stack judge_chain(const perfdata::Attribute& attribute, size_t user_start) const;

  const perfdata::Header& header_;
  Places& places_;
  Unwinder unwinder_;
  Inlining inlining_;
  size_t limit_;
  std::optional<std::string> arch_;
  std::vector<Frame> frames_;
  u64 copy_end_ = 0;

  // By the reason, and then by place.
  std::array<std::vector<u64>, std::to_underlying(StackEnd::marked) + 1> ends_;
};

inline bool copies_stacks(const perfdata::Attribute& attribute) {
  return attribute.samples(PERF_SAMPLE_REGS_USER) && attribute.samples(PERF_SAMPLE_STACK_USER);
}

}  // namespace perflet::stacks
