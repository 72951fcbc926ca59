#include "views/script_fields.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "perfdata/attribute.h"

namespace perflet::views {
namespace {

using enum Field;

struct FieldDescription {
  Field field;
  std::string_view name;
  u64 sampled_by;  // Any of these bits of `sample_type`, or 0 if it needs none.
};

constexpr auto descriptions = std::to_array<FieldDescription>({
    {comm, "comm", 0},
    {pid, "pid", PERF_SAMPLE_TID},
    {tid, "tid", PERF_SAMPLE_TID},
    {cpu, "cpu", PERF_SAMPLE_CPU},
    {misc, "misc", 0},
    {tod, "tod", PERF_SAMPLE_TIME},
    {Field::time, "time", PERF_SAMPLE_TIME},
    {period, "period", 0},
    {event, "event", 0},
    {trace, "trace", PERF_SAMPLE_RAW},
    {addr, "addr", PERF_SAMPLE_ADDR},
    {data_src, "data_src", PERF_SAMPLE_DATA_SRC},
    {weight, "weight", PERF_SAMPLE_WEIGHT_TYPE},
    {ins_lat, "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {retire_lat, "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {cgroup, "cgroup", PERF_SAMPLE_CGROUP},
    {ip, "ip", PERF_SAMPLE_IP},
    {sym, "sym", 0},
    {symoff, "symoff", 0},
    {dso, "dso", 0},
    {dsoff, "dsoff", 0},
    {srcline, "srcline", 0},
    {iregs, "iregs", PERF_SAMPLE_REGS_INTR},
    {uregs, "uregs", PERF_SAMPLE_REGS_USER},
    {brstack, "brstack", PERF_SAMPLE_BRANCH_STACK},
    {brstacksym, "brstacksym", PERF_SAMPLE_BRANCH_STACK},
    {bpf_output, "bpf-output", PERF_SAMPLE_RAW},
    {phys_addr, "phys_addr", PERF_SAMPLE_PHYS_ADDR},
    {data_page_size, "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE},
    {code_page_size, "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE},
});

Field field_named(std::string_view name) {
  const auto* found = std::ranges::find(descriptions, name, &FieldDescription::name);
  if (found != descriptions.end()) return found->field;

  const std::vector<std::string> names = field_names();
  throw Error::usage("`{}` is not a field that perflet prints", name)
      .note("{}", suggest(name, names))
      .note("the fields are {}", joined(names, ", "));
}

Fields default_fields(const perf_event_attr& attribute, bool is_json) {
  Fields fields{comm, tid, cpu, Field::time, event, trace, bpf_output};
  const bool is_tracepoint = attribute.type == PERF_TYPE_TRACEPOINT;
  if (!is_tracepoint) fields.add({period});
  if (!is_tracepoint || (attribute.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) {
    fields.add({ip, sym, symoff, dso});
  }
  if (is_json) fields.add({pid, period, cgroup, data_page_size, code_page_size});
  if (attribute.type == PERF_TYPE_RAW || is_json) {
    fields.add({addr, data_src, weight, ins_lat, retire_lat, phys_addr});
  }
  return fields;
}

}  // namespace

std::vector<std::string> field_names() {
  const auto names = std::views::transform(descriptions, &FieldDescription::name);
  return {names.begin(), names.end()};
}

std::string_view name_of(Field field) {
  return std::ranges::find(descriptions, field, &FieldDescription::field)->name;
}

void FieldChoice::apply(std::string_view list) {
  static constexpr auto types =
      std::to_array<std::string_view>({"hw", "sw", "trace", "", "raw", "break"});

  if (!list.contains(':')) {
    if (list.empty()) throw Error::usage("the list is empty");
    for (Choice& choice : choices_) choice.apply(list);
    return;
  }
  const auto [name, fields] = cut(list, ":");
  const auto* type = std::ranges::find(types, name);
  if (name.empty() || type == types.end()) {
    throw Error::usage("`{}` is not a type of event", name)
        .note("the types are hw, sw, trace, raw and break");
  }
  choices_[type - types.begin()].apply(fields);
}

bool FieldChoice::asks_for(Field field) const {
  return std::ranges::any_of(choices_, [&](const Choice& choice) {
    return choice.added.has(field) || choice.replacement.value_or(Fields()).has(field);
  });
}

void FieldChoice::Choice::apply(std::string_view list) {
  Fields listed;
  bool adjusts = false;
  for (const std::string_view item : split(list, ",")) {
    if (item[0] != '+' && item[0] != '-') {
      listed.add({field_named(item)});
      continue;
    }
    const Fields field{field_named(item.substr(1))};
    (item[0] == '+' ? added : removed).add(field);
    (item[0] == '+' ? removed : added).remove(field);
    adjusts = true;
  }

  if (adjusts && listed != Fields()) {
    throw Error::usage("give either the fields to print, or fields with + and - to add and remove");
  }
  if (!adjusts) {
    *this = {};
    replacement = listed;
  }
}

Fields FieldChoice::fields_for(const perf_event_attr& attribute, bool is_json) const {
  const auto& [replacement, added, removed] =
      choices_[attribute.type < PERF_TYPE_MAX ? attribute.type : u32{PERF_TYPE_RAW}];
  Fields fields = replacement.value_or(default_fields(attribute, is_json));
  fields.add(added);
  fields.remove(removed);
  if (fields.has(dsoff)) fields.add({dso});

  for (const auto& [field, name, sampled_by] : descriptions) {
    if (sampled_by != 0 && (attribute.sample_type & sampled_by) == 0) fields.remove({field});
  }
  if (attribute.type != PERF_TYPE_TRACEPOINT) fields.remove({trace});
  if (!perfdata::is_bpf_output(attribute)) fields.remove({bpf_output});
  return fields;
}

}  // namespace perflet::views
