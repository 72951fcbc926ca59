#include "stacks/file_search.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.h"
#include "base/log.h"
#include "base/user.h"
#include "binary/debug_file.h"

namespace perflet::stacks {
namespace {

using binary::ElfFile;
using perfdata::BuildId;

BuildId kernel_id_in(const perfdata::Header& header) {
  const auto listed = header.get<perfdata::BuildIds>().value_or(perfdata::BuildIds{});
  const auto found = std::ranges::find_if(listed.files, is_kernel_image);
  return found != listed.files.end() ? found->id : BuildId();
}

}  // namespace

std::vector<std::string> cache_folders() {
  if (const char* chosen = std::getenv("PERF_BUILDID_DIR")) return {chosen};

  std::vector<std::string> folders;
  if (const char* home = std::getenv("HOME")) folders.push_back(std::string(home) + "/.debug");
  if (sudo_user() && !sudo_user()->home.empty()) folders.push_back(sudo_user()->home + "/.debug");
  return folders;
}

std::optional<Mapping> map_file(const Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  return Mapping::create(file.get(), status.st_size, PROT_READ);
}

FoundFile FoundFile::of(ElfFile elf, std::string path) {
  const Bytes id = elf.build_id();
  const bool is_whole = elf.share();
  return {.elf = std::move(elf),
          .path = std::move(path),
          .id = BuildId::from(id),
          .whole_id = id,
          .is_whole = is_whole};
}

std::optional<FoundFile> FoundFile::view(binary::Unpacked content, std::string path) {
  auto elf = ElfFile::view(content.bytes);
  if (!elf) return std::nullopt;
  FoundFile file = of(std::move(*elf), std::move(path));
  file.content = std::move(content);
  return file;
}

std::optional<FoundFile> FoundFile::open(Fd file, std::string path) {
  const std::optional<Mapping> packed = map_file(file);
  if (!packed) return std::nullopt;
  if (auto elf = ElfFile::map(std::move(file))) return of(std::move(*elf), std::move(path));

  try {
    binary::Unpacked content = binary::unpack_file(packed->bytes());
    if (content.storage) return view(std::move(content), path);
  } catch (const Error& error) {
    log::verbose("{}: {}", path, error.what());
  }
  return std::nullopt;
}

// Before 5.11, perf padded shorter ids and did not keep their lengths.
bool FoundFile::has_id(const BuildId& recorded) const {
  return !id.empty() && id.padded == recorded.padded;
}

FileSearch::FileSearch(const perfdata::Reader& reader, NameOptions options)
    : options_(std::move(options)),
      provenance_(reader),
      kernel_id_(kernel_id_in(reader.header())),
      caches_(cache_folders()),
      trusts_any_owner_(reader.trusts_any_owner()) {
  if (!options_.symfs.empty()) caches_.insert(caches_.begin(), options_.symfs + "/.debug");
}

bool FileSearch::is_running_kernel() const {
  return kernel_id_.empty() ? provenance_.is_this_kernel()
                            : kernel_id_.padded == kernel_build_id().padded;
}

// Root reads every user's, as it records every user's processes.
bool FileSearch::trusts(uid_t owner) const {
  return trusts_any_owner_ || owner == 0 || owner == geteuid() || geteuid() == 0;
}

std::vector<std::string> FileSearch::cached(const BuildId& id, std::string_view kind) const {
  std::vector<std::string> paths;
  if (id.empty()) return paths;

  const std::string digits = in_hex(id);
  for (const std::string& cache : caches_) {
    // Before 4.8 the entry was the file itself.
    const auto entry =
        formatted("{}/.build-id/{}/{}", cache, digits.substr(0, 2), digits.substr(2));
    paths.push_back(formatted("{}/{}", entry, kind));
    if (kind != "debug") paths.push_back(entry);
  }
  return paths;
}

std::optional<FoundFile> FileSearch::first_with(const BuildId& id,
                                                const std::vector<std::string>& paths) {
  if (id.empty()) return std::nullopt;
  for (const std::string& path : paths) {
    auto file = FoundFile::open(open_regular_file(path), path);
    if (file && file->has_id(id)) return file;
  }
  return std::nullopt;
}

std::optional<FoundFile> FileSearch::installed_debug_file(const BuildId& id) const {
  if (id.empty()) return std::nullopt;
  std::vector<std::string> paths = cached(id, "debug");
  paths.push_back(options_.symfs + binary::debug_path_of(id.bytes()));
  if (!options_.symfs.empty()) paths.push_back(binary::debug_path_of(id.bytes()));
  return first_with(id, paths);
}

std::optional<FoundFile> FileSearch::installed_debug_file(const FoundFile& code) const {
  try {
    const bool is_in_symfs = code.path.starts_with(options_.symfs);
    if (auto found =
            binary::find_debug_file(code.elf, code.path, is_in_symfs ? options_.symfs : "")) {
      return FoundFile::of(std::move(found->elf), std::move(found->path));
    }
  } catch (const Error& error) {
    log::verbose("the debug file of {}: {}", code.path, error.what());
  }
  if (auto found = installed_debug_file(code.id)) return found;

  // The cache may have the file as it was before it was stripped.
  auto copy = first_with(code.id, cached(code.id, "elf"));
  const bool has_more = copy && copy->elf.image().size() > code.elf.image().size();
  return has_more ? std::move(copy) : std::nullopt;
}

}  // namespace perflet::stacks
