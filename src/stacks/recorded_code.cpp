#include "stacks/recorded_code.h"

#include <sys/auxv.h>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "stacks/debuginfod.h"

namespace perflet::stacks {
namespace {

constexpr std::string_view deleted_mark = " (deleted)";

std::string path_of(const Origin& origin) {
  std::string_view path = origin.file.path;
  remove_suffix(path, deleted_mark);
  return std::string(path);
}

// How the process sees the file, if it is still alive. `map_files` holds even deleted ones, but
// needs more privilege than `exe`.
std::vector<std::string> paths_through_process(const Origin& origin) {
  const std::string process = formatted("/proc/{}", origin.pid);
  const std::string path = path_of(origin);
  std::vector<std::string> paths{process + "/root" + path, process + "/exe"};
  for (const std::string& range : list_folder(process + "/map_files")) {
    std::string link = formatted("{}/map_files/{}", process, range);
    std::error_code gone;
    const std::string target = std::filesystem::read_symlink(link, gone);
    if (target == path || target == path + std::string(deleted_mark)) {
      paths.push_back(std::move(link));
    }
  }
  return paths;
}

std::vector<GElf_Phdr> loaded_segments(const binary::ElfFile& file) {
  std::vector<GElf_Phdr> segments = file.segments();
  std::erase_if(segments, [](const GElf_Phdr& segment) { return segment.p_type != PT_LOAD; });
  return segments;
}

RecordedFile timed(const Origin& origin, const Provenance& provenance) {
  RecordedFile file = origin.file;
  file.mapped_by = provenance.wall_time_after(origin.mapped_at);
  return file;
}

// The header's id is that of whatever had the path when recording ended.
bool was_replaced_while_recording(const Origin& origin, const Provenance& provenance) {
  if (origin.has_id_from_mapping || !provenance.is_this_machine()) return false;

  const Fd file = open_regular_file(path_of(origin));
  if (!file || mismatch(timed(origin, provenance), file).empty()) return false;
  const u64 written = time_written(file);
  return provenance.start() != 0 && written >= provenance.start() && written <= provenance.end();
}

std::optional<FoundFile> find_by_inode(const Origin& origin, const Provenance& provenance) {
  if (origin.file.inode == 0 || !provenance.is_this_kernel()) return std::nullopt;
  for (const std::string& path : paths_through_process(origin)) {
    Fd file = open_regular_file(path);
    if (mismatch(timed(origin, provenance), file).empty()) {
      return FoundFile::open(std::move(file), path);
    }
  }
  return std::nullopt;
}

// Why what is at `path` will not do, whichever build is wanted.
std::optional<std::string> why_unusable(const std::string& path) {
  Fd file = open_regular_file(path);
  if (file) {
    if (FoundFile::open(std::move(file), path)) return std::nullopt;
    return "is not an ELF file";
  }
  if (errno == ENOENT || errno == ENOTDIR) return "is not here";
  if (errno == EINVAL || errno == EISDIR) return "is not a regular file";
  return formatted("cannot be read ({})", std::strerror(errno));
}

// A debug file has its segments' addresses but not their offsets. GNU ld keeps the two in step, and
// the offset of the recorded mapping shows whether that is so here.
RecordedCode by_debug_file(const Origin& origin, FoundFile file) {
  constexpr u64 page_size = 4096;

  std::vector<GElf_Phdr> segments = loaded_segments(file.elf);
  if (segments.empty()) return {};
  const u64 base = segments.front().p_vaddr;
  std::erase_if(segments, [&](const GElf_Phdr& segment) {
    const u64 page = (segment.p_vaddr - base) / page_size * page_size;
    return (segment.p_flags & PF_X) == 0 || page != origin.file.least_size;
  });
  if (segments.size() != 1) return {};

  segments[0].p_offset = segments[0].p_vaddr - base;
  segments[0].p_filesz = segments[0].p_memsz;
  return {.file = std::move(file), .segments = std::move(segments), .has_code = false};
}

RecordedCode find_by_id(const Origin& origin, const FileSearch& search) {
  const perfdata::BuildId& id = origin.build_id;
  const std::string& symfs = search.options().symfs;
  const std::string path = symfs + path_of(origin);

  std::vector<std::string> paths = search.cached(id, "elf");
  paths.insert(paths.begin(), path);
  if (!symfs.empty()) {
    paths.insert(paths.end(), {symfs + path.substr(path.rfind('/')), path_of(origin)});
  }
  if (search.options().held_file) paths.push_back(search.options().held_file(id));
  auto file = FileSearch::first_with(id, paths);
  if (!file) file = FileSearch::first_with(id, paths_through_process(origin));
  if (!file) file = download(Download::executable, id.bytes());
  if (file) return RecordedCode::of(std::move(file));

  file = search.installed_debug_file(id);
  if (!file) file = download(Download::debug_file, id.bytes());
  RecordedCode named = file ? by_debug_file(origin, std::move(*file)) : RecordedCode();
  if (named.file) return named;

  return {.lack = {why_unusable(path).value_or("is another build now"),
                   formatted("put the build {} under a folder and name that with --symfs{}",
                             in_hex(id), or_use_debuginfod())}};
}

RecordedCode find_without_id(const Origin& origin, const FileSearch& search) {
  const Provenance& provenance = search.provenance();
  const std::string& symfs = search.options().symfs;
  const std::string path = symfs + path_of(origin);

  // Under --symfs it is a copy, and the user's word is all that there is to go by.
  Fd file = open_regular_file(path);
  std::string_view why = symfs.empty() ? mismatch(timed(origin, provenance), file) : "";
  if (symfs.empty() && origin.file.inode == 0 && !provenance.is_this_machine()) {
    why = "was on another machine";
  }
  auto found = why.empty() ? FoundFile::open(std::move(file), path) : std::nullopt;
  if (!found) found = find_by_inode(origin, provenance);
  if (found) return RecordedCode::of(std::move(found));

  return {
      .lack = {
          why_unusable(path).value_or(formatted("{}, and has no build id in the recording", why)),
          "put the recorded file under a folder and name that with --symfs; `record` keeps "
          "a copy of what is linked with -Wl,--build-id"}};
}

std::optional<FoundFile> own_vdso() {
  const auto* start = reinterpret_cast<const std::byte*>(getauxval(AT_SYSINFO_EHDR));  // NOLINT
  if (start == nullptr) return std::nullopt;

  // The table of sections comes last.
  const auto header = load<Elf64_Ehdr>(start);
  const size_t size = header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
  return FoundFile::view(binary::Unpacked::copy_of({start, size}), "[vdso]");
}

}  // namespace

RecordedCode RecordedCode::of(std::optional<FoundFile> file, Lack otherwise) {
  if (!file) return {.lack = std::move(otherwise)};
  std::vector<GElf_Phdr> segments = loaded_segments(file->elf);
  return {.file = std::move(file), .segments = std::move(segments)};
}

RecordedCode find_mapped_file(const Origin& origin, const FileSearch& search) {
  if (origin.build_id.empty()) return find_without_id(origin, search);
  if (!was_replaced_while_recording(origin, search.provenance())) return find_by_id(origin, search);

  return RecordedCode::of(
      find_by_inode(origin, search.provenance()),
      {"was replaced during the recording, which has only the later build's id",
       "record with `perf record --buildid-mmap`, and keep a copy of each build"});
}

RecordedCode find_vdso(const Origin& origin, const FileSearch& search) {
  const perfdata::BuildId& id = origin.build_id;
  std::optional<FoundFile> file = own_vdso();
  if (file && !(id.empty() ? search.is_running_kernel() : file->has_id(id))) file.reset();
  if (!file) file = FileSearch::first_with(id, search.cached(id, "vdso"));
  if (!file) file = download(Download::executable, id.bytes());

  if (file && origin.is_32_bit_vdso && file->elf.is_64_bit()) {
    return {.lack = {"is that of a 32-bit process, of which recordings keep no copy"}};
  }
  return RecordedCode::of(
      std::move(file),
      {"is of another kernel",
       "read the recording where it was made, or unpack `perf archive` from there in ~/.debug"});
}

}  // namespace perflet::stacks
