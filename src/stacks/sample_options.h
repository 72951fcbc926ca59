#pragma once

#include <limits>

#include "base/workers.h"
#include "stacks/module.h"
#include "stacks/selection.h"

namespace perflet::stacks {

// Which stacks show the calls that were inlined. perf does it only for those that it unwinds.
enum class Inlining { never, in_unwound_stacks, always };

// What all the commands that name samples can be told.
struct SampleOptions {
  Selection selection;
  NameOptions names;
  Inlining inlining = Inlining::in_unwound_stacks;
  size_t max_stack = std::numeric_limits<size_t>::max();

  // For a Profile. If there are any, it has only the samples that were taken inside one of them.
  std::vector<std::string> functions;

  // For a Profile: the field that takes the place of periods. Events without it are left out.
  std::string weight;

  // Whether each address that nothing was mapped at is a place of its own. Chains through code
  // without frame pointers can hold millions.
  bool tells_unmapped_apart = false;

  // Each sample then has only its own address.
  bool ignores_stacks = false;

  // For a Profile whose times are not needed. Samples that differ in nothing else may become one,
  // with the time of the last.
  bool merges_samples = false;

  size_t jobs = Workers::default_count();
};

}  // namespace perflet::stacks
