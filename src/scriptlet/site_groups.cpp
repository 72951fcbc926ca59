#include "scriptlet/site_groups.h"

#include <algorithm>
#include <set>

namespace perflet::scriptlet {
namespace {

// A jump of BPF's spans at most 32,767 instructions, and the dispatch takes up to 8,192.
constexpr size_t most_instructions = 20'000;

size_t size_of(const binary::Expression& expression) {
  size_t size = expression.kind == binary::Expression::Kind::load ? 12 : 4;
  for (const binary::Expression& operand : expression.operands) size += size_of(operand);
  return size;
}

// More than the fetcher will have.
size_t size_of(const probe::Site& site) {
  size_t size = 0;
  for (const probe::Action& action : site.actions) {
    size += 250 + 8 * action.unless_returning_to.size() +
            (action.condition ? size_of(*action.condition) : 0);
    for (const probe::Reading& reading : action.readings) {
      size += 50 + size_of(reading.value) + (reading.length ? size_of(*reading.length) : 0);
    }
  }
  return size;
}

bool need_the_same_code(const probe::Site& one, const probe::Site& other) {
  return one.trap == other.trap && one.is_kernel_return == other.is_kernel_return &&
         one.actions == other.actions;
}

class Builder {
 public:
  // False if the site needs another group.
  bool add(const probe::Site& site) {
    const Place place{site.file, site.address, site.kernel_place};
    const s32 tag = static_cast<s32>(site.address & SiteGroup::tag_mask);
    const auto is_alike = [&](const probe::Site* other) {
      return need_the_same_code(site, *other);
    };
    if (places_.contains(place)) return false;

    // The kernel's sites all have the tag 0.
    if (const auto known = group_.kind_by_tag.find(tag); known != group_.kind_by_tag.end()) {
      if (!is_alike(group_.kinds[known->second])) return false;
    } else {
      const size_t kind = std::ranges::find_if(group_.kinds, is_alike) - group_.kinds.begin();
      if (kind == group_.kinds.size()) {
        if (kind > 0 && size_ + size_of(site) > most_instructions) return false;
        size_ += size_of(site);
        group_.kinds.push_back(&site);
      }
      group_.kind_by_tag[tag] = kind;
    }
    places_.insert(place);
    group_.sites.push_back(&site);
    return true;
  }

  SiteGroup release() { return std::move(group_); }

 private:
  using Place = std::tuple<const binary::Executable*, u64, std::string_view>;

  SiteGroup group_;
  std::set<Place> places_;
  size_t size_ = 0;
};

}  // namespace

std::vector<SiteGroup> group_sites(std::span<const probe::Site> sites) {
  std::vector<Builder> builders;
  for (const probe::Site& site : sites) {
    if (std::ranges::none_of(builders, [&](Builder& builder) { return builder.add(site); })) {
      builders.emplace_back().add(site);
    }
  }
  std::vector<SiteGroup> groups;
  groups.reserve(builders.size());
  for (Builder& builder : builders) groups.push_back(builder.release());
  return groups;
}

}  // namespace perflet::scriptlet
