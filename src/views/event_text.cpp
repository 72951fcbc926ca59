#include "views/event_text.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "perfdata/event_names.h"
#include "perfdata/features.h"
#include "views/bit_names.h"
#include "views/number_text.h"

namespace perflet::views {
namespace {

std::string prefixed(std::string_view prefix, std::string_view name) {
  return name.empty() ? "" : formatted("{}{}", prefix, name);
}

std::string annotated(const std::string& number, std::string_view name) {
  return name.empty() ? number : formatted("{} ({})", number, name);
}

std::string_view type_name(u32 type, const perfdata::PmuMappings& mappings) {
  const auto found = std::ranges::find(mappings.pmus, type, &perfdata::PmuMappings::Pmu::type);
  if (found != mappings.pmus.end()) return found->name;
  return name_at({"PERF_TYPE_HARDWARE", "software", "tracepoint", "PERF_TYPE_HW_CACHE",
                  "PERF_TYPE_RAW", "breakpoint"},
                 type);
}

std::string cache_config_name(u64 config) {
  const auto cache = name_at({"L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE"}, config & 0xff);
  const auto operation = name_at({"READ", "WRITE", "PREFETCH"}, config >> 8 & 0xff);
  const auto result = name_at({"ACCESS", "MISS"}, config >> 16 & 0xff);
  if (cache.empty() || operation.empty() || result.empty()) return "";
  return formatted("{0}RESULT_{1} | {0}OP_{2} | {0}{3}", "PERF_COUNT_HW_CACHE_", result, operation,
                   cache);
}

std::string config_name(u32 type, u64 config, const std::map<u64, std::string>& tracepoints) {
  switch (type) {
    case PERF_TYPE_HARDWARE:
      return prefixed(
          "PERF_COUNT_HW_",
          name_at({"CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES",
                   "BRANCH_INSTRUCTIONS", "BRANCH_MISSES", "BUS_CYCLES", "STALLED_CYCLES_FRONTEND",
                   "STALLED_CYCLES_BACKEND", "REF_CPU_CYCLES"},
                  config));
    case PERF_TYPE_SOFTWARE:
      return prefixed(
          "PERF_COUNT_SW_",
          name_at({"CPU_CLOCK", "TASK_CLOCK", "PAGE_FAULTS", "CONTEXT_SWITCHES", "CPU_MIGRATIONS",
                   "PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS", "EMULATION_FAULTS",
                   "DUMMY", "BPF_OUTPUT", "CGROUP_SWITCHES"},
                  config));
    case PERF_TYPE_TRACEPOINT:
      return tracepoints.contains(config) ? tracepoints.at(config) : "";
    case PERF_TYPE_HW_CACHE:
      return cache_config_name(config);
    default:
      return "";
  }
}

// perf lists these in an order of its own from the fifteenth on.
std::string sample_type_text(u64 bits) {
  std::string text = bit_names(
      bits,
      {"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID", "RAW",
       "BRANCH_STACK", "REGS_USER", "STACK_USER", "", "", "IDENTIFIER", "", "REGS_INTR"},
      "|");
  const auto add = [&](const std::string& names) {
    text += prefixed(text.empty() ? "" : "|", names);
  };
  add(bit_names(bits / PERF_SAMPLE_DATA_SRC, {"DATA_SRC"}, ""));
  add(bit_names(bits / PERF_SAMPLE_WEIGHT,
                {"WEIGHT", "", "", "TRANSACTION", "", "PHYS_ADDR", "AUX", "CGROUP",
                 "DATA_PAGE_SIZE", "CODE_PAGE_SIZE", "WEIGHT_STRUCT"},
                "|"));
  return text;
}

std::string branch_sample_type_text(u64 bits) {
  return bit_names(bits, {"USER",       "KERNEL",     "HV",       "ANY",       "ANY_CALL",
                          "ANY_RETURN", "IND_CALL",   "ABORT_TX", "IN_TX",     "NO_TX",
                          "COND",       "CALL_STACK", "IND_JUMP", "CALL",      "NO_FLAGS",
                          "NO_CYCLES",  "TYPE_SAVE",  "HW_INDEX", "PRIV_SAVE", "COUNTERS"},
                   "|");
}

// The bit-fields in order, of which only `precise_ip` is wider than a bit.
std::string flags_text(const perf_event_attr& attribute) {
  // clang-format off
  static constexpr auto names = std::to_array<std::string_view>({
      "disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
      "exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec", "task", "watermark",
      "precise_ip", "mmap_data", "sample_id_all", "exclude_host", "exclude_guest",
      "exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec", "use_clockid",
      "context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event", "aux_output",
      "cgroup", "text_poke", "build_id", "inherit_thread", "remove_on_exec", "sigtrap"});
  // clang-format on

  std::string text;
  u64 flags = load<u64>(reinterpret_cast<const std::byte*>(&attribute) + perfdata::flags_offset);
  for (const std::string_view name : names) {
    const u64 range = name == "precise_ip" ? 4 : 2;
    if (flags % range != 0) text += formatted(", {} = {}", name, flags % range);
    flags /= range;
  }
  return text;
}

std::string settings_text(const perf_event_attr& it) {
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty() && value != "0") text += formatted(", {} = {}", name, value);
  };
  using std::to_string;

  add("{ sample_period, sample_freq }", to_string(it.sample_period));
  add("sample_type", sample_type_text(it.sample_type));
  add("read_format",
      bit_names(it.read_format, {"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST"},
                "|"));
  text += flags_text(it);
  add("{ wakeup_events, wakeup_watermark }", to_string(it.wakeup_events));
  add("bp_type", to_string(it.bp_type));
  add("{ bp_addr, config1 }", hex(it.config1));
  add("{ bp_len, config2 }", hex(it.config2));
  add("branch_sample_type", branch_sample_type_text(it.branch_sample_type));
  add("sample_regs_user", hex(it.sample_regs_user));
  add("sample_stack_user", to_string(it.sample_stack_user));
  add("clockid", to_string(it.clockid));
  add("sample_regs_intr", hex(it.sample_regs_intr));
  add("aux_watermark", to_string(it.aux_watermark));
  add("sample_max_stack", to_string(it.sample_max_stack));
  add("aux_sample_size", to_string(it.aux_sample_size));
  add("sig_data", to_string(it.sig_data));
  return text;
}

}  // namespace

std::string event_descriptions_text(const perfdata::Header& header) {
  const auto descriptions = header.get<perfdata::EventDescriptions>().value();
  const auto pmus = header.get<perfdata::PmuMappings>().value_or(perfdata::PmuMappings{});
  const auto tracepoints = perfdata::tracepoint_names(header);

  std::string text;
  for (const auto& [attribute, ids, name] : descriptions.events) {
    const u32 type = attribute.type;
    text += formatted("# event : name = {}, ", name);
    if (!ids.empty()) text += formatted(", id = {{ {} }}", joined(ids, ", "));
    text += formatted(
        ", type = {}, size = {}, config = {}{}\n",
        annotated(std::to_string(type), type_name(type, pmus)), attribute.size,
        annotated(hex(attribute.config), config_name(type, attribute.config, tracepoints)),
        settings_text(attribute));
  }
  return text;
}

}  // namespace perflet::views
