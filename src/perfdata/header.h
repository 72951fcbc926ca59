#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perfdata/attribute.h"

namespace perflet::perfdata {

// The sections that describe a recording. Files from newer tools have numbers beyond these.
enum class Feature : u8 {
  tracing_data = 1,
  build_id = 2,
  hostname = 3,
  os_release = 4,
  version = 5,
  arch = 6,
  cpu_count = 7,
  cpu_description = 8,
  cpu_id = 9,
  total_memory = 10,
  command_line = 11,
  event_descriptions = 12,
  cpu_topology = 13,
  numa_topology = 14,
  branch_stack = 15,
  pmu_mappings = 16,
  group_descriptions = 17,
  auxtrace = 18,
  stat = 19,
  caches = 20,
  sample_time = 21,
  memory_topology = 22,
  clock_resolution = 23,
  directory_format = 24,
  bpf_program_info = 25,
  bpf_btf = 26,
  compression = 27,
  cpu_pmu_capabilities = 28,
  clock_data = 29,
  hybrid_topology = 30,
  pmu_capabilities = 31,
};

// As perf spells it, such as "HOSTNAME". Empty if the number is not one of the above.
std::string_view name_of(Feature feature);

struct Event {
  Attribute attribute;

  // The kernel gives one to each descriptor that was opened for the event.
  std::vector<u64> ids;

  std::string name;
};

// All of a recording but its records.
struct Header {
  ByteOrder order = ByteOrder::native;
  std::vector<Event> events;

  // Sections stay as bytes, so that a rewrite keeps those that it does not understand.
  std::map<Feature, Buffer> features;

  // How perf 3 named tracepoints: for each a 64-bit id and a name of this length.
  static constexpr size_t event_type_name_size = 64;
  Buffer event_types;

  // `Section` is one of the types in features.h.
  template <class Section>
  void set(Section section);

  // Throws if the section is there but damaged.
  template <class Section>
  std::optional<Section> get() const;
};

// The one length at which all of `events` can be stored.
size_t attribute_length(std::span<const Event> events);

}  // namespace perflet::perfdata
