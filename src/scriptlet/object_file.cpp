#include "scriptlet/object_file.h"

#include <algorithm>

#include "base/error.h"
#include "scriptlet/object_sections.h"
#include "scriptlet/relocations.h"
#include "scriptlet/type_check.h"
#include "scriptlet/ubpf_parts.h"

namespace perflet::scriptlet {
namespace {

using binary::ElfFile;
using binary::Section;

constexpr std::string_view default_license = "GPL";
constexpr size_t version_size = 4;
constexpr u32 btf_kind_shift = 24;

// `.bss` takes no room in the file.
constexpr u64 largest_section = u64{256} << 20;

ElfFile open_object(std::string_view image) {
  auto elf = ElfFile::view(bytes_of(image));
  if (!elf) throw Error("not a BPF object: it is not an ELF file");

  // Early versions of clang left the machine unset.
  const GElf_Ehdr header = elf->header();
  if (header.e_type != ET_REL || (header.e_machine != EM_BPF && header.e_machine != EM_NONE) ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error("not a BPF object: it was built for a processor")
        .note("make it with `perflet compile`, or with `clang --target=bpf -O2 -g -c`");
  }
  if ((header.e_ident[EI_DATA] == ELFDATA2LSB) != (std::endian::native == std::endian::little)) {
    throw Error("the object was built for the other byte order");
  }
  if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shoff > image.size() ||
      header.e_shnum * sizeof(Elf64_Shdr) > image.size() - header.e_shoff ||
      header.e_shstrndx == 0 || header.e_shstrndx >= header.e_shnum) {
    throw Error("the object is damaged or cut short: its table of sections is missing");
  }
  return std::move(*elf);
}

// Makes the changes on a copy of the image. Nothing in it moves, so the original's offsets hold.
class Rewrite {
 public:
  explicit Rewrite(std::string_view original)
      : elf_(open_object(original)), sections_(elf_.sections()), object_{std::string(original)} {
    for (const Section& section : sections_) elf_.content(section);  // Checks its bounds.
    const auto table = std::ranges::find(
        sections_, SHT_SYMTAB, [](const Section& section) { return section.header.sh_type; });
    if (table == sections_.end()) throw Error("the object has no symbols; it must not be stripped");
    symbols_ = elf_.symbols(*table);
    symbol_table_ = content(*table);
  }

  ObjectFile run() && {
    const Section* version = find("version");
    if (version != nullptr && version->header.sh_size != version_size) {
      throw Error("the section `version` must be one 32-bit number");
    }
    for (const Section& section : sections_) check(section);
    hide_ubpf_hooks();
    hide_ubpf_functions();
    convert_maps();
    settle_license();
    write_section_table(object_.image, sections_);
    return std::move(object_);
  }

 private:
  Section* find(std::string_view name) {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found != sections_.end() ? &*found : nullptr;
  }

  MutableBytes content(const Section& section) {
    if (section.header.sh_type == SHT_NOBITS || section.header.sh_size == 0) return {};
    return std::as_writable_bytes(std::span(object_.image))
        .subspan(section.header.sh_offset, section.header.sh_size);
  }

  void check(const Section& section) {
    if (section.header.sh_size > largest_section) {
      throw Error("the section `{}` exceeds the limit of {} MB", section.name,
                  largest_section >> 20);
    }
    if (const Btf types = section.name == ".BTF" ? parse_types(content(section)) : nullptr) {
      check_types(*types);
    }
  }

  // libbpf passes over a section that is not marked as code, and over its relocations.
  void hide_ubpf_hooks() {
    if (std::ranges::none_of(sections_, holds_ubpf_hooks)) return;

    // With no program left, libbpf would take a lone function in .text for one.
    const bool has_programs = std::ranges::any_of(sections_, [](const Section& section) {
      return holds_code(section) && !holds_ubpf_hooks(section) && section.name != ".text";
    });
    for (Section& section : sections_) {
      if (holds_ubpf_hooks(section) || !has_programs) {
        section.header.sh_flags &= ~u64{SHF_EXECINSTR};
      }
    }
  }

