#pragma once

#include "base/lazy.h"
#include "stacks/file_search.h"

namespace perflet::stacks {

// The texts of /proc/kallsyms and /proc/modules as they were on one boot.
struct KernelList {
  // From a folder that has both. Either is empty if it cannot be read.
  static KernelList read(const std::string& folder);
  static KernelList running();

  // Where a module was, by its name without brackets.
  std::optional<u64> start_of(std::string_view module) const;

  std::string symbols;
  std::string modules;
};

// The lists that the kernel's image and its modules share. Each is read when first needed.
class KernelLists {
 public:
  // `chosen` is the text of the file that the user named.
  KernelLists(const perfdata::Container& recording, std::string chosen);

  const KernelList& chosen() const { return chosen_; }

  // What `perf record --kcore` has put beside the samples.
  const KernelList& recorded() const { return *recorded_; }

  const KernelList& running() const { return *running_; }

 private:
  KernelList chosen_;
  Lazy<KernelList> recorded_;
  Lazy<KernelList> running_{[] { return KernelList::running(); }};
};

}  // namespace perflet::stacks
