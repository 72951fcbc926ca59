#include "views/record_text.h"

#include <sys/mman.h>

#include "base/format.h"
#include "base/text_buffer.h"
#include "perfdata/side_band.h"
#include "views/number_text.h"

namespace perflet::views {
namespace {

using namespace perfdata;

std::string mapping_text(const Record& record) {
  const Mmap2 mapping = Mmap2::decode_either(record);
  const Mmap& map = mapping.map;
  std::string identity;
  std::string rights(1, map.is_data ? 'r' : 'x');

  if (record.type() == RecordType::mmap2) {
    identity = (record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0
                   ? formatted(" <{}>", in_hex(mapping.build_id))
                   : formatted(" {:02x}:{:02x} {} {}", mapping.device_major, mapping.device_minor,
                               mapping.inode, mapping.inode_generation);
    const auto letter = [&](u32 right, char yes) {
      return (mapping.protection & right) != 0 ? yes : '-';
    };
    rights = {letter(PROT_READ, 'r'), letter(PROT_WRITE, 'w'), letter(PROT_EXEC, 'x'),
              (mapping.flags & MAP_SHARED) != 0 ? 's' : 'p'};
  }
  return formatted(" {}/{}: [{}({}) @ {}{}]: {} {}", map.pid, map.tid, hex(map.start),
                   hex(map.length), hex(map.file_offset), identity, rights, one_line(map.path));
}

std::string switch_text(const Record& record) {
  const bool is_out = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT) != 0;
  const bool is_preempted = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  std::string text = formatted(" {:11}", !is_out ? "IN" : is_preempted ? "OUT preempt" : "OUT");
  if (record.type() == RecordType::context_switch) return text;

  Cursor in = record.body();
  const auto pid = in.read<s32>();
  return formatted("{}  {} pid/tid: {:5}/{:<5}", text, is_out ? "next" : "prev", pid,
                   in.read<s32>());
}

std::string namespaces_text(Cursor in) {
  static constexpr auto names =
      std::to_array<std::string_view>({"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"});
  const auto pid = in.read<s32>();
  const auto tid = in.read<s32>();
  const auto count = in.read<u64>();

  std::string text = formatted(" {}/{} - nr_namespaces: {}\n\t\t[", pid, tid, count);
  for (u64 i = 0; i < count; ++i) {
    if (i != 0) text += i % 4 == 0 ? ", \n\t\t " : ", ";
    const auto device = in.read<u64>();
    text += formatted("{}/{}: {}/{}", i, i < names.size() ? names[i] : "UNKNOWN", device,
                      hex(in.read<u64>()));
  }
  return text + ']';
}

std::string text_poke_text(Cursor in, const CodeNamer& namer) {
  constexpr size_t row_size = 16;
  const auto address = in.read<u64>();
  const std::array sizes{in.read<u16>(), in.read<u16>()};

  std::string text = formatted(" {:x} ", address);
  if (const auto name = namer(address)) {
    text += formatted("{}+{:#x}", one_line(name->function), name->offset);
  }
  text += formatted(" old len {} new len {}", sizes[0], sizes[1]);
  for (size_t i = 0; i < sizes.size(); ++i) {
    for (Cursor bytes(in.take(sizes[i])); !bytes.at_end();) {
      text += formatted("\n{:>15} bytes: {}", i == 0 ? "Old" : "New",
                        hex_digits(bytes.take(std::min(row_size, bytes.remaining())), " "));
    }
  }
  return text;
}

std::string body_text(const Record& record, const CodeNamer& namer) {
  Cursor in = record.body();
  switch (record.type()) {
    case RecordType::comm: {
      const auto [pid, tid, name, is_exec] = Comm::decode(record);
      return formatted("{}: {}:{}/{}", is_exec ? " exec" : "", one_line(name), pid, tid);
    }
    case RecordType::fork:
    case RecordType::exit: {
      const Fork task = Fork::decode(record);
      return formatted("({}:{}):({}:{})", task.pid, task.tid, task.parent_pid, task.parent_tid);
    }
    case RecordType::mmap:
    case RecordType::mmap2:
      return mapping_text(record);
    case RecordType::context_switch:
    case RecordType::context_switch_cpu_wide:
      return switch_text(record);
    case RecordType::namespaces:
      return namespaces_text(in);
    case RecordType::cgroup: {
      const auto id = in.read<u64>();
      return formatted(" cgroup: {} {}", id, one_line(in.read_terminated_text()));
    }
    case RecordType::lost:
      return formatted(" lost {}", Lost::decode(record).count);
    case RecordType::ksymbol: {
      const auto [address, length, type, flags, name] = Ksymbol::decode(record);
      return formatted(" addr {:x} len {} type {} flags {:#x} name {}", address, length, type,
                       flags, one_line(name));
    }
    case RecordType::bpf_event: {
      const std::array<u32, 3> values{in.read<u16>(), in.read<u16>(), in.read<u32>()};
      return formatted(" type {}, flags {}, id {}", values[0], values[1], values[2]);
    }
    case RecordType::text_poke:
      return text_poke_text(in, namer);
    default:
      return "";
  }
}

}  // namespace

std::string record_text(const Record& record, const CodeNamer& namer) {
  return formatted("PERF_RECORD_{}{}\n", name_of(record.type()), body_text(record, namer));
}

}  // namespace perflet::views
