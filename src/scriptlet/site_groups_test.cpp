#include "scriptlet/site_groups.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

namespace perflet::scriptlet {
namespace {

probe::Site site_at(u64 address, u32 code) {
  return {.address = address, .actions = {{.function = code}}};
}

TEST(SiteGroups, ATagLeadsToItsSitesOwnCode) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<u8, u8>>& choices) {
    std::vector<probe::Site> sites;
    sites.reserve(choices.size());
    for (const auto& [place, code] : choices) {
      sites.push_back(site_at(place * u64{0x200}, code % 4));
    }

    size_t count = 0;
    for (const SiteGroup& group : group_sites(sites)) {
      std::set<u64> addresses;
      for (const probe::Site* site : group.sites) {
        RC_ASSERT(addresses.insert(site->address).second);
        RC_ASSERT(group.kinds[group.kind_by_tag.at(site->address & SiteGroup::tag_mask)]->actions ==
                  site->actions);
      }
      count += group.sites.size();
    }
    RC_ASSERT(count == sites.size());
  }));
}

TEST(SiteGroups, SitesThatAreAlikeShareOneEvent) {
  std::vector<probe::Site> sites;
  sites.reserve(5000);
  for (u64 index = 0; index < 5000; ++index) sites.push_back(site_at(index * 16, 0));
  EXPECT_EQ(group_sites(sites).size(), 1);
}

}  // namespace
}  // namespace perflet::scriptlet
