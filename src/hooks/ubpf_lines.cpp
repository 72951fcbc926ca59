#include "hooks/ubpf_lines.h"

#include <algorithm>

#include "base/cursor.h"
#include "base/error.h"

namespace perflet::hooks {
namespace {

struct ExtensionHeader {
  u32 magic_and_version;
  u32 size;
  u32 functions_offset;
  u32 functions_size;
  u32 lines_offset;  // From the end of the header.
  u32 lines_size;
};

Bytes line_table_in(Bytes extension) {
  const auto header = load<ExtensionHeader>(Cursor(extension).take(sizeof(ExtensionHeader)).data());
  Cursor whole(extension);
  whole.skip(u64{header.size} + header.lines_offset);
  return whole.take(header.lines_size);
}

}  // namespace

std::vector<bpf_line_info> read_lines(Bytes extension, const btf& types,
                                      const SectionStarts& starts) {
  Cursor table(line_table_in(extension));
  if (table.at_end()) return {};
  const u32 record_size = table.read<u32>();
  if (record_size < sizeof(bpf_line_info)) throw Error("the object's table of lines is damaged");

  std::vector<bpf_line_info> lines;
  while (!table.at_end()) {
    const char* section = btf__str_by_offset(&types, table.read<u32>());
    Cursor records(table.take_array(table.read<u32>(), record_size));
    const auto start = starts.find(section != nullptr ? section : "");
    while (start != starts.end() && !records.at_end()) {
      auto line = load<bpf_line_info>(records.take(record_size).data());
      line.insn_off = start->second + line.insn_off / sizeof(bpf_insn);
      lines.push_back(line);
    }
  }
  std::ranges::stable_sort(lines, {}, &bpf_line_info::insn_off);
  return lines;
}

}  // namespace perflet::hooks
