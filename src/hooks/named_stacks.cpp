#include "hooks/named_stacks.h"

namespace perflet::hooks {

using stacks::Places;

NamedStacks::NamedStacks(const perfdata::Reader& reader, stacks::Machine& machine)
    : resolver_(reader, machine, {.inlining = stacks::Inlining::always}) {}

const perflet_stack& NamedStacks::of(const perfdata::Attribute& attribute,
                                     const perfdata::Sample& sample, const stacks::Thread& thread) {
  resolver_.jit.advance_to(sample.time);
  const stacks::Stack stack = resolver_.stacks.read(attribute, sample, thread);
  if (stack.frames.empty()) return none;

  places_.clear();
  for (const stacks::Frame& frame : stack.frames) places_.push_back(frame.place);
  if (stack.is_cut()) places_.push_back(Places::cut_index);
  const u32 number = numbers_.add(text_of(std::as_bytes(std::span(places_))));
  if (number == stacks_.size()) add_stack();

  // Processes have the same code at different addresses.
  Known& known = stacks_[number];
  auto next = known.frames.begin();
  for (const stacks::Frame& frame : stack.frames) {
    if (frame.place == Places::cut_index) continue;
    for (; next->is_inlined != 0; ++next) next->address = frame.address;
    (next++)->address = frame.address;
  }
  return known.view;
}

void NamedStacks::add_stack() {
  Known& known = stacks_.emplace_back();
  for (const u32 place : places_) {
    if (place == Places::cut_index) continue;
    known.frames.append_range(frames_at(place));
  }
  known.view = {.id = static_cast<u32>(stacks_.size()),
                .frame_count = static_cast<u32>(known.frames.size()),
                .frames = known.frames.data(),
                .is_cut = places_.back() == Places::cut_index};
}

std::span<const perflet_frame> NamedStacks::frames_at(u32 index) {
  frames_of_places_.resize(resolver_.places.size());
  std::vector<perflet_frame>& frames = frames_of_places_[index];
  if (!frames.empty()) return frames;

  const stacks::Place& place = resolver_.places[index];
  const stacks::Description description = place.describe(stacks::Detail::inlined_calls_and_lines);
  for (const auto& source : description.frames) {
    frames.push_back({.offset = place.offset,
                      .function = keep(source.function),
                      .binary = place.origin != nullptr ? place.origin->name.c_str() : "",
                      .file = keep(source.file),
                      .line = source.line,
                      .is_in_kernel = place.is_in_kernel,
                      .is_inlined = &source != &description.frames.back()});
  }
  return frames;
}

}  // namespace perflet::hooks
