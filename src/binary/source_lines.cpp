#include "binary/source_lines.h"

#include <dwarf.h>

#include "base/error.h"

namespace perflet::binary {
namespace {

struct Listed {
  std::string_view name;
  u64 folder = 0;
};

std::string path_in(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  return formatted("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
}

// Since version 5, a list of folders or files starts by saying what its items hold.
std::vector<Listed> read_list(Cursor& header, const DwarfUnit& unit, DwarfEncoding encoding) {
  std::vector<std::pair<u64, u64>> fields(header.read<u8>());
  for (auto& [meaning, form] : fields) {
    meaning = header.read_unsigned_leb();
    form = header.read_unsigned_leb();
  }

  const u64 count = header.read_unsigned_leb();
  if (count > header.remaining()) throw Error("a line program lists {} files", count);
  std::vector<Listed> items(count);
  for (Listed& item : items) {
    for (const auto& [meaning, form] : fields) {
      const FormValue value = FormValue::read(header, form, encoding);
      if (meaning == DW_LNCT_path) item.name = unit.text(value);
      if (meaning == DW_LNCT_directory_index) item.folder = value.number;
    }
  }
  return items;
}

// Before that, items count from 1, and an empty name ends them.
std::vector<Listed> read_old_list(Cursor& header, bool is_of_files) {
  std::vector<Listed> items(1);
  for (std::string_view name; !(name = header.read_terminated_text()).empty();) {
    items.push_back({name, is_of_files ? header.read_unsigned_leb() : 0});
    if (!is_of_files) continue;
    header.read_unsigned_leb();  // Its time.
    header.read_unsigned_leb();  // Its size.
  }
  return items;
}

std::vector<std::string> read_paths(Cursor& header, const DwarfUnit& unit, DwarfEncoding encoding) {
  const bool is_old = encoding.version < 5;
  const auto folders = is_old ? read_old_list(header, false) : read_list(header, unit, encoding);
  const auto files = is_old ? read_old_list(header, true) : read_list(header, unit, encoding);
  const std::string_view base = unit.text(unit.root().folder);

  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const auto& [name, index] : files) {
    // The first folder is the compiler's own.
    const std::string path = path_in(index < folders.size() ? folders[index].name : "", name);
    paths.push_back(name.empty() || (index == 0 && !is_old) ? path : path_in(base, path));
  }
  return paths;
}

}  // namespace

class SourceLines::Program {
 public:
  // Takes the constants off the front of `header`.
  Program(Cursor& header, u16 version) : instruction_size_(header.read<u8>()) {
    header.skip(version >= 4 ? 2 : 1);
    line_base_ =
        static_cast<std::int8_t>(header.read<u8>());  // NOLINT(bugprone-signed-char-misuse)
    line_range_ = header.read<u8>();
    first_special_ = header.read<u8>();
    if (line_range_ == 0 || first_special_ == 0) {
      throw Error("a line program has a zero in its header");
    }
    operand_counts_ = header.take(first_special_ - 1);
  }

  // The rows of the next sequence. The last one only marks its end.
  std::vector<Row> run_sequence(Cursor& code) {
    std::vector<Row> rows;
    Row row{.file = 1, .line = 1};
    while (!code.at_end()) {
      const auto opcode = code.read<u8>();
      if (opcode >= first_special_) {
        const u32 step = opcode - first_special_;
        row.address += u64{step / line_range_} * instruction_size_;
        row.line += line_base_ + step % line_range_;
      } else if (opcode == 0) {
        if (!run_extended(code, row)) continue;
        rows.push_back(row);
        return rows;
      } else if (opcode != DW_LNS_copy) {
        run_standard(opcode, code, row);
        continue;
      }

      // Of the rows at one address, the last is that of the instruction.
      if (!rows.empty() && rows.back().address == row.address) rows.pop_back();
      rows.push_back(row);
    }
    return {};
  }

 private:
  // Says whether it ends the sequence.
  static bool run_extended(Cursor& code, Row& row) {
    Cursor operands(code.take(code.read_unsigned_leb()), code.order());
    const u8 opcode = operands.at_end() ? 0 : operands.read<u8>();
    if (opcode == DW_LNE_set_address) row.address = read_sized(operands, operands.remaining());
    return opcode == DW_LNE_end_sequence;
  }

  void run_standard(u8 opcode, Cursor& code, Row& row) const {
    constexpr u32 last_opcode = 255;

    switch (opcode) {
      case DW_LNS_advance_pc:
        row.address += code.read_unsigned_leb() * instruction_size_;
        return;
      case DW_LNS_advance_line:
        row.line += static_cast<u32>(code.read_signed_leb());
        return;
      case DW_LNS_set_file:
        row.file = static_cast<u32>(code.read_unsigned_leb());
        return;
      case DW_LNS_const_add_pc:
        row.address += u64{(last_opcode - first_special_) / line_range_} * instruction_size_;
        return;
      case DW_LNS_fixed_advance_pc:
        row.address += code.read<u16>();
        return;
      default:
        for (auto count = static_cast<u8>(operand_counts_[opcode - 1]); count > 0; --count) {
          code.read_unsigned_leb();
        }
    }
  }

  u32 instruction_size_;
  s32 line_base_ = 0;
  u32 line_range_ = 0;
  u32 first_special_ = 0;
  Bytes operand_counts_;
};

SourceLines::SourceLines(const DwarfUnit& unit, Bytes section, Range code) {
  if (!unit.root().line_program) return;

  DwarfEncoding encoding = unit.encoding();
  Cursor start = cursor_at(section, *unit.root().line_program, unit.sections().order);
  Cursor content = encoding.take_contribution(start);
  encoding.version = content.read<u16>();
  if (encoding.version >= 5) content.skip(2);  // The sizes of an address and of a segment.
  Cursor header(content.take(encoding.read_offset(content)), content.order());
  Program program(header, encoding.version);
  paths_ = read_paths(header, unit, encoding);

  std::vector<RangeMap::Item> extents;
  while (!content.at_end()) {
    std::vector<Row> rows = program.run_sequence(content);
    if (rows.empty() || !code.contains(rows.front().address)) continue;
    if (!std::ranges::is_sorted(rows, {}, &Row::address)) {
      std::ranges::sort(rows, {}, &Row::address);
    }
    extents.push_back(
        {{rows.front().address, rows.back().address}, static_cast<u32>(sequences_.size())});
    sequences_.push_back(std::move(rows));
  }
  code_ = RangeMap(std::move(extents));
}

const SourceLines::Row* SourceLines::row_at(u64 address) const {
  const std::optional<u32> sequence = code_.find(address);
  if (!sequence) return nullptr;
  return &*std::prev(std::ranges::upper_bound(sequences_[*sequence], address, {}, &Row::address));
}

}  // namespace perflet::binary
