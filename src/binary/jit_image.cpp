#include "binary/jit_image.h"

#include <dwarf.h>
#include <elf.h>

#include "base/numbering.h"

namespace perflet::binary {
namespace {

constexpr u16 dwarf_version = 4;

template <class Value>
Bytes bytes_of_value(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

void write_each(ByteWriter& out, std::initializer_list<u8> bytes) {
  out.write_bytes(std::as_bytes(std::span(bytes)));
}

// Valid as a signed and as an unsigned number of DWARF's, as far as `value` is one.
void write_leb(ByteWriter& out, s64 value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) out.write<u8>(0x80 | (value & 0x7f));
  out.write<u8>(value & 0x7f);
}

// The content of a DWARF unit, after its length.
Buffer unit_of(Bytes content) {
  ByteWriter out;
  out.write<u32>(sizeof dwarf_version + content.size());
  out.write<u16>(dwarf_version);
  out.write_bytes(content);
  return out.release();
}

// Each section's content goes at the end of the file so far.
class Sections {
 public:
  explicit Sections(size_t header_room) {
    file.write_zeros(header_room);
    add("", {}, {});
  }

  const Elf64_Shdr& add(std::string_view name, Elf64_Shdr header, Bytes content) {
    header.sh_name = names_.size();
    names_.write_terminated_text(name);
    file.write_zeros(round_up(file.size(), std::max<u64>(header.sh_addralign, 1)) - file.size());
    header.sh_offset = name.empty() ? 0 : file.size();
    header.sh_addr = (header.sh_flags & SHF_ALLOC) != 0 ? header.sh_offset : 0;
    header.sh_size = content.size();
    file.write_bytes(content);
    return headers_.emplace_back(header);
  }

  u32 count() const { return headers_.size(); }

  void finish(Elf64_Ehdr header, std::span<const Elf64_Phdr> segments, Buffer& result) {
    constexpr std::string_view own_name = ".shstrtab";
    ByteWriter all_names = names_;
    all_names.write_terminated_text(own_name);
    header.e_shstrndx = count();
    add(own_name, {.sh_type = SHT_STRTAB}, all_names.bytes());

    file.write_zeros(round_up(file.size(), sizeof(u64)) - file.size());
    header.e_shoff = file.size();
    header.e_shnum = count();
    header.e_phnum = segments.size();
    for (const Elf64_Shdr& section : headers_) file.write_bytes(bytes_of_value(section));

    result = file.release();
    store(result.data(), header);
    std::ranges::copy(std::as_bytes(segments), &result[sizeof header]);
  }

  ByteWriter file;

 private:
  ByteWriter names_;
  std::deque<Elf64_Shdr> headers_;
};

Elf64_Phdr segment_of(u32 type, u32 flags, u64 start, u64 end) {
  return {type, flags, start, start, start, end - start, end - start, sizeof(u32)};
}

Elf64_Ehdr header_for(u16 machine) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
          .e_type = ET_DYN,
          .e_machine = machine,
          .e_version = EV_CURRENT,
          .e_phoff = sizeof(Elf64_Ehdr),
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_phentsize = sizeof(Elf64_Phdr),
          .e_shentsize = sizeof(Elf64_Shdr)};
}

// Of all that the file has so far, and as long as a linker's.
std::array<std::byte, 20> build_id_of(Bytes content) {
  std::array<std::byte, 20> id{};
  store(id.data(), XXH3_128bits(content.data(), content.size()));
  store(&id[sizeof(XXH128_hash_t)], static_cast<u32>(content.size()));
  return id;
}

Buffer note_of(Bytes build_id) {
  ByteWriter note;
  note.write_bytes(bytes_of_value(
      Elf64_Nhdr{sizeof ELF_NOTE_GNU, static_cast<u32>(build_id.size()), NT_GNU_BUILD_ID}));
  note.write_terminated_text(ELF_NOTE_GNU);
  note.write_bytes(build_id);
  return note.release();
}

}  // namespace

u64 JitImage::add(const JitDump::Function& function) {
  constexpr size_t alignment = 16;
  const u64 offset = round_up(text_end_, alignment);
  members_.push_back({&function, offset});
  text_end_ = offset + function.code.size();
  return offset;
}

