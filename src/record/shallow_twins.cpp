#include "record/shallow_twins.h"

#include <algorithm>

namespace perflet::record {

ShallowTwins::ShallowTwins(const Plan& plan, const OpenEvents& events)
    : has_deep_(plan.events().size()), unpaired_(plan.events().size()) {
  for (size_t event = 0; event < has_deep_.size(); ++event) {
    for (const auto& descriptor : events.twin(event).descriptors) {
      ids_.push_back(descriptor.id);
      has_deep_[event].resize(std::max<size_t>(has_deep_[event].size(), descriptor.place.cpu + 1));
    }
  }
  std::ranges::sort(ids_);
}

bool ShallowTwins::pair_up(const perfdata::Entry& sample, const perfdata::SampleLayout& layout) {
  const bool is_shallow = std::ranges::binary_search(ids_, layout.id(sample.record));
  const auto cpu = load<u32>(&sample.bytes()[layout.offsets().cpu]);
  const bool follows_deep = has_deep_[sample.event][cpu];
  has_deep_[sample.event][cpu] = !is_shallow;

  if (is_shallow && !follows_deep) ++stand_ins_;
  if (!is_shallow && follows_deep) ++unpaired_[sample.event];
  return is_shallow && follows_deep;
}

u64 ShallowTwins::unpaired(size_t event) const {
  return unpaired_[event] + std::ranges::count(has_deep_[event], true);
}

}  // namespace perflet::record
