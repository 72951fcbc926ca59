#include "binary/jit_dump.h"

#include <algorithm>

#include "base/cursor.h"
#include "base/error.h"
#include "base/hash_map.h"
#include "binary/unwind_table.h"

namespace perflet::binary {
namespace {

constexpr u32 magic = 0x4a695444;
constexpr size_t entry_header_size = 16;

enum class EntryKind : u32 { load = 0, move = 1, lines = 2, unwinding = 4 };

// V8 signs its dumps with this, and adds to each line's address the size of an ELF header.
constexpr u32 v8_padding = 0xdeadbeef;

}  // namespace

class JitDump::Parser {
 public:
  explicit Parser(JitDump& dump) : dump_(dump) {}

  // Returns false at the first entry that cannot be read.
  bool read_entry(Cursor& file) try {
    const auto kind = EntryKind{file.read<u32>()};
    const auto size = file.read<u32>();
    const auto time = file.read<u64>();
    Cursor in(file.take(size - u64{entry_header_size}), file.order());

    if (kind == EntryKind::load) load(in, time);
    if (kind == EntryKind::move) move(in, time);
    if (kind == EntryKind::lines) next_.lines = in.rest();
    if (kind == EntryKind::unwinding) read_unwinding(in);
    return true;
  } catch (const Error&) {
    return false;
  }

 private:
  void load(Cursor in, u64 time) {
    in.skip(2 * sizeof(u32) + sizeof(u64));
    next_.first_address = in.read<u64>();
    const auto size = in.read<u64>();
    const auto index = in.read<u64>();
    next_.name = in.read_terminated_text();
    next_.code = in.take(size);

    const auto function = static_cast<u32>(dump_.functions_.size());
    indices_.push_back(index);
    dump_.placements_.push_back({time, next_.first_address, function});
    dump_.functions_.push_back(std::exchange(next_, {}));
  }

  // Few runtimes move code, so the functions are looked up by their index only if one does.
  void move(Cursor in, u64 time) {
    for (; indexed_count_ < indices_.size(); ++indexed_count_) {
      by_index_[indices_[indexed_count_]] = indexed_count_;
    }

    in.skip(2 * sizeof(u32) + 2 * sizeof(u64));
    const auto address = in.read<u64>();
    in.skip(sizeof(u64));
    const auto moved = by_index_.find(in.read<u64>());
    if (moved != by_index_.end()) dump_.placements_.push_back({time, address, moved->second});
  }

  void read_unwinding(Cursor in) {
    const auto size = in.read<u64>();
    const auto index_size = in.read<u64>();
    next_.mapped_unwinding_size = std::min(in.read<u64>(), size);
    next_.eh_frame = in.take(size - index_size);
    next_.eh_frame_index = in.take(index_size);
  }

  JitDump& dump_;
  Function next_;
  std::vector<u64> indices_;
  u32 indexed_count_ = 0;
  HashMap<u64, u32> by_index_;
};

JitDump::JitDump(Bytes file) : file_(file) {
  constexpr size_t least_header_size = 40;
  if (file.size() >= least_header_size && load<u32>(file.data(), order_) != magic) {
    order_ = ByteOrder::big;
  }

  Cursor header(file, order_);
  if (file.size() < least_header_size || header.read<u32>() != magic) {
    throw Error("it is not a jitdump");
  }
  if (const auto version = header.read<u32>(); version > 2) {
    throw Error("its version, {}, is unknown", version);
  }
  const auto header_size = header.read<u32>();
  machine_ = header.read<u32>();
  line_bias_ = header.read<u32>() == v8_padding ? sizeof(Elf64_Ehdr) : 0;
  header.skip(sizeof(u32) + sizeof(u64));
  counts_cycles_ = (header.read<u64>() & 1) != 0;

  Cursor entries(file, order_);
  entries.skip(header_size);
  for (Parser parser(*this); is_whole_ && !entries.at_end();) {
    is_whole_ = parser.read_entry(entries);
  }
}

const JitDump::Function& JitDump::function_at(u64 offset) const {
  return *std::ranges::partition_point(
      functions_, [&](const Function& it) { return offset_of(it) + it.code.size() <= offset; });
}

std::vector<JitDump::Line> JitDump::lines_of(const Function& function) const {
  constexpr size_t least_line_size = 17;
  Cursor in(function.lines, order_);
  if (in.remaining() < 2 * sizeof(u64) || in.read<u64>() != function.first_address) return {};

  std::vector<Line> lines;
  std::string_view file;
  for (auto count = in.read<u64>(); count > 0 && in.remaining() >= least_line_size; --count) {
    const u64 offset = in.read<u64>() - function.first_address - line_bias_;
    const auto number = in.read<u32>();
    in.skip(sizeof(u32));
    if (!text_of(in.rest()).contains('\0')) break;

    // This one byte stands for the name before.
    if (const std::string_view name = in.read_terminated_text(); name != "\xff") file = name;
    if (offset < function.code.size()) lines.push_back({offset, number, file});
  }
  std::ranges::stable_sort(lines, {}, &Line::offset);
  return lines;
}

std::optional<UnwindRule> JitDump::rule_at(u64 offset) const {
  const Function& function = function_at(offset);
  if (function.eh_frame.empty() || order_ != ByteOrder::little) return std::nullopt;

  // Any will do but 0, which a table takes for a function that was dropped.
  const u64 start = offset_of(function);
  const UnwindTable::Placed rules{function.eh_frame,
                                  start + round_up(function.code.size(), sizeof(u64))};
  const size_t word_size = machine_ == EM_386 ? sizeof(u32) : sizeof(u64);
  return UnwindTable(UnwindTable::Format::eh_frame, rules, {}, word_size).rule_at(offset);
}

}  // namespace perflet::binary
