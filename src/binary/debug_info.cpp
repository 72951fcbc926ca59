#include "binary/debug_info.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "binary/instance.h"
#include "binary/libdw_files.h"
#include "binary/unit_search.h"

namespace perflet::binary {
namespace {

// The unit in a .dwo file, if this one only stands for that.
Die whole_unit(const Die& root, const ElfFile& file) {
  u8 kind = 0;
  dwarf_cu_info(root.get()->cu, nullptr, &kind, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (kind != DW_UT_skeleton || !may_open_split_file(root, file)) return root;

  Dwarf_Die split{};
  dwarf_cu_info(root.get()->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  const bool is_usable = split.addr != nullptr && !names_shared_file(dwarf_cu_getdwarf(split.cu));
  return is_usable ? Die(split) : root;
}

bool has_source(const Die& root, std::string_view tail) {
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  dwarf_getsrcfiles(root.get(), &files, &count);
  for (size_t index = 0; index < count; ++index) {
    if (path_ends_with(full_path(root, dwarf_filesrc(files, index, nullptr, nullptr)), tail)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const Executable& code) {
  Dwarf* dwarf = dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
  if (dwarf == nullptr) return nullptr;
  std::unique_ptr<DebugInfo> info(new DebugInfo(dwarf, file, code));
  return info->roots_.empty() || !may_open_shared_file(dwarf, file) ? nullptr : std::move(info);
}

DebugInfo::DebugInfo(Dwarf* dwarf, const ElfFile& file, const Executable& code)
    : dwarf_(dwarf, dwarf_end), file_(file), code_(code) {
  Dwarf_Die root;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &root, nullptr) == 0;) {
    if (root.addr != nullptr) roots_.emplace_back(root);
  }
}

const Unit& DebugInfo::unit_of(const Die& die) const {
  Dwarf_Die root{};
  dwarf_diecu(die.get(), &root, nullptr, nullptr);
  return units_.try_emplace(root.cu, Die(root)).first->second;
}

const Unit& DebugInfo::unit(size_t index) const {
  return unit_of(whole_unit(roots_[index], file_));
}

std::vector<const Unit*> DebugInfo::units_with(const FunctionPattern::Clue& clue) const {
  const auto [entry, is_new] =
      searches_.try_emplace({clue.word, clue.starts_a_name, clue.ends_a_name});
  if (is_new) {
    for (const size_t index : units_that_may_have(clue, file_, roots_)) {
      entry->second.push_back(&unit(index));
    }
  }
  return entry->second;
}

std::vector<const Unit*> DebugInfo::units_from(std::string_view file) const {
  std::vector<const Unit*> found;
  for (size_t index = 0; index < roots_.size(); ++index) {
    if (has_source(roots_[index], file)) found.push_back(&unit(index));
  }
  return found;
}

std::vector<Instance> DebugInfo::instances_with(const FunctionPattern::Clue& clue) const {
  std::unordered_map<const void*, bool> known;
  const auto has_clue = [&](const Die& copy) {
    const Die origin = copy.origin();
    const auto [entry, is_new] = known.try_emplace(origin.position());
    if (is_new) {
      entry->second =
          origin.linkage_name().contains(clue.word) || qualified_name(origin).contains(clue.word);
    }
    return entry->second;
  };

  std::vector<Instance> found;
  for (const Unit* unit : units_with(clue)) {
    for (size_t index = 0; index < unit->copies().size(); ++index) {
      if (!has_clue(unit->copies()[index].die)) continue;
      if (Instance instance(*this, *unit, index); instance.is_live()) found.push_back(instance);
    }
  }
  return found;
}

// Not by .debug_aranges, which clang leaves out.
std::optional<Instance> DebugInfo::instance_at(u64 address) const {
  if (ranges_.empty()) {
    for (size_t index = 0; index < roots_.size(); ++index) {
      for (const Range range : roots_[index].ranges()) {
        if (range.start != 0) ranges_.push_back({range, index});
      }
    }
  }
  for (const auto& [range, index] : ranges_) {
    if (!range.contains(address)) continue;
    if (auto instance = Instance::around(*this, unit(index), address)) return instance;
  }
  return std::nullopt;
}

std::string DebugInfo::qualified_name(const Die& die) const {
  const Die declaration = die.declaration();
  return unit_of(declaration).scope_of(declaration).append(die.name());
}

bool path_ends_with(std::string_view path, std::string_view tail) {
  const std::string wanted = std::filesystem::path(tail).lexically_normal();
  return path.ends_with(wanted) &&
         (path.size() == wanted.size() || path[path.size() - wanted.size() - 1] == '/');
}

}  // namespace perflet::binary
