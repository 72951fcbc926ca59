#include "binary/call_frames.h"

#include <cstdlib>

#include "binary/dwarf_location.h"
#include "binary/x86_64.h"

namespace perflet::binary {
namespace {

std::optional<CallFrames::Row> find_row(Dwarf_CFI* table, u64 address) {
  Dwarf_Frame* found = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &found) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);

  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame.get(), &steps, &count) != 0) return std::nullopt;
  const Location location = evaluate({steps, count}, {});
  if (location.pieces[0].kind != Location::Piece::Kind::memory) return std::nullopt;

  CallFrames::Row row{.frame_address = location.address()};
  dwarf_frame_info(frame.get(), &row.range.start, &row.range.end, nullptr);
  return row;
}

}  // namespace

std::optional<s64> CallFrames::Row::depth() const {
  if (frame_address.kind != Expression::Kind::add ||
      frame_address.operands[0] != Expression::reg(x86_64::rsp) ||
      frame_address.operands[1].kind != Expression::Kind::constant) {
    return std::nullopt;
  }
  return frame_address.operands[1].number;
}

CallFrames::CallFrames(const ElfFile& elf, std::function<Dwarf*()> dwarf)
    : for_exceptions_(dwarf_getcfi_elf(elf.handle()), dwarf_cfi_end), dwarf_(std::move(dwarf)) {}

std::optional<CallFrames::Row> CallFrames::row_at(u64 address) const {
  if (auto row = find_row(for_exceptions_.get(), address)) return row;
  return find_row(dwarf_getcfi(dwarf_()), address);
}

}  // namespace perflet::binary
