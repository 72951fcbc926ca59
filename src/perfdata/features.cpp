#include "perfdata/features.h"

#include <algorithm>
#include <bit>

#include "base/cursor.h"
#include "base/error.h"

// Most sections are written and read by one `layout` function, which hands their fields in file
// order to an Encoder or a Decoder. The irregular ones have a function for each direction.
namespace perflet::perfdata {
namespace {

constexpr size_t text_alignment = 64;

size_t padded_size(std::string_view text) {
  return round_up(text.size() + 1, text_alignment);
}

struct Encoder : ByteWriter {
  using ByteWriter::ByteWriter;

  void operator()(auto&... fields) { (put(fields), ...); }

  template <std::integral Count>
  void list(auto& items) {
    write<Count>(items.size());
    for (auto& item : items) put(item);
  }

  template <std::integral Count>
  void counted_text(const std::string& text) {
    write<Count>(text.size());
    write_bytes(bytes_of(text));
  }

  void terminated_text(const std::string& text) { write_terminated_text(text); }

  template <std::integral Integer>
  void version(Integer number) {
    write<Integer>(number);
  }

  template <class Field>
  void put(Field& field) {
    if constexpr (std::integral<Field>) {
      write<Field>(field);
    } else if constexpr (std::same_as<Field, std::string>) {
      write<u32>(padded_size(field));
      write_text(field, padded_size(field));
    } else if constexpr (std::ranges::range<Field>) {
      list<u32>(field);
    } else {
      layout(*this, field);
    }
  }
};

struct Decoder : Cursor {
  Decoder(Bytes bytes, const Header& of) : Cursor(bytes, of.order), header(of) {}

  void operator()(auto&... fields) { (get(fields), ...); }

  // Nothing is reserved, so a false count runs out of bytes rather than memory.
  template <std::integral Count>
  void list(auto& items) {
    for (auto count = read<Count>(); count > 0; --count) get(items.emplace_back());
  }

  template <std::integral Count>
  void counted_text(std::string& text) {
    text = text_of(take(read<Count>()));
  }

  void terminated_text(std::string& text) { text = read_terminated_text(); }

  template <std::integral Integer>
  void version(Integer known) {
    if (const auto found = read<Integer>(); found != known) {
      throw Error("unknown version {}", found);
    }
  }

  template <class Field>
  void get(Field& field) {
    if constexpr (std::integral<Field>) {
      field = read<Field>();
    } else if constexpr (std::same_as<Field, std::string>) {
      field = read_text(read<u32>());
    } else if constexpr (std::ranges::range<Field>) {
      list<u32>(field);
    } else {
      layout(*this, field);
    }
  }

