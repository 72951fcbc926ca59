#pragma once

#include <deque>
#include <unordered_map>

#include "binary/unwind_table.h"
#include "stacks/places.h"
#include "stacks/processor.h"

namespace perflet::stacks {

// Why a stack ends where it does.
enum class StackEnd {
  whole,
  short_copy,
  longest_copy,  // Too short all the same.
  other_stack,   // Or an untouched page, at which the kernel stops copying too.
  given_up,      // By a recorder under pressure.
  no_rule,
  wrong_rule,
  no_frame_pointer,  // Of a chain that the kernel followed.
  kernel_limit,
  other_processor,
  marked,  // By an earlier unwinding.
};

// Turns registers and a copy of the stack into frames. A place's rule is looked up once.
class Unwinder {
 public:
  explicit Unwinder(Places& places) : places_(places) {}

  struct Start {
    const Places::View& view;
    u8 roles;
    const binary::FrameConvention& convention;
    binary::FrameRegisters registers;
    Bytes stack;
    bool is_in_kernel = false;
  };

  // Appends from one to `limit` frames. A caller's address is one less than its return address,
  // and so is inside the call.
  StackEnd unwind(Start start, size_t limit, std::vector<Frame>& frames);

 private:
  struct Guide {
    const binary::UnwindRule* rule = nullptr;
    bool is_guess = false;
    bool follows_clone = false;
  };

  struct Tables {
    std::optional<binary::UnwindTable> for_exceptions;
    std::optional<binary::UnwindTable> for_debuggers;
  };

  Guide guide_at(u32 place, const binary::FrameConvention& convention) {
    if (place >= guides_.size()) guides_.resize(2 * places_.size());
    if (guides_[place].rule == nullptr) [[unlikely]] {
      guides_[place] = find_guide(places_[place], convention);
    }
    return guides_[place];
  }

  StackEnd follow(Start start, size_t limit, std::vector<Frame>& frames);
  bool is_python_trampoline(const Start& start, const binary::StackCopy& stack,
                            std::span<const Frame, 2> frames);
  Guide find_guide(const Place& place, const binary::FrameConvention& convention);
  std::optional<binary::UnwindRule> find_rule(const Place& place, size_t word_size);
  const binary::UnwindRule* intern(const binary::UnwindRule& rule);

  Places& places_;
  std::vector<Guide> guides_;
  std::unordered_map<const Module*, Tables> tables_;

  // A whole program has a few hundred, which stay in the cache.
  std::deque<binary::UnwindRule> rules_;
  HashMap<std::string_view, const binary::UnwindRule*> rules_by_content_;
};

}  // namespace perflet::stacks
