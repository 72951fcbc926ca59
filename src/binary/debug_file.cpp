#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/log.h"

namespace perflet::binary {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view debug_root = "/usr/lib/debug";

// A file in a container is named through a process: "/proc/12/root/usr/bin/x".
std::string root_of(const std::string& path) {
  constexpr std::string_view marker = "/root/";
  const size_t at = path.starts_with("/proc/") ? path.find(marker) : path.npos;
  return at == path.npos ? "" : path.substr(0, at + marker.size() - 1);
}

std::vector<fs::path> candidates(Bytes id, const char* link, const std::string& path,
                                 const std::string& root) {
  std::vector<fs::path> paths;
  if (!id.empty()) paths = {root + debug_path_of(id), debug_path_of(id)};
  if (link == nullptr) return paths;

  std::error_code gone;
  const fs::path folder = (root.empty() ? fs::canonical(path, gone) : fs::path(path)).parent_path();
  const fs::path mirror = root + std::string(debug_root) +
                          folder.string().substr(std::min(root.size(), folder.string().size()));
  for (const fs::path& place : {folder, folder / ".debug", mirror}) paths.push_back(place / link);
  return paths;
}

u32 checksum_of(Bytes bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::string debug_path_of(Bytes id) {
  return formatted("{}/.build-id/{}/{}.debug", debug_root, hex_digits(id.first(1)),
                   hex_digits(id.subspan(1)));
}

std::optional<DebugFile> find_debug_file(const ElfFile& elf, const std::string& path,
                                         const std::string& root) {
  const Bytes id = elf.build_id();
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(elf.handle(), &checksum);

  for (const fs::path& candidate :
       candidates(id, link, path, root.empty() ? root_of(path) : root)) {
    auto file = ElfFile::map(open_regular_file(candidate));
    if (!file) continue;

    const bool belongs = id.empty() ? checksum_of(file->image()) == checksum
                                    : std::ranges::equal(id, file->build_id());
    if (!belongs) {
      log::warning("{} is not used: it is of another build than {}", candidate.string(), path);
    }
    if (belongs && (file->find_section(".debug_info") || file->find_section(".symtab"))) {
      return DebugFile{std::move(*file), candidate};
    }
  }
  return std::nullopt;
}

}  // namespace perflet::binary
