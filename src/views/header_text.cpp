#include "views/header_text.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <ranges>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text_buffer.h"
#include "perfdata/features.h"
#include "views/bit_names.h"
#include "views/bpf_text.h"
#include "views/event_text.h"
#include "views/number_text.h"

namespace perflet::views {
namespace {

using namespace perfdata;
using namespace std::string_literals;

std::string seconds(u64 nanoseconds) {
  return formatted("{}.{:06}", nanoseconds / nanoseconds_per_second,
                   nanoseconds % nanoseconds_per_second / 1000);
}

// "0-3,8" for sorted numbers.
std::string ranges_text(std::span<const u64> numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += formatted("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += formatted("-{}", numbers[last]);
  }
  return text;
}

std::string capabilities_text(std::string_view pmu, std::span<const Capability> capabilities) {
  std::string list;
  for (const auto& [name, value] : capabilities) {
    list += formatted("{}{}={}", list.empty() ? "" : ", ", name, value);
  }
  return formatted("# {} pmu capabilities: {}\n", pmu, list.empty() ? "not available" : list);
}

// clang-format off
std::string describe(const Hostname& it)       { return formatted("# hostname : {}\n", it.text); }
std::string describe(const OsRelease& it)      { return formatted("# os release : {}\n", it.text); }
std::string describe(const Version& it)        { return formatted("# perf version : {}\n", it.text); }
std::string describe(const Arch& it)           { return formatted("# arch : {}\n", it.text); }
std::string describe(const CpuDescription& it) { return formatted("# cpudesc : {}\n", it.text); }
std::string describe(const CpuId& it)          { return formatted("# cpuid : {}\n", it.text); }
// clang-format on

std::string describe(const CpuCount& count) {
  return formatted("# nrcpus online : {}\n# nrcpus avail : {}\n", count.online, count.available);
}

std::string describe(const TotalMemory& memory) {
  return formatted("# total memory : {} kB\n", memory.kilobytes);
}

std::string describe(const CommandLine& command) {
  std::string text = "# cmdline : ";
  for (const std::string& word : command.words) {
    for (const char letter : word) text.append(letter == '\'' ? "\\" : "").append(1, letter);
    text += ' ';
  }
  return text + "\n";
}

std::string describe(const CpuTopology& topology) {
  std::string text;
  for (const auto& cpus : topology.sockets) text += formatted("# sibling sockets : {}\n", cpus);
  for (const auto& cpus : topology.dies) text += formatted("# sibling dies    : {}\n", cpus);
  for (const auto& cpus : topology.cores) text += formatted("# sibling threads : {}\n", cpus);

  if (topology.cpus.empty()) text += "# Core ID and Socket ID information is not available\n";
  for (size_t number = 0; const auto& [core, socket, die] : topology.cpus) {
    text += formatted("# CPU {}: Core ID {}, {}Socket ID {}\n", number++, core,
                      topology.dies.empty() ? "" : formatted("Die ID {}, ", die), socket);
  }
  return text;
}

std::string describe(const NumaTopology& topology) {
  std::string text;
  for (const auto& [number, total, free, cpus] : topology.nodes) {
    text += formatted("# node{} meminfo  : total = {} kB, free = {} kB\n", number, total, free);
    text += formatted("# node{} cpu list : {}\n", number, cpus);
  }
  return text;
}

std::string describe(const PmuMappings& mappings) {
  std::string list;
  for (const auto& [type, name] : mappings.pmus) {
    list += formatted("{}{} = {}", list.empty() ? "" : ", ", name, type);
  }
  return formatted("# pmu mappings: {}\n", list.empty() ? "not available" : list);
}

std::string describe(const Caches& section) {
  std::string text = "# CPU cache info:\n";
  for (const Caches::Cache& it : section.caches) {
    text += formatted("#  L{} {:15} {:>8} [{}]\n", it.level, it.type, it.size, it.cpus);
  }
  return text;
}

std::string describe(const SampleTime& time) {
  return formatted("# time of first sample : {}\n# time of last sample : {}\n", seconds(time.first),
                   seconds(time.last)) +
         formatted("# sample duration : {:10.3f} ms\n", in_milliseconds(time.last - time.first));
}

std::string describe(const MemoryTopology& topology) {
  std::string text = formatted("# memory nodes (nr {}, block size {:#x}):\n", topology.nodes.size(),
                               topology.block_size);
  for (const auto& [number, blocks] : topology.nodes) {
    text += formatted("#  {:3} [{}]: {}\n", number, rough_size(blocks.size() * topology.block_size),
                      ranges_text(blocks));
  }
  return text;
}

// This is a frequency only for a resolution of 1 ns, which every clock in use has.
std::string describe(const ClockResolution& resolution) {
  return formatted("# clockid frequency: {} MHz\n", resolution.nanoseconds * 1000);
}

std::string describe(const DirectoryFormat& directory) {
  return formatted("# directory data version : {}\n", directory.version);
}

std::string describe(const Compression& it) {
  return formatted("# compressed : {}, level = {}, ratio = {}\n",
                   it.type == Compression::zstd ? "Zstd" : "Unknown", it.level, it.ratio);
}

std::string describe(const CpuPmuCapabilities& section) {
  return capabilities_text("cpu", section.capabilities);
}

std::string describe(const ClockData& data) {
  const auto known = name_at(
      {"realtime", "monotonic", "", "", "monotonic_raw", "", "", "boottime", "", "", "", "tai"},
      data.clock_id);
  const std::string_view clock = known.empty() ? "(not found)" : known;
  const u64 wall = data.wall_nanoseconds;
  return formatted("# clockid: {} ({})\n", clock, data.clock_id) +
         formatted("# reference time: {}.{:06} = {} (TOD) = {}.{:09} ({})\n",
                   local_time(static_cast<std::time_t>(wall / nanoseconds_per_second), "%F %T"),
                   wall % nanoseconds_per_second / 1000, seconds(wall),
                   data.clock_nanoseconds / nanoseconds_per_second,
                   data.clock_nanoseconds % nanoseconds_per_second, clock);
}

std::string describe(const HybridTopology& topology) {
  std::string text = "# hybrid cpu system:\n";
  for (const auto& [name, cpus] : topology.pmus) {
    text += formatted("# {} cpu list : {}\n", name, cpus);
  }
  return text;
}

std::string describe(const PmuCapabilities& section) {
  std::string text;
  for (const auto& [name, capabilities] : section.pmus) {
    text += capabilities_text(name, capabilities);
  }
  return text;
}

template <class Section>
std::string section_text(const Header& header) {
  return describe(header.get<Section>().value());
}

std::string groups_text(const Header& header) {
  std::string text;
  const auto section = header.get<GroupDescriptions>().value();
  for (const auto& [name, leader, size] : section.groups) {
    if (size < 2 || u64{leader} + size > header.events.size()) continue;
    const auto members = std::span(header.events).subspan(leader, size);
    text += formatted("# group: {}{{{}}}\n", name == "{anon_group}" ? "" : name,
                      joined(std::views::transform(members, &Event::name), ","));
  }
  return text;
}

struct Topic {
  Feature feature;
  std::string (*text)(const Header&);
  bool is_long = false;
};

constexpr auto topics = std::to_array<Topic>({
    {Feature::hostname, section_text<Hostname>},
    {Feature::os_release, section_text<OsRelease>},
    {Feature::version, section_text<Version>},
    {Feature::arch, section_text<Arch>},
    {Feature::cpu_count, section_text<CpuCount>},
    {Feature::cpu_description, section_text<CpuDescription>},
    {Feature::cpu_id, section_text<CpuId>},
    {Feature::total_memory, section_text<TotalMemory>},
    {Feature::command_line, section_text<CommandLine>},
    {Feature::event_descriptions, event_descriptions_text},
    {Feature::cpu_topology, section_text<CpuTopology>, true},
    {Feature::numa_topology, section_text<NumaTopology>, true},
    {Feature::branch_stack,
     [](const Header&) { return "# contains samples with branch stack\n"s; }},
    {Feature::pmu_mappings, section_text<PmuMappings>},
    {Feature::group_descriptions, groups_text},
    {Feature::auxtrace,
     [](const Header&) { return "# contains AUX area data (e.g. instruction trace)\n"s; }},
    {Feature::stat, [](const Header&) { return "# contains stat data\n"s; }},
    {Feature::caches, section_text<Caches>, true},
    {Feature::sample_time, section_text<SampleTime>},
    {Feature::memory_topology, section_text<MemoryTopology>, true},
    {Feature::clock_resolution, section_text<ClockResolution>},
    {Feature::directory_format, section_text<DirectoryFormat>},
    {Feature::bpf_program_info, bpf_programs_text},
    {Feature::bpf_btf, bpf_types_text},
    {Feature::compression, section_text<Compression>},
    {Feature::cpu_pmu_capabilities, section_text<CpuPmuCapabilities>},
    {Feature::clock_data, section_text<ClockData>},
    {Feature::hybrid_topology, section_text<HybridTopology>, true},
    {Feature::pmu_capabilities, section_text<PmuCapabilities>},
});

std::string feature_text(const Header& header, Feature feature, bool in_full) {
  if (name_of(feature).empty()) {
    return formatted("# unknown feature {}\n", std::to_underlying(feature));
  }

  const auto* topic = std::ranges::find(topics, feature, &Topic::feature);
  if (topic == topics.end()) return "";
  if (topic->is_long && !in_full) {
    return formatted("# {} info available, use -I to display\n", name_of(feature));
  }
  return topic->text(header);
}

std::string missing_features_text(const Header& header) {
  std::string text = "# missing features: ";
  for (u8 number = 1; !name_of(Feature{number}).empty(); ++number) {
    if (!header.features.contains(Feature{number})) {
      text.append(name_of(Feature{number})).append(" ");
    }
  }
  return text + "\n";
}

}  // namespace

std::string header_text(const Container& container, const Header& header, bool in_full) try {
  const std::string opening = formatted(
      "# ========\n# captured on    : {}\n# header version : {}\n# data offset    : {}\n"
      "# data size      : {}\n# feat offset    : {}\n",
      local_time(container.modified.tv_sec, "%a %b %e %T %Y"), container.version,
      container.data.offset, container.data.size, container.data.end());
  const std::string closing = "# ========\n#\n";

  std::string features;
  for (const auto& [feature, bytes] : header.features) {
    features += escaped(feature_text(header, feature, in_full));
  }
  if (container.layout == Container::Layout::pipe) return opening + closing + features;
  return opening + features + missing_features_text(header) + closing;
} catch (const Error& error) {
  throw error.within(container.name);
}

}  // namespace perflet::views