JitImage::Finished JitImage::finish() const {
  constexpr u16 text_index = 1;
  ByteWriter text;
  ByteWriter symbols;
  ByteWriter names;
  symbols.write_zeros(sizeof(Elf64_Sym));
  names.write_zeros(1);
  for (const auto& [function, offset] : members_) {
    text.write_zeros(offset - text_start - text.size());
    text.write_bytes(function->code);
    symbols.write_bytes(bytes_of_value(Elf64_Sym{static_cast<u32>(names.size()),
                                                 ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT,
                                                 text_index, offset, function->code.size()}));
    names.write_terminated_text(function->name);
  }

  Sections out(text_start);
  std::vector<Elf64_Phdr> segments(1);
  out.add(".text", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}, text.bytes());
  if (const JitDump::Function& first = *members_[0].function;
      members_.size() == 1 && !first.eh_frame.empty()) {
    out.add(".eh_frame",
            {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = sizeof(u64)},
            first.eh_frame);
    const u64 index = out.add(".eh_frame_hdr", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC},
                              first.eh_frame_index)
                          .sh_offset;
    segments.push_back(segment_of(PT_GNU_EH_FRAME, PF_R, index, out.file.size()));
  }
  segments[0] = segment_of(PT_LOAD, PF_R | PF_X, text_start, out.file.size());

  out.add(".symtab",
          {.sh_type = SHT_SYMTAB,
           .sh_link = out.count() + 1,
           .sh_info = 1,
           .sh_addralign = sizeof(u64),
           .sh_entsize = sizeof(Elf64_Sym)},
          symbols.bytes());
  out.add(".strtab", {.sh_type = SHT_STRTAB}, names.bytes());
  if (const Buffer lines = line_table(); !lines.empty()) {
    ByteWriter layout;
    write_each(layout, {1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_stmt_list, DW_FORM_sec_offset,
                        DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0, 0});
    out.add(".debug_abbrev", {.sh_type = SHT_PROGBITS}, layout.bytes());
    out.add(".debug_info", {.sh_type = SHT_PROGBITS}, compilation_unit());
    out.add(".debug_line", {.sh_type = SHT_PROGBITS}, lines);
  }

  Finished result{.build_id = build_id_of(out.file.bytes())};
  const u64 note = out.add(".note.gnu.build-id", {.sh_type = SHT_NOTE, .sh_addralign = sizeof(u32)},
                           note_of(result.build_id))
                       .sh_offset;
  segments.push_back(segment_of(PT_NOTE, PF_R, note, out.file.size()));
  out.finish(header_for(dump_.machine()), segments, result.file);
  return result;
}

// Empty if no function has lines.
Buffer JitImage::line_table() const {
  StringTable files;
  ByteWriter program;
  for (const auto& [function, start] : members_) {
    JitDump::Line previous{.number = 1};
    const std::vector<JitDump::Line> lines = dump_.lines_of(*function);
    if (lines.empty()) continue;

    const auto advance = [&](u8 instruction, s64 amount) {
      program.write<u8>(instruction);
      write_leb(program, amount);
    };
    write_each(program, {0, 1 + sizeof(u64), DW_LNE_set_address});
    program.write<u64>(start);
    for (const JitDump::Line& line : lines) {
      advance(DW_LNS_set_file, files.add(line.file.empty() ? "??" : line.file) + 1);
      advance(DW_LNS_advance_pc, static_cast<s64>(line.offset - previous.offset));
      advance(DW_LNS_advance_line, s64{line.number} - previous.number);
      program.write<u8>(DW_LNS_copy);
      previous = line;
    }
    advance(DW_LNS_advance_pc, static_cast<s64>(function->code.size() - previous.offset));
    write_each(program, {0, 1, DW_LNE_end_sequence});
  }
  if (files.strings().empty()) return {};

  // Six settings, the operand counts of the twelve standard instructions, and no folders.
  ByteWriter header;
  write_each(header, {1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0});
  for (const std::string& file : files.strings()) {
    header.write_terminated_text(file);
    header.write_zeros(3);
  }
  header.write_zeros(1);

  ByteWriter content;
  content.write<u32>(header.size());
  content.write_bytes(header.bytes());
  content.write_bytes(program.bytes());
  return unit_of(content.bytes());
}

// Its one entry covers all the code, and leads to the table of lines.
Buffer JitImage::compilation_unit() const {
  ByteWriter content;
  content.write<u32>(0);
  write_each(content, {sizeof(u64), 1});
  content.write<u32>(0);
  content.write<u64>(text_start);
  content.write<u64>(text_end_);
  return unit_of(content.bytes());
}

}  // namespace perflet::binary
