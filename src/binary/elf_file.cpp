#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>

#include "base/error.h"

namespace perflet::binary {
namespace {

void start_libelf() {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

Error damage(std::string_view part) {
  return Error("{} is damaged: {}", part, elf_errmsg(-1));
}

Bytes bytes_in(const Elf_Data& data) {
  if (data.d_buf == nullptr) return {};
  return {static_cast<const std::byte*>(data.d_buf), data.d_size};
}

}  // namespace

std::optional<ElfFile> ElfFile::open(Fd file) {
  start_libelf();
  // Not mapped: a file that is cut short meanwhile would raise SIGBUS.
  Elf* elf = elf_begin(file.get(), ELF_C_READ, nullptr);
  return adopt(std::move(file), elf);
}

std::optional<ElfFile> ElfFile::view(Bytes image) {
  start_libelf();
  return adopt(Fd(), elf_memory(const_cast<char*>(text_of(image).data()), image.size()));
}

std::optional<ElfFile> ElfFile::map(Fd file) {
  start_libelf();
  Elf* elf = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
  return adopt(std::move(file), elf);
}

std::optional<ElfFile> ElfFile::adopt(Fd file, Elf* elf) {
  Handle handle(elf, elf_end);
  GElf_Ehdr header;
  if (elf_kind(elf) != ELF_K_ELF || gelf_getehdr(elf, &header) == nullptr) return std::nullopt;
  return ElfFile(std::move(file), std::move(handle));
}

GElf_Ehdr ElfFile::header() const {
  GElf_Ehdr header{};
  gelf_getehdr(elf_.get(), &header);
  return header;
}

std::vector<GElf_Phdr> ElfFile::segments() const {
  std::vector<GElf_Phdr> segments;
  for (GElf_Phdr next;
       gelf_getphdr(elf_.get(), static_cast<int>(segments.size()), &next) != nullptr;) {
    segments.push_back(next);
  }
  return segments;
}

Bytes ElfFile::image() const {
  size_t size = 0;
  const char* start = elf_rawfile(elf_.get(), &size);
  return bytes_of({start, size});
}

const std::vector<Section>& ElfFile::sections() const {
  if (sections_) return *sections_;
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) throw damage("the table of sections");

  std::vector<Section> sections;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_.get(), next)) != nullptr;) {
    Section& section = sections.emplace_back(Section{.index = elf_ndxscn(next)});
    const char* name = gelf_getshdr(next, &section.header) != nullptr
                           ? elf_strptr(elf_.get(), names, section.header.sh_name)
                           : nullptr;
    if (name == nullptr) throw damage("the table of sections");
    section.name = name;
  }
  return sections_.emplace(std::move(sections));
}

ByteOrder ElfFile::order() const {
  return header().e_ident[EI_DATA] == ELFDATA2MSB ? ByteOrder::big : ByteOrder::little;
}

bool ElfFile::share() {
  image();
  segments();
  elf_cntl(elf_.get(), ELF_C_FDDONE);
  file_.close();
  try {
    return !sections().empty() || header().e_shoff == 0;
  } catch (const Error&) {
    sections_.emplace();
    return false;
  }
}

Bytes ElfFile::stored(const Section& section) const {
  const Bytes all = image();
  const GElf_Shdr& header = section.header;
  const bool is_there = header.sh_type != SHT_NOBITS && header.sh_offset <= all.size() &&
                        header.sh_size <= all.size() - header.sh_offset;
  return is_there ? all.subspan(header.sh_offset, header.sh_size) : Bytes();
}

const Section* ElfFile::section_at(size_t index) const {
  return index - 1 < sections().size() ? &sections()[index - 1] : nullptr;
}

std::optional<Section> ElfFile::find_section(std::string_view name) const {
  for (const Section& section : sections()) {
    if (section.name == name && section.header.sh_type != SHT_NOBITS) return section;
  }
  return std::nullopt;
}

Elf_Data& ElfFile::data_of(const Section& section) const {
  Elf_Data* data = elf_getdata(elf_getscn(elf_.get(), section.index), nullptr);
  if (data == nullptr) throw damage(formatted("the section `{}`", section.name));
  return *data;
}

Bytes ElfFile::content(const Section& section) const {
  return bytes_in(data_of(section));
}

std::vector<Symbol> ElfFile::symbols(const Section& table) const {
  Elf_Data& data = data_of(table);
  std::vector<Symbol> symbols;
  for (GElf_Sym entry; gelf_getsym(&data, static_cast<int>(symbols.size()), &entry) != nullptr;) {
    const char* name = elf_strptr(elf_.get(), table.header.sh_link, entry.st_name);
    if (name == nullptr) throw damage("the symbol table");
    symbols.push_back({name, entry});
  }
  return symbols;
}

Bytes ElfFile::build_id() const {
  for (const GElf_Phdr& segment : segments()) {
    if (segment.p_type != PT_NOTE) continue;
    const Elf_Data* notes = elf_getdata_rawchunk(elf_.get(), static_cast<s64>(segment.p_offset),
                                                 segment.p_filesz, ELF_T_NHDR);
    const Bytes id = notes != nullptr ? build_id_in_notes(bytes_in(*notes)) : Bytes();
    if (!id.empty()) return id;
  }

  // A kernel module has no segments, and a debug file's may describe the original.
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  return size > 0 ? Bytes(static_cast<const std::byte*>(id), size) : Bytes();
}

std::vector<Note> notes_in(Bytes notes) {
  constexpr size_t alignment = 4;

  std::vector<Note> all;
  for (size_t at = 0; at + sizeof(GElf_Nhdr) <= notes.size();) {
    const auto note = load<GElf_Nhdr>(&notes[at]);
    const size_t name = at + sizeof note;
    const size_t value = name + round_up(note.n_namesz, alignment);
    if (value + note.n_descsz > notes.size()) break;

    const std::string_view owner = text_of(notes.subspan(name, note.n_namesz));
    all.push_back(
        {note.n_type, owner.substr(0, owner.find('\0')), notes.subspan(value, note.n_descsz)});
    at = value + round_up(note.n_descsz, alignment);
  }
  return all;
}

Bytes build_id_in_notes(Bytes notes) {
  for (const Note& note : notes_in(notes)) {
    if (note.type == NT_GNU_BUILD_ID && note.owner == ELF_NOTE_GNU) return note.value;
  }
  return {};
}

}  // namespace perflet::binary
