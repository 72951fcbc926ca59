#include "record/kernel_copy.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/folders.h"
#include "base/output_file.h"
#include "binary/kallsyms.h"
#include "kernel/kernel_code.h"
#include "kernel/ring.h"
#include "record/hit_pages.h"

namespace perflet::record {
namespace {

constexpr const char* core_path = "/proc/kcore";

void read_at(const Fd& core, u64 offset, MutableBytes out) {
  while (!out.empty()) {
    const ssize_t size = pread(core.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (size < 0) throw Error::system("cannot read {}", core_path);
    if (size == 0) throw Error("cannot read {}: it ends too soon", core_path);
    out = out.subspan(size);
    offset += size;
  }
}

AddressRange text_in(std::string_view symbols) {
  AddressRange text;
  while (const auto line = binary::KallsymsLine::take(symbols)) {
    if (line->name == "_stext") text.first = line->address;
    if (line->name == "_etext") text.second = line->address;
  }
  if (text.first == 0) {
    throw Error("--kcore cannot find the kernel's code, whose addresses are hidden")
        .note("see kernel.kptr_restrict");
  }
  return text;
}

// Whole pages, in order, and none twice.
std::vector<AddressRange> ranges_of_code(std::string_view symbols) {
  std::vector<AddressRange> all{text_in(symbols)};
  for (const kernel::CodeRange& module : kernel::loaded_modules()) {
    all.emplace_back(module.start, module.start + module.size);
  }
  std::ranges::sort(all);

  const u64 page = kernel::page_size();
  std::vector<AddressRange> merged;
  for (const auto& [start, end] : all) {
    if (merged.empty() || start > merged.back().second) merged.emplace_back(start / page * page, 0);
    merged.back().second = std::max(merged.back().second, round_up(end, page));
  }
  return merged;
}

// Their offsets are still those in `core`.
std::vector<Elf64_Phdr> segments_for(std::span<const AddressRange> ranges, const Fd& core,
                                     const Elf64_Ehdr& header) {
  std::vector<Elf64_Phdr> all(header.e_phnum);
  read_at(core, header.e_phoff, std::as_writable_bytes(std::span(all)));

  std::vector<Elf64_Phdr> wanted;
  for (const auto& [start, end] : ranges) {
    for (const Elf64_Phdr& segment : all) {
      if (segment.p_type != PT_LOAD || start - segment.p_vaddr >= segment.p_filesz) continue;
      const u64 skipped = start - segment.p_vaddr;
      const u64 size = std::min(end - start, segment.p_filesz - skipped);
      wanted.push_back({PT_LOAD, PF_R | PF_X, segment.p_offset + skipped, start, 0, size, size,
                        kernel::page_size()});
      break;
    }
  }
  return wanted;
}

Buffer copy_code(const Fd& core, std::span<const AddressRange> ranges) {
  Elf64_Ehdr header{};
  read_at(core, 0, std::as_writable_bytes(std::span(&header, 1)));
  std::vector<Elf64_Phdr> segments = segments_for(ranges, core, header);
  header.e_phoff = sizeof header;
  header.e_phnum = segments.size();

  Buffer copy(round_up(sizeof header + segments.size() * sizeof(Elf64_Phdr), kernel::page_size()));
  store(copy.data(), header);
  for (size_t at = sizeof header; Elf64_Phdr& segment : segments) {
    const u64 source = std::exchange(segment.p_offset, copy.size());
    copy.resize(copy.size() + segment.p_filesz);
    read_at(core, source, MutableBytes(copy).subspan(segment.p_offset));
    store(&copy[std::exchange(at, at + sizeof segment)], segment);
  }
  return copy;
}

}  // namespace

KernelCopy KernelCopy::take() {
  const Fd core(open(core_path, O_RDONLY | O_CLOEXEC));
  if (!core) {
    const bool is_absent = errno == ENOENT;
    throw Error::system("--kcore cannot open {}", core_path)
        .note("{}", is_absent ? "this kernel was built without CONFIG_PROC_KCORE"
                              : "that takes root, and a kernel that is not locked down")
        .unavailable();
  }
  KernelCopy copy{.symbols = read_file("/proc/kallsyms"),
                  .modules = try_read_file("/proc/modules").value_or("")};
  copy.code = copy_code(core, ranges_of_code(copy.symbols));
  return copy;
}

void KernelCopy::write_into(const std::filesystem::path& recording) const {
  const std::filesystem::path folder = recording / "kcore_dir";
  make_private_folder(folder);
  for (const auto& [name, content] :
       {std::pair("kallsyms", bytes_of(symbols)), std::pair("modules", bytes_of(modules)),
        std::pair("kcore", Bytes(code))}) {
    OutputFile file = OutputFile::create_regular(folder / name, S_IRUSR);
    file.write(content);
    file.publish();
  }
}

}  // namespace perflet::record
