#include <memory>

#include "stacks/kernel_names.h"
#include "stacks/module_kinds.h"

namespace perflet::stacks {
namespace {

// Symbols come from a list where there is one, since that is quick and has what the kernel has
// patched in. The file, which can be a download of a gigabyte, is looked for only if need be.
class KernelModule final : public Module {
 public:
  KernelModule(Origin origin, const FileSearch& search, const KernelLists& lists)
      : origin_(std::move(origin)), search_(search), lists_(lists) {}

  void prepare(Detail detail) const override {
    if (const ElfNames* names = file_for(detail)) names->prepare(detail);
  }

  Description describe(u64 offset, bool is_return_address, Detail detail) const override {
    const ElfNames* file = file_for(detail);
    Description description{.frames = {{}}};
    if (uses_list()) {
      const u64 address = offset + listed_->shift;
      description = description_of(listed_->table.find(address, names_), address, offset);
    } else if (file != nullptr) {
      const u64 address = offset + linked_->shift;
      description = description_of(file->symbol_at(address), address, offset);
    }

    if (file != nullptr) {
      const bool steps_back = is_return_address && description.symbol_start != offset;
      file->add_source(description, offset + linked_->shift - (steps_back ? 1 : 0), detail);
    }
    return description;
  }

  Lack lack() const override {
    if (uses_list()) return {"has no symbol for some addresses"};
    return linked_->names ? linked_->names->lack() : kernel_lack(origin_, search_, lists_);
  }

 private:
  bool uses_list() const {
    const NameOptions& options = search_.options();
    const bool prefers_file = origin_.kind == Origin::Kind::kernel && !options.vmlinux.empty() &&
                              options.kallsyms.empty();
    return !(prefers_file && linked_->names) && !listed_->table.empty();
  }

  const ElfNames* file_for(Detail detail) const {
    return uses_list() && detail == Detail::symbol ? nullptr : linked_->names.get();
  }

  Origin origin_;
  const FileSearch& search_;
  const KernelLists& lists_;
  binary::NameCache names_{search_.options().demangles};
  Lazy<ListedNames> listed_{[this] { return find_kernel_list(origin_, search_, lists_); }};
  Lazy<LinkedNames> linked_{[this] { return find_kernel_file(origin_, search_); }};
};

}  // namespace

std::unique_ptr<Module> kernel_module(const Origin& origin, const FileSearch& search,
                                      const KernelLists& lists) {
  return std::make_unique<KernelModule>(origin, search, lists);
}

}  // namespace perflet::stacks