  const Header& header;
};

template <Feature number>
void layout(Encoder& out, TextSection<number>& section) {
  out(section.text);
}

// Old perfs left the section empty when they did not know the answer.
template <Feature number>
void layout(Decoder& in, TextSection<number>& section) {
  if (!in.at_end()) in(section.text);
}

// clang-format off
void layout(auto& io, CpuCount& it)                 { io(it.available, it.online); }
void layout(auto& io, TotalMemory& it)              { io(it.kilobytes); }
void layout(auto& io, CommandLine& it)              { io(it.words); }
void layout(auto& io, NumaTopology& it)             { io(it.nodes); }
void layout(auto& io, NumaTopology::Node& it)       { io(it.number, it.total_kilobytes,
                                                         it.free_kilobytes, it.cpus); }
void layout(auto& io, PmuMappings& it)              { io(it.pmus); }
void layout(auto& io, PmuMappings::Pmu& it)         { io(it.type, it.name); }
void layout(auto& io, GroupDescriptions& it)        { io(it.groups); }
void layout(auto& io, GroupDescriptions::Group& it) { io(it.name, it.leader, it.size); }
void layout(auto& io, Caches::Cache& it)            { io(it.level, it.line_size, it.sets, it.ways,
                                                         it.type, it.size, it.cpus); }
void layout(auto& io, SampleTime& it)               { io(it.first, it.last); }
void layout(auto& io, ClockResolution& it)          { io(it.nanoseconds); }
void layout(auto& io, DirectoryFormat& it)          { io(it.version); }
void layout(auto& io, Compression& it)              { io(it.version, it.type, it.level, it.ratio,
                                                         it.largest_piece); }
void layout(auto& io, Capability& it)               { io(it.name, it.value); }
void layout(auto& io, CpuPmuCapabilities& it)       { io(it.capabilities); }
void layout(auto& io, HybridTopology& it)           { io(it.pmus); }
void layout(auto& io, HybridTopology::Pmu& it)      { io(it.name, it.cpus); }
void layout(auto& io, PmuCapabilities& it)          { io(it.pmus); }
void layout(auto& io, PmuCapabilities::Pmu& it)     { io(it.capabilities, it.name); }
// clang-format on

void layout(auto& io, Caches& section) {
  io.version(u32{1});
  io(section.caches);
}

void layout(auto& io, ClockData& section) {
  io.version(u32{1});
  io(section.clock_id, section.wall_nanoseconds, section.clock_nanoseconds);
}

void layout(auto& io, MemoryTopology& section) {
  io.version(u64{1});
  io(section.block_size);
  io.template list<u64>(section.nodes);
}

void layout(Encoder& out, MemoryTopology::Node& node) {
  u64 bit_count = node.blocks.empty() ? 0 : std::ranges::max(node.blocks) + 1;
  std::vector<u64> bitmap(round_up(bit_count, 64) / 64);
  for (const u64 block : node.blocks) bitmap[block / 64] |= u64{1} << block % 64;

  out(node.number, bit_count, bit_count);
  for (u64& word : bitmap) out(word);
}

void layout(Decoder& in, MemoryTopology::Node& node) {
  u64 bit_count = 0;
  in(node.number, bit_count, bit_count);
  for (u64 first = 0; first < bit_count; first += 64) {
    for (auto word = in.read<u64>(); word != 0; word &= word - 1) {
      node.blocks.push_back(first + std::countr_zero(word));
    }
  }
}

void layout(Encoder& out, CpuTopology& section) {
  out(section.sockets, section.cores);
  for (auto& cpu : section.cpus) out(cpu.core, cpu.socket);
  if (section.dies.empty()) return;

  out(section.dies);
  for (auto& cpu : section.cpus) out(cpu.die);
}

// The section grew twice, and only its size tells which parts it has.
void layout(Decoder& in, CpuTopology& section) {
  in(section.sockets, section.cores);

  const u32 cpu_count = in.header.get<CpuCount>().value_or(CpuCount{}).available;
  if (cpu_count == 0 || in.remaining() / (2 * sizeof(s32)) < cpu_count) return;
  section.cpus.resize(cpu_count);
  for (auto& cpu : section.cpus) in(cpu.core, cpu.socket);

  if (in.remaining() / sizeof(s32) <= cpu_count) return;
  in(section.dies);
  for (auto& cpu : section.cpus) in(cpu.die);
}

void layout(Encoder& out, EventDescriptions& section) {
  const size_t length = attribute_length(section.events);
  out.write<u32>(section.events.size());
  out.write<u32>(length);
  for (Event& event : section.events) {
    event.attribute.encode(out, length);
    out.write<u32>(event.ids.size());
    out(event.name);
    for (u64& id : event.ids) out(id);
  }
}

void layout(Decoder& in, EventDescriptions& section) {
  u32 count = 0;
  u32 length = 0;
  for (in(count, length); count > 0; --count) {
    Event& event =
        section.events.emplace_back(Event{Attribute::decode(in.take(length), in.order())});
    u32 id_count = 0;
    for (in(id_count, event.name); id_count > 0; --id_count) in(event.ids.emplace_back());
  }
}

// An entry is framed like a record, so that pipes can carry it as one.
constexpr size_t build_id_entry_size = 36;
constexpr size_t build_id_spare_bytes = 3;
constexpr u16 build_id_has_size = 1 << 15;

void layout(Encoder& out, BuildIds& section) {
  for (auto& file : section.files) {
    out.write<u32>(0);
    out.write<u16>(file.cpu_mode | build_id_has_size);
    out.write<u16>(build_id_entry_size + padded_size(file.path));
    out(file.machine_pid);
    out.write_bytes(file.id.padded);
    out(file.id.size);
    out.write_zeros(build_id_spare_bytes);
    out.write_text(file.path, padded_size(file.path));
  }
}

void layout(Decoder& in, BuildIds& section) {
  while (!in.at_end()) {
    u32 type = 0;
    u16 misc = 0;
    u16 size = 0;
    auto& file = section.files.emplace_back();
    in(type, misc, size, file.machine_pid);
    if (size < build_id_entry_size) throw Error("an entry is {} bytes long", size);

    const Bytes id = in.take(BuildId::capacity);
    const size_t id_size = std::min<size_t>(in.read<u8>(), id.size());
    in.skip(build_id_spare_bytes);
    file.cpu_mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    file.id = BuildId::from((misc & build_id_has_size) != 0 ? id.first(id_size) : id);
    file.path = in.read_text(size - build_id_entry_size);
  }
}

void layout(auto& io, AuxtraceIndex& section) {
  u64 count = section.records.size();
  io(count);
  for (u64 i = 0; i < count; ++i) {
    if (i == section.records.size()) section.records.emplace_back();
    io(section.records[i].offset, section.records[i].size);
  }
}

void format_list(auto& io, std::vector<std::string>& formats) {
  auto count = static_cast<u32>(formats.size());
  io(count);
  for (u32 i = 0; i < count; ++i) {
    if (i == formats.size()) formats.emplace_back();
    io.template counted_text<u64>(formats[i]);
  }
}

void layout(auto& io, TracingData::System& system) {
  io.terminated_text(system.name);
  format_list(io, system.formats);
}

void tracefs_file(auto& io, std::string_view expected_name, std::string& content) {
  std::string name(expected_name);
  io.terminated_text(name);
  if (name != expected_name) throw Error("`{}` is missing", expected_name);
  io.template counted_text<u64>(content);
}

void layout(auto& io, TracingData& section) {
  const std::string magic = "\x17\x08\x44tracing";
  std::string signature = magic + "0.6";
  u8 is_big_endian = io.order() == ByteOrder::big;
  io.terminated_text(signature);
  if (!signature.starts_with(magic)) throw Error("it is not tracing data");
  io(is_big_endian, section.long_size, section.page_size);

  tracefs_file(io, "header_page", section.header_page);
  tracefs_file(io, "header_event", section.header_event);
  format_list(io, section.ftrace_formats);
  io(section.systems);
  io.template counted_text<u32>(section.kallsyms);
  io.template counted_text<u32>(section.printk_formats);
  if (signature >= magic + "0.6") io.template counted_text<u64>(section.saved_command_lines);
}

}  // namespace

template <class Section>
void Header::set(Section section) {
  Encoder out(order);
  out(section);
  features[Section::feature] = out.release();
}

template <class Section>
std::optional<Section> Header::get() const {
  const auto found = features.find(Section::feature);
  if (found == features.end()) return std::nullopt;

  try {
    Section section;
    Decoder(found->second, *this)(section);
    return section;
  } catch (const Error& error) {
    throw error.within(formatted("feature section {}", std::to_underlying(Section::feature)));
  }
}

#define PERFLET_SECTION(Section)      \
  template void Header::set(Section); \
  template std::optional<Section> Header::get() const

PERFLET_SECTION(Arch);
PERFLET_SECTION(AuxtraceIndex);
PERFLET_SECTION(BuildIds);
PERFLET_SECTION(Caches);
PERFLET_SECTION(ClockData);
PERFLET_SECTION(ClockResolution);
PERFLET_SECTION(CommandLine);
PERFLET_SECTION(Compression);
PERFLET_SECTION(CpuCount);
PERFLET_SECTION(CpuDescription);
PERFLET_SECTION(CpuId);
PERFLET_SECTION(CpuPmuCapabilities);
PERFLET_SECTION(CpuTopology);
PERFLET_SECTION(DirectoryFormat);
PERFLET_SECTION(EventDescriptions);
PERFLET_SECTION(GroupDescriptions);
PERFLET_SECTION(Hostname);
PERFLET_SECTION(HybridTopology);
PERFLET_SECTION(MemoryTopology);
PERFLET_SECTION(NumaTopology);
PERFLET_SECTION(OsRelease);
PERFLET_SECTION(PmuCapabilities);
PERFLET_SECTION(PmuMappings);
PERFLET_SECTION(SampleTime);
PERFLET_SECTION(TotalMemory);
PERFLET_SECTION(TracingData);
PERFLET_SECTION(Version);

}  // namespace perflet::perfdata
