#include "views/script_fields.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace perflet::views {
namespace {

using enum Field;

struct Description {
  Field field;
  std::string_view name;
  u64 sampled_by;  // Any of these bits of `sample_type`, or 0 if it needs none.
};

constexpr auto descriptions = std::to_array<Description>({
    {comm, "comm", 0},
    {pid, "pid", PERF_SAMPLE_TID},
    {tid, "tid", PERF_SAMPLE_TID},
    {cpu, "cpu", PERF_SAMPLE_CPU},
    {Field::time, "time", PERF_SAMPLE_TIME},
    {period, "period", 0},
    {event, "event", 0},
    {trace, "trace", PERF_SAMPLE_RAW},
    {addr, "addr", PERF_SAMPLE_ADDR},
    {data_src, "data_src", PERF_SAMPLE_DATA_SRC},
    {weight, "weight", PERF_SAMPLE_WEIGHT_TYPE},
    {ins_lat, "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {retire_lat, "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {ip, "ip", PERF_SAMPLE_IP},
    {sym, "sym", 0},
    {symoff, "symoff", 0},
    {dso, "dso", 0},
    {bpf_output, "bpf-output", PERF_SAMPLE_RAW},
    {phys_addr, "phys_addr", PERF_SAMPLE_PHYS_ADDR},
});

Field field_named(std::string_view name) {
  const auto* found = std::ranges::find(descriptions, name, &Description::name);
  if (found != descriptions.end()) return found->field;

  std::vector<std::string> names(descriptions.size());
  std::ranges::copy(std::views::transform(descriptions, &Description::name), names.begin());
  throw Error::usage("`{}` is not a field that perflet prints", name)
      .note("{}", suggest(name, names))
      .note("the fields are {}", fmt::join(names, ", "));
}

Fields default_fields(const perf_event_attr& attribute) {
  Fields fields{comm, tid, cpu, Field::time, event, trace, bpf_output};
  const bool is_tracepoint = attribute.type == PERF_TYPE_TRACEPOINT;
  if (!is_tracepoint) fields.add({period});
  if (!is_tracepoint || (attribute.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) {
    fields.add({ip, sym, symoff, dso});
  }
  if (attribute.type == PERF_TYPE_RAW) {
    fields.add({addr, data_src, weight, ins_lat, retire_lat, phys_addr});
  }
  return fields;
}

}  // namespace

void FieldChoice::apply(std::string_view list) {
  Fields listed;
  bool adjusts = false;
  for (const std::string_view item : split(list, ",")) {
    if (item[0] != '+' && item[0] != '-') {
      listed.add({field_named(item)});
      continue;
    }
    const Fields field{field_named(item.substr(1))};
    (item[0] == '+' ? added_ : removed_).add(field);
    (item[0] == '+' ? removed_ : added_).remove(field);
    adjusts = true;
  }

  if (adjusts == (listed != Fields())) {
    throw Error::usage("give either the fields to print, or fields with + and - to add and remove");
  }
  if (!adjusts) {
    *this = {};
    replacement_ = listed;
  }
}

Fields FieldChoice::fields_for(const perf_event_attr& attribute) const {
  Fields fields = replacement_.value_or(default_fields(attribute));
  fields.add(added_);
  fields.remove(removed_);

  for (const auto& [field, name, sampled_by] : descriptions) {
    if (sampled_by != 0 && (attribute.sample_type & sampled_by) == 0) fields.remove({field});
  }
  if (attribute.type != PERF_TYPE_TRACEPOINT) fields.remove({trace});
  if (attribute.type != PERF_TYPE_SOFTWARE || attribute.config != PERF_COUNT_SW_BPF_OUTPUT) {
    fields.remove({bpf_output});
  }
  return fields;
}

}  // namespace perflet::views
