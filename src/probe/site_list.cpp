#include "probe/site_list.h"

#include <algorithm>

#include "base/error.h"

namespace perflet::probe {

using binary::Expression;

Site& SiteList::add(const binary::Executable& file, u64 address, Action action) {
  auto site = std::ranges::find_if(sites_, [&](const Site& other) {
    return other.file == &file && other.address == address && !other.actions.back().fires();
  });
  if (site == sites_.end()) {
    const std::optional<binary::Instruction> instruction = file.instruction_at(address);
    if (!instruction || !instruction->bears_a_probe) {
      throw Error("the kernel cannot put a probe on the instruction at {:#x} of {}", address,
                  file.path());
    }
    const auto trap = instruction->is_emulated ? Site::Trap::plain : Site::Trap::stepped;
    site = sites_.insert(site, {.file = &file, .address = address, .trap = trap});
  }

  // Where the file is mapped differs between processes, but the distance from the site does not.
  action.change_expressions([&](const Expression& leaf) {
    if (leaf.kind != Expression::Kind::address) return leaf;
    return Expression::reg(binary::x86_64::rip) + (leaf.number - static_cast<s64>(address));
  });
  site->actions.push_back(std::move(action));
  return *site;
}

}  // namespace perflet::probe
