#include "kernel/machine.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"
#include "kernel/cpus.h"
#include "kernel/pmu.h"
#include "perfdata/features.h"

namespace perflet::kernel {
namespace {

using namespace perfdata;

constexpr std::string_view cpu_folder = "/sys/devices/system/cpu";
constexpr std::string_view node_folder = "/sys/devices/system/node";

template <std::integral Integer>
Integer read_number(const std::string& path, Integer otherwise = 0) {
  return parse_integer<Integer>(read_setting(path)).value_or(otherwise);
}

void add_once(std::vector<std::string>& list, std::string item) {
  if (!item.empty() && !std::ranges::contains(list, item)) list.push_back(std::move(item));
}

void describe_system(Header& header) {
  utsname names{};
  uname(&names);
  header.set(Hostname{names.nodename});
  header.set(OsRelease{names.release});
  header.set(Arch{names.machine});

  struct sysinfo memory{};
  sysinfo(&memory);
  header.set(TotalMemory{u64{memory.totalram} * memory.mem_unit / 1024});
}

void describe_processor(Header& header) {
  std::map<std::string, std::string> first;
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line) && !line.empty();) {
    const auto [key, value] = cut(line, ":");
    first.emplace(trim(key), trim(value));
  }
  header.set(CpuDescription{first["model name"]});
  header.set(CpuId{formatted("{},{},{},{}", first["vendor_id"], first["cpu family"], first["model"],
                             first["stepping"])});
}

void describe_topology(Header& header, std::span<const int> online) {
  const auto present = parse_cpu_list(read_setting(formatted("{}/present", cpu_folder)));
  CpuTopology topology;
  topology.cpus.resize(std::max(present ? present->back() : 0, online.back()) + 1, {-1, -1, -1});
  for (const int cpu : online) {
    const std::string folder = formatted("{}/cpu{}/topology/", cpu_folder, cpu);
    add_once(topology.sockets, read_setting(folder + "core_siblings_list"));
    add_once(topology.dies, read_setting(folder + "die_cpus_list"));
    add_once(topology.cores, read_setting(folder + "thread_siblings_list"));
    topology.cpus[cpu] = {.core = read_number(folder + "core_id", -1),
                          .socket = read_number(folder + "physical_package_id", -1),
                          .die = read_number(folder + "die_id", -1)};
  }
  header.set(CpuCount{static_cast<u32>(topology.cpus.size()), static_cast<u32>(online.size())});
  header.set(std::move(topology));
}

Caches describe_caches(std::span<const int> online) {
  Caches all;
  for (const int cpu : online) {
    const std::string caches = formatted("{}/cpu{}/cache", cpu_folder, cpu);
    for (const u64 index : numbered_entries(caches, "index")) {
      const std::string folder = formatted("{}/index{}/", caches, index);
      // A shared cache is listed under each of its CPUs.
      std::string cpus = read_setting(folder + "shared_cpu_list");
      if (parse_cpu_list(cpus).value_or(std::vector{cpu}).front() != cpu) continue;
      all.caches.push_back({.level = read_number<u32>(folder + "level"),
                            .line_size = read_number<u32>(folder + "coherency_line_size"),
                            .sets = read_number<u32>(folder + "number_of_sets"),
                            .ways = read_number<u32>(folder + "ways_of_associativity"),
                            .type = read_setting(folder + "type"),
                            .size = read_setting(folder + "size"),
                            .cpus = std::move(cpus)});
    }
  }
  std::ranges::stable_sort(all.caches, {}, &Caches::Cache::level);
  return all;
}

void describe_memory(Header& header) {
  NumaTopology numa;
  MemoryTopology memory{
      .block_size =
          parse_integer<u64>(read_setting("/sys/devices/system/memory/block_size_bytes"), 16)
              .value_or(0)};
  for (const u64 node : numbered_entries(node_folder, "node")) {
    const std::string folder = formatted("{}/node{}", node_folder, node);
    const std::string usage = read_setting(folder + "/meminfo");
    const auto kilobytes = [&](std::string_view key) {
      return parse_integer<u64>(trim(cut(cut(usage, key).second, "kB").first)).value_or(0);
    };
    numa.nodes.push_back({static_cast<u32>(node), kilobytes("MemTotal:"), kilobytes("MemFree:"),
                          read_setting(folder + "/cpulist")});
    memory.nodes.push_back({node, numbered_entries(folder, "memory")});
  }
  if (!numa.nodes.empty()) header.set(std::move(numa));
  if (memory.block_size != 0) header.set(std::move(memory));
}

std::vector<Capability> capabilities_of(const Pmu& pmu) {
  const std::string folder = pmu.folder + "caps/";
  std::vector<Capability> capabilities;
  for (const std::string& name : list_folder(folder)) {
    capabilities.push_back({name, read_setting(folder + name)});
  }
  return capabilities;
}

void describe_pmus(Header& header) {
  PmuMappings mappings;
  PmuCapabilities others;
  HybridTopology hybrid;
  for (const Pmu& pmu : Pmu::all()) {
    mappings.pmus.push_back({pmu.type, pmu.name});
    if (pmu.is_hybrid) hybrid.pmus.push_back({pmu.name, pmu.read("cpus")});

    std::vector<Capability> capabilities = capabilities_of(pmu);
    if (capabilities.empty()) continue;
    if (pmu.name == "cpu") {
      header.set(CpuPmuCapabilities{std::move(capabilities)});
    } else {
      others.pmus.push_back({pmu.name, std::move(capabilities)});
    }
  }
  header.set(std::move(mappings));
  if (!others.pmus.empty()) header.set(std::move(others));
  if (!hybrid.pmus.empty()) header.set(std::move(hybrid));
}

}  // namespace

Header describe_machine() {
  const std::vector<int> online = online_cpus();
  Header header;
  describe_system(header);
  describe_processor(header);
  describe_topology(header, online);
  header.set(describe_caches(online));
  describe_memory(header);
  describe_pmus(header);
  return header;
}

}  // namespace perflet::kernel