  // libbpf does not try to resolve a symbol with no name. The kernel refuses BTF that declares an
  // extern function, and a typedef takes the same room.
  void hide_ubpf_functions() {
    for (size_t index = 0; index < symbols_.size(); ++index) {
      if (!is_ubpf_function(symbols_[index])) continue;
      store(&symbol_table_[index * sizeof(Elf64_Sym)], Elf64_Sym{});
      edit_type(symbols_[index].name, BTF_KIND_FUNC,
                [](btf_type& type) { type.info = BTF_KIND_TYPEDEF << btf_kind_shift; });
    }
  }

  void convert_maps() {
    Section* legacy = find("maps");
    Section* modern = find(".maps");
    if (legacy != nullptr) {
      object_.legacy_maps = read_legacy_maps(*legacy, content(*legacy), symbols_);
    }

    const Relocator relocator{
        .symbols = symbols_,
        .legacy_maps = object_.legacy_maps,
        .legacy_section = legacy != nullptr ? legacy->index : Relocator::none,
        .modern_section = modern != nullptr ? modern->index : Relocator::none};
    for (Section& table : sections_) {
      const size_t target = table.header.sh_info - size_t{1};
      if (table.header.sh_type != SHT_REL || target >= sections_.size()) continue;

      const Section& relocated = sections_[target];
      if ((relocated.header.sh_flags & SHF_EXECINSTR) != 0) {
        table.header.sh_size = relocator.apply(content(table), content(relocated));
      } else if (relocated.name.starts_with(".data") || relocated.name.starts_with(".rodata")) {
        relocator.refuse_any(content(table), relocated);
      }
    }

    if (legacy != nullptr) hide(*legacy);
    if (modern != nullptr && modern->header.sh_size == 0) hide(*modern);
  }

  // libbpf passes over a section that it does not know, as long as BTF calls it the same. Names
  // are offsets into tables of text, so the shortest way to a new one is the tail of the old.
  void hide(Section& section) {
    const u32 skipped = section.name.size() - std::string_view("aps").size();
    section.header.sh_name += skipped;

    edit_type(section.name, BTF_KIND_DATASEC, [&](btf_type& type) { type.name_off += skipped; });
  }

  // Does nothing if BTF has no such type.
  void edit_type(std::string_view name, u32 kind, const auto& edit) {
    const Section* type_section = find(".BTF");
    const Btf types = type_section != nullptr ? parse_types(content(*type_section)) : nullptr;
    const int id = types ? btf__find_by_name_kind(types.get(), std::string(name).c_str(), kind) : 0;
    if (id <= 0) return;

    u32 size = 0;
    const auto* start = static_cast<const std::byte*>(btf__raw_data(types.get(), &size));
    const btf_type* original = btf__type_by_id(types.get(), id);
    btf_type edited = *original;
    edit(edited);
    store(&content(*type_section)[reinterpret_cast<const std::byte*>(original) - start], edited);
  }

  void settle_license() {
    if (const Section* stated = find("license")) {
      const std::string_view text = text_of(content(*stated));
      object_.license = text.substr(0, text.find('\0'));
      return;
    }
    object_.license = default_license;
    add_section(object_.image, sections_, "license", object_.license + '\0');
  }

  ElfFile elf_;
  std::vector<Section> sections_;  // Without the null one, so each is one before its index.
  std::vector<binary::Symbol> symbols_;
  ObjectFile object_;
  MutableBytes symbol_table_;  // In the copy, until something is appended to that.
};

}  // namespace

ObjectFile ObjectFile::prepare(std::string_view original) {
  const LibbpfWarnings reported_when_opened;
  return Rewrite(original).run();
}

}  // namespace perflet::scriptlet
