#pragma once

#include <map>

#include "stacks/stack_reader.h"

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
  // chain of frame pointers is no code that has lost its name.
  void add_unnamed(const Place& place, bool is_innermost) {
    if (place.origin == nullptr && !is_innermost) return;

    const size_t index = place.origin != nullptr ? place.origin->index + 1 : 0;
    if (index >= unnamed_.size()) unnamed_.resize(index + 1);

    Unnamed& unnamed = unnamed_[index];
    if (std::exchange(unnamed.counted_at, sample_count_) == sample_count_) return;
    unnamed.example = &place;
    unnamed.count += weight_;
  }

  void add_end(const Place& last, StackEnd end, u64 count);

  void merge(const Shortfalls& other);

  // Empty if there is nothing of weight to say.
  std::string note(std::string_view recording, size_t most_lines) const;

 private:
  struct Unnamed {
    const Place* example = nullptr;
    u64 count = 0;
    u64 counted_at = 0;
  };

  u64 sample_count_ = 0;
  u64 weight_ = 0;
  std::vector<Unnamed> unnamed_;

  // By the reason and the binary's name.
  std::map<std::pair<StackEnd, std::string>, std::pair<const Place*, u64>> ends_;
};

}  // namespace perflet::stacks
