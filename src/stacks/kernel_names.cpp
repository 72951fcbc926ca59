#include "stacks/kernel_names.h"

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "binary/elf_symbols.h"
#include "stacks/debuginfod.h"

namespace perflet::stacks {
namespace {

using binary::KallsymsTable;
using perfdata::BuildId;

bool is_image(const Origin& origin) {
  return origin.kind == Origin::Kind::kernel;
}

// "ath9k_hw" for "[ath9k_hw]" or "/lib/modules/…/ath9k-hw.ko.xz".
std::string bare_name(const Origin& module) {
  const std::string name = kernel_module_name(module.name);
  return name.substr(1, name.size() - 2);
}

// KASLR moves the whole image by one distance, which the anchor tells.
std::optional<u64> shift_by_anchor(const Origin& image, std::optional<u64> anchor) {
  if (image.anchor_address == 0 || anchor.value_or(0) == 0) return std::nullopt;
  return *anchor - image.anchor_address;
}

std::optional<u64> shift_in(std::string_view text, const Origin& image) {
  while (const auto line = binary::KallsymsLine::take(text)) {
    if (line->name == image.anchor) return shift_by_anchor(image, line->address);
  }
  return std::nullopt;
}

// For a list as the kernel wrote it. `is_same_boot` says that it needs no shift if there is no
// telling.
ListedNames image_in(std::string_view text, const Origin& image, bool is_same_boot) {
  const std::optional<u64> shift = shift_in(text, image);
  if (!shift && !is_same_boot) return {};
  return {KallsymsTable::of_ordered_image(text), shift.value_or(0)};
}

bool is_running(const Origin& origin, const FileSearch& search) {
  if (origin.build_id.empty()) {
    return search.provenance().is_this_kernel() && search.is_running_kernel();
  }
  const BuildId id = is_image(origin) ? kernel_build_id() : module_build_id(bare_name(origin));
  return id.padded == origin.build_id.padded;
}

// The cache's copy comes before the kernel's own list, which takes ten times as long to read.
ListedNames find_image_list(const Origin& image, const FileSearch& search,
                            const KernelLists& lists) {
  // The user's list may be in any order.
  if (const std::string& chosen = lists.chosen().symbols; !chosen.empty()) {
    return {KallsymsTable(chosen, ""), shift_in(chosen, image).value_or(0)};
  }
  if (!lists.recorded().symbols.empty()) return image_in(lists.recorded().symbols, image, true);

  for (const std::string& path : search.cached(image.build_id, "kallsyms")) {
    std::optional<Mapping> text = map_file(open_regular_file(path));
    ListedNames found = text ? image_in(text_of(text->bytes()), image, false) : ListedNames();
    if (found.table.empty()) continue;
    found.text = std::move(*text);
    return found;
  }
  if (!is_running(image, search)) return {};

  // With no build id, a kernel that has moved is of another boot, and so perhaps of another build.
  ListedNames found =
      image_in(lists.running().symbols, image, search.provenance().is_this_kernel());
  return found.shift == 0 || !image.build_id.empty() ? std::move(found) : ListedNames();
}

// One build of a module has one layout, wherever it is loaded.
ListedNames find_module_list(const Origin& module, const FileSearch& search,
                             const KernelLists& lists) {
  const std::string name = bare_name(module);
  for (const KernelList* list : {&lists.chosen(), &lists.recorded()}) {
    KallsymsTable table(list->symbols, name);
    if (table.starts_within({module.start, module.end})) return {std::move(table)};
  }
  for (const std::string& path : search.cached(module.build_id, "kallsyms")) {
    const auto start = KernelList::read(std::filesystem::path(path).parent_path()).start_of(name);
    std::optional<Mapping> text = map_file(open_regular_file(path));
    if (!text || start.value_or(0) == 0) continue;
    return {KallsymsTable(text_of(text->bytes()), name), *start - module.start, std::move(*text)};
  }
  if (!is_running(module, search)) return {};

  const u64 start = lists.running().start_of(name).value_or(0);
  if (start == 0 || (start != module.start && module.build_id.empty())) return {};
  return {KallsymsTable(lists.running().symbols, name), start - module.start};
}

std::vector<std::string> usual_paths(const Origin& origin, const FileSearch& search) {
  const std::string& root = search.options().symfs;
  const std::string& release = search.provenance().kernel_release();
  std::vector<std::string> paths;
  if (is_image(origin)) {
    paths = {root + "/usr/lib/debug/boot/vmlinux-" + release,
             root + "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
             root + "/lib/modules/" + release + "/build/vmlinux",
             root + "/boot/vmlinux-" + release,
             root + "/boot/vmlinux",
             "vmlinux"};
  } else {
    const std::string plain = formatted("{}.ko", cut(origin.file.path, ".ko").first);
    paths = {root + "/usr/lib/debug" + plain, root + "/usr/lib/debug" + plain + ".debug",
             root + origin.file.path};
  }
  std::ranges::move(search.cached(origin.build_id, "elf"), std::back_inserter(paths));
  return paths;
}

std::optional<FoundFile> open_kernel_file(const Origin& origin, const FileSearch& search) {
  const std::string& chosen = search.options().vmlinux;
  const bool asks_kernel =
      origin.build_id.empty() && is_image(origin) && search.is_running_kernel();
  const BuildId id = asks_kernel ? kernel_build_id() : origin.build_id;
  if (is_image(origin) && !chosen.empty()) {
    auto file = FoundFile::open(open_regular_file(chosen), chosen);
    if (file && (origin.build_id.empty() || file->has_id(id))) return file;
  }

  auto file = search.installed_debug_file(id);
  if (!file) file = FileSearch::first_with(id, usual_paths(origin, search));
  return file ? std::move(file) : download(Download::debug_file, id.bytes());
}

}  // namespace

ListedNames find_kernel_list(const Origin& origin, const FileSearch& search,
                             const KernelLists& lists) {
  return is_image(origin) ? find_image_list(origin, search, lists)
                          : find_module_list(origin, search, lists);
}

LinkedNames find_kernel_file(const Origin& origin, const FileSearch& search) {
  std::optional<FoundFile> file = open_kernel_file(origin, search);
  if (!file) return {};
  auto names = std::make_unique<ElfNames>(std::move(*file), search);
  if (!is_image(origin)) return {std::move(names), binary::unlinked_code_start - origin.start};

  // Where the recording does not tell how far the kernel was moved, only the user can vouch for it.
  const auto shift = shift_by_anchor(origin, names->symbols().address_of(origin.anchor));
  if (!shift && names->file().path != search.options().vmlinux) return {};
  return {std::move(names), shift.value_or(0)};
}

Lack kernel_lack(const Origin& origin, const FileSearch& search, const KernelLists& lists) {
  if (is_image(origin) && origin.anchor_address == 0 && !search.provenance().is_this_kernel()) {
    return {"was recorded without its address, which kernel.kptr_restrict hid",
            "record as root, or name a copy of /proc/kallsyms from that boot with --kallsyms"};
  }
  if (is_running(origin, search) && KallsymsTable(lists.running().symbols, "").empty()) {
    return {"has its addresses hidden from this user",
            "run as root, or set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1"};
  }
  const std::string_view cause = origin.build_id.empty()
                                     ? "is not known to be of the running kernel"
                                 : is_image(origin) ? "is of another kernel"
                                                    : "is not loaded, or is another build now";
  return {std::string(cause),
          formatted("name a copy of the recorded machine's /proc/kallsyms with --kallsyms, or {}{}",
                    is_image(origin) ? "its image with --vmlinux" : "its root with --symfs",
                    origin.build_id.empty() ? "" : or_use_debuginfod())};
}

}  // namespace perflet::stacks
