#include "stacks/kernel_lists.h"

#include <filesystem>

#include "base/files.h"
#include "base/text.h"

namespace perflet::stacks {
namespace {

std::string text_in(const std::string& path) {
  return read_to_end(open_regular_file(path).get()).value_or("");
}

// A directory recording can be named by its folder, or by the file "data" in that.
KernelList list_beside(const std::filesystem::path& recording) {
  const auto folder = recording.filename() == "data" ? recording.parent_path() : recording;
  KernelList list = KernelList::read(folder / "kcore_dir");
  return list.symbols.empty() ? KernelList::read(recording / "kcore_dir") : list;
}

}  // namespace

KernelList KernelList::read(const std::string& folder) {
  return {text_in(folder + "/kallsyms"), text_in(folder + "/modules")};
}

KernelList KernelList::running() {
  return {try_read_file("/proc/kallsyms").value_or(""),
          try_read_file("/proc/modules").value_or("")};
}

std::optional<u64> KernelList::start_of(std::string_view module) const {
  // "name size users dependents state address", and perhaps flags.
  constexpr size_t address_field = 5;

  for (const std::string_view line : lines(modules)) {
    if (cut(line, " ").first != module) continue;
    const auto fields = split(trim(line), " ");
    if (fields.size() > address_field) return parse_integer<u64>(fields[address_field]);
  }
  return std::nullopt;
}

KernelLists::KernelLists(const perfdata::Container& recording, std::string chosen)
    : chosen_{std::move(chosen)},
      recorded_([path = recording.name] { return list_beside(path); }) {}

}  // namespace perflet::stacks
