#include "kernel/pmu.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"
#include "kernel/cpus.h"

namespace perflet::kernel {
namespace {

constexpr int word_bits = 64;

std::string devices_folder() {
  const char* root = secure_getenv("SYSFS_PATH");
  return formatted("{}/bus/event_source/devices", root != nullptr ? root : "/sys");
}

}  // namespace

std::optional<PmuField> PmuField::parse(std::string_view text) {
  auto [name, ranges] = cut(text, ":");
  if (!remove_prefix(name, "config")) return std::nullopt;

  const auto word = name.empty() ? size_t{0} : parse_integer<size_t>(name);
  // Bits are listed in the same form as CPUs.
  const auto bits = parse_cpu_list(ranges);
  if (!word || !bits || bits->back() >= word_bits) return std::nullopt;

  PmuField field{.word = *word, .mask = 0};
  for (const int bit : *bits) field.mask |= u64{1} << bit;
  return field;
}

u64 PmuField::largest_value() const {
  return ~u64{0} >> (word_bits - std::popcount(mask));
}

u64 PmuField::place(u64 value) const {
  u64 placed = 0;
  for (u64 rest = mask; rest != 0; rest &= rest - 1, value >>= 1) {
    placed |= (value & 1) << std::countr_zero(rest);
  }
  return placed;
}

std::vector<Pmu> Pmu::all() {
  const std::string devices = devices_folder();
  std::vector<Pmu> pmus;
  for (const std::string& name : list_folder(devices)) {
    Pmu pmu{.name = name, .folder = formatted("{}/{}/", devices, name)};
    const auto type = parse_integer<u32>(pmu.read("type"));
    if (!type) continue;
    pmu.type = *type;

    // A kind of core has an empty list while all of its CPUs are offline.
    if (const auto cores = try_read_file(pmu.folder + "cpus")) {
      pmu.cpus = parse_cpu_list(*cores).value_or(std::vector<int>());
      pmu.is_hybrid = true;
    } else {
      pmu.cpus = parse_cpu_list(pmu.read("cpumask"));
    }
    pmus.push_back(std::move(pmu));
  }

  if (std::ranges::count_if(pmus, &Pmu::is_hybrid) == 1) {
    std::ranges::find_if(pmus, &Pmu::is_hybrid)->is_hybrid = false;
  }
  return pmus;
}

std::vector<std::string> Pmu::events() const {
  std::vector<std::string> names = list_folder(folder + "events");
  // Such as NAME.unit and NAME.scale, which say more about an event.
  std::erase_if(names, [](const std::string& file) { return file.contains('.'); });
  return names;
}

std::vector<std::string> Pmu::fields() const {
  return list_folder(folder + "format");
}

std::string Pmu::read(std::string_view file) const {
  return read_setting(folder + std::string(file));
}

}  // namespace perflet::kernel
