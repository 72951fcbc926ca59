#include "binary/split_unit.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace perflet::binary {

namespace fs = std::filesystem;

SplitUnit::SplitUnit(const DwarfUnit& skeleton, const DebugSections* package,
                     const std::vector<std::string>& folders) {
  const DwarfUnit::Root& root = skeleton.root();
  if (package != nullptr) {
    const auto share = DwarfSections::in_package(*package, root.split_id.value_or(0));
    if (share && read(*share, skeleton)) return;
  }

  const fs::path name = skeleton.text(root.split_file);
  std::vector<fs::path> paths{skeleton.text(root.folder) / name};
  for (const std::string& folder : folders) {
    paths.insert(paths.end(), {folder / name, folder / name.filename()});
  }
  for (const fs::path& path : paths) {
    file_ = ElfFile::map(open_regular_file(path));
    if (!file_ || !file_->share()) continue;
    if (read(DwarfSections::of(sections_.emplace(*file_), ".dwo"), skeleton)) return;
  }
  throw Error("{} is missing or of another build", paths.front().string());
}

bool SplitUnit::read(const DwarfSections& sections, const DwarfUnit& skeleton) {
  for (const DwarfUnit& unit : units_.emplace(sections, nullptr, &skeleton).all()) {
    if (unit.root().split_id == skeleton.root().split_id) unit_ = &unit;
  }
  return unit_ != nullptr;
}

}  // namespace perflet::binary
