#include "stacks/places.h"

namespace perflet::stacks {

Places::Places(const Machine& machine, Modules& modules, bool tells_unmapped_apart,
               std::function<void(const Place&)> on_new)
    : machine_(machine),
      modules_(modules),
      tells_unmapped_apart_(tells_unmapped_apart),
      on_new_(std::move(on_new)) {
  add({.offset = cut_marker, .is_cut = true});
}

u32 Places::search(const View& view, u64 address, u8 roles) {
  if (address == cut_marker) return cut_index;

  Place place{.is_in_kernel = view.cpu_mode == PERF_RECORD_MISC_KERNEL};
  if (const Region* region = machine_.region_at(view.thread, view.cpu_mode, address)) {
    place.origin = region->origin;
    place.offset = region->offset_of(address);
    place.is_return_address = (roles & as_return_address) != 0;
    place.shows_inlined_calls = (roles & with_inlined_calls) != 0;
  } else if (tells_unmapped_apart_) {
    place.offset = address;
  }

  const u64 owner = place.origin != nullptr ? u64{place.origin->index + 1} << role_bits | roles
                                            : static_cast<u64>(place.is_in_kernel);
  const auto [known, is_new] = indices_.try_emplace({place.offset, owner}, places_.size());
  return is_new ? add(place) : known->second;
}

u32 Places::add(Place place) {
  if (const Origin* origin = place.origin) {
    if (origin->index >= modules_by_origin_.size()) modules_by_origin_.resize(origin->index + 1);
    const Module*& module = modules_by_origin_[origin->index];
    if (module == nullptr) module = &modules_.of(*origin);
    place.module = module;
  }
  place.index = places_.size();
  is_mapped_.push_back(place.origin != nullptr);
  on_new_(places_.emplace_back(place));
  return place.index;
}

}  // namespace perflet::stacks
