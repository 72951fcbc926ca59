#include "record/kept_samples.h"

#include <algorithm>

namespace perflet::record {

KeptSamples::KeptSamples(const OpenEvents& events, const scriptlet::Installation& scriptlets)
    : layout_(events.output().attribute),
      sites_(scriptlets.sites()),
      durations_(sites_.size()),
      names_(events.output().attribute) {
  for (const OpenEvents::Source* output : {&events.output(), &events.shallow_output()}) {
    for (const auto& descriptor : output->descriptors) output_ids_.push_back(descriptor.id);
  }
  std::ranges::sort(output_ids_);
  for (size_t site = 0; site < sites_.size(); ++site) site_ids_.push_back(scriptlets.id_of(site));
}

size_t KeptSamples::restore(const perfdata::Record& sample, std::byte* out) {
  const auto& at = layout_.offsets();
  const size_t raw_size_at = layout_.raw_offset(sample);
  const size_t raw_start = raw_size_at + sizeof(u32);
  const Bytes raw = sample.bytes().subspan(raw_start, load<u32>(&sample.bytes()[raw_size_at]));
  const Bytes user_state = sample.bytes().subspan(raw_start + raw.size());
  const auto kept = load<perflet_kept>(raw.data());
  const scriptlet::RecordShape& shape = sites_[kept.site].shape;

  auto header = load<perf_event_header>(sample.bytes().data());
  std::memmove(out, sample.bytes().data(), raw_size_at);
  const size_t end =
      raw_start + shape.restore(raw.subspan(sizeof kept), kept.record_size, out + raw_start);
  const size_t raw_end = round_up(end, sizeof(u64));
  std::memset(out + end, 0, raw_end - end);
  std::memmove(out + raw_end, user_state.data(), user_state.size());
  header.size = raw_end + user_state.size();

  store<u32>(out + raw_size_at, raw_end - raw_start);
  store<u64>(out + at.period, shape.period_of(out + raw_start));
  if (at.id != 0) store<u64>(out + at.id, site_ids_[kept.site]);
  if (const auto duration = shape.duration_of(out + raw_start)) {
    durations_[kept.site].add(*duration);
  }
  if (const auto address = shape.user_address(kept, out + raw_start)) {
    store<u64>(out + at.ip, *address);
    header.misc = PERF_RECORD_MISC_USER;
  }
  store(out, header);

  if (kept.comm[0] != '\0') name_task(out, {kept.comm, strnlen(kept.comm, sizeof kept.comm)});
  return header.size;
}

void KeptSamples::name_task(const std::byte* sample, std::string_view name) {
  constexpr size_t most_names = 100'000;

  const auto& at = layout_.offsets();
  const perfdata::SampleId origin{.pid = load<s32>(sample + at.tid),
                                  .tid = load<s32>(sample + at.tid + sizeof(s32)),
                                  .time = load<u64>(sample + at.time),
                                  .id = output_ids_.front(),
                                  .cpu = load<s32>(sample + at.cpu)};
  // 0 is the idle task, and any task that perflet's PID namespace has no number for.
  if (origin.tid <= 0) return;
  if (known_names_.size() == most_names) known_names_.clear();

  std::string& known = known_names_[{origin.cpu, origin.tid}];
  if (known == name) return;
  known = name;
  names_.add(perfdata::Comm{.pid = origin.pid, .tid = origin.tid, .name = name}, origin);
}

}  // namespace perflet::record
