#pragma once

#include "stacks/libraries.h"
#include "stacks/resolver.h"

namespace perflet::stacks {

// Counts the samples that lack names or whole stacks, by the binary that is to blame.
class Shortfalls {
 public:
  // What follows is about `weight` more samples.
  void add_samples(u64 weight) {
    sample_count_ += weight;
    weight_ = weight;
  }

  // A sample counts once for a module, however many of its frames are there. A stray word in a
  // chain of frame pointers is no code that has lost its name, and nearly every stack starts in
  // a function that a stripped C library does not name.
  void add_unnamed(const Place& place, bool is_innermost) {
    if (place.is_cut) return;
    if (!is_innermost && (place.origin == nullptr || is_c_library(place.origin->name))) return;

    const size_t index = place.origin != nullptr ? place.origin->index + 1 : 0;
    if (index >= unnamed_.size()) unnamed_.resize(index + 1);

    Unnamed& unnamed = unnamed_[index];
    if (std::exchange(unnamed.counted_at, sample_count_) == sample_count_) return;
    unnamed.example = &place;
    unnamed.count += weight_;
  }

  void merge(const Shortfalls& other);

  // Adds the closing note, if there is anything of weight to say.
  void report(std::string_view recording, const Resolver& resolver) const;

 private:
  struct Unnamed {
    const Place* example = nullptr;
    u64 count = 0;
    u64 counted_at = 0;
  };

  u64 sample_count_ = 0;
  u64 weight_ = 0;
  std::vector<Unnamed> unnamed_;
};

}  // namespace perflet::stacks
