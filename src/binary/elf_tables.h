#pragma once

#include "base/byte_order.h"
#include "binary/elf_file.h"

// Tables of a mapped ELF file, read where they lie. Unlike libelf's, any thread may use them.
namespace perflet::binary {

// The rows of one section, in the file's class and byte order.
class ElfTable {
 public:
  size_t size() const { return rows_.size() / row_size_; }

 protected:
  ElfTable(const ElfFile& file, const Section& section, size_t narrow_size, size_t wide_size)
      : rows_(file.stored(section)),
        order_(file.order()),
        is_wide_(file.is_64_bit()),
        row_size_(is_wide_ ? wide_size : narrow_size) {}

  template <class Row>
  Row row(size_t index) const {
    Row value{};
    std::memcpy(&value, &rows_[index * row_size_], std::min(sizeof value, row_size_));
    return value;
  }

  template <class Integer>
  Integer native(Integer value) const {
    return in_order(value, order_);
  }

  bool is_wide() const { return is_wide_; }

 private:
  Bytes rows_;
  ByteOrder order_;
  bool is_wide_;
  size_t row_size_;
};

class SymbolRows : public ElfTable {
 public:
  SymbolRows(const ElfFile& file, const Section& section)
      : ElfTable(file, section, sizeof(Elf32_Sym), sizeof(Elf64_Sym)) {
    if (const Section* names = file.section_at(section.header.sh_link)) {
      names_ = text_of(file.stored(*names));
    }
  }

  GElf_Sym operator[](size_t index) const {
    return is_wide() ? widen(row<Elf64_Sym>(index)) : widen(row<Elf32_Sym>(index));
  }

  std::string_view names() const { return names_; }

  // Empty if there is no such row.
  std::string_view name_at(size_t index) const {
    return index < size() ? terminated_text(names_, (*this)[index].st_name) : "";
  }

 private:
  GElf_Sym widen(const auto& symbol) const {
    return {.st_name = native(symbol.st_name),
            .st_info = symbol.st_info,
            .st_other = symbol.st_other,
            .st_shndx = native(symbol.st_shndx),
            .st_value = native(symbol.st_value),
            .st_size = native(symbol.st_size)};
  }

  std::string_view names_;
};

// With or without addends, which are then 0.
class RelocationRows : public ElfTable {
 public:
  RelocationRows(const ElfFile& file, const Section& section)
      : ElfTable(file, section,
                 section.header.sh_type == SHT_RELA ? sizeof(Elf32_Rela) : sizeof(Elf32_Rel),
                 section.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {}

  GElf_Rela operator[](size_t index) const {
    if (is_wide()) {
      const auto wide = row<Elf64_Rela>(index);
      return {native(wide.r_offset), native(wide.r_info), native(wide.r_addend)};
    }
    const auto narrow = row<Elf32_Rela>(index);
    const u32 info = native(narrow.r_info);
    return {native(narrow.r_offset), GELF_R_INFO(ELF32_R_SYM(info), ELF32_R_TYPE(info)),
            native(narrow.r_addend)};
  }
};

}  // namespace perflet::binary
