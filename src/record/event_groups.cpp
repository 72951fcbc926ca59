#include "record/event_groups.h"

#include <map>

#include "base/error.h"
#include "record/attributes.h"

namespace perflet::record {
namespace {

// Readers make its samples from the leader's, so it is described as having the same fields.
void only_count(perf_event_attr& member, const perf_event_attr& leader) {
  member.freq = 0;
  member.sample_period = 0;
  member.sample_type = leader.sample_type & ~(PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK);
  member.branch_sample_type = 0;
  member.read_format = leader.read_format;
  member.sample_regs_user = leader.sample_regs_user;
  member.sample_stack_user = leader.sample_stack_user;
  member.exclude_callchain_user = leader.exclude_callchain_user;
}

void join(PlannedEvent& member, PlannedEvent& leader) {
  if (member.cgroup != leader.cgroup) {
    throw Error::usage("{} and {} are in one group, but not for one cgroup", leader.name,
                       member.name);
  }
  if (perfdata::is_bpf_output(member.attribute) || perfdata::is_bpf_output(leader.attribute)) {
    throw Error::usage("a bpf-output event cannot be in a group");
  }
  member.is_member = true;

  // The leader decides these for all.
  perf_event_attr& attribute = member.attribute;
  leader.attribute.pinned |= attribute.pinned;
  leader.attribute.exclusive |= attribute.exclusive;
  attribute.pinned = attribute.exclusive = attribute.disabled = attribute.enable_on_exec = 0;
  attribute.inherit = leader.attribute.inherit;

  if (!leader.request.reads_counters) return;
  leader.attribute.read_format |= PERF_FORMAT_GROUP;
  only_count(attribute, leader.attribute);
}

// `placed` is one of the events on the PMU that the group is for.
std::vector<PlannedEvent> form_group(std::span<const std::vector<PlannedEvent>> members,
                                     const PlannedEvent& placed) {
  std::vector<PlannedEvent> group;
  for (const std::vector<PlannedEvent>& events : members) {
    const size_t size_before = group.size();
    for (const PlannedEvent& event : events) {
      if (event.pmu.empty() || event.pmu == placed.pmu) group.push_back(event);
    }
    if (group.size() == size_before) {
      throw Error("{} and {} cannot be in one group", placed.name, events.front().name)
          .note("their PMUs are on different CPUs; name one PMU for all of the group's events");
    }
  }

  for (PlannedEvent& event : group) event.cpus = placed.cpus;
  for (PlannedEvent& member : std::span(group).subspan(1)) join(member, group.front());
  return group;
}

}  // namespace

std::vector<PlannedEvent> form_groups(std::span<const std::vector<PlannedEvent>> members) {
  std::map<std::string, const PlannedEvent*> by_pmu;
  for (const std::vector<PlannedEvent>& events : members) {
    for (const PlannedEvent& event : events) by_pmu.emplace(event.pmu, &event);
  }
  if (by_pmu.size() > 1) by_pmu.erase("");

  std::vector<PlannedEvent> all;
  for (const auto& [pmu, placed] : by_pmu) {
    std::ranges::move(form_group(members, *placed), std::back_inserter(all));
  }
  return all;
}

perfdata::GroupDescriptions describe_groups(std::span<const PlannedEvent> events) {
  perfdata::GroupDescriptions described;
  for (u32 index = 1; index < events.size(); ++index) {
    if (!events[index].is_member) continue;

    if (const PlannedEvent& previous = events[index - 1]; !previous.is_member) {
      const std::string name = previous.request.group_name.value_or("");
      described.groups.push_back({name.empty() ? "{anon_group}" : name, index - 1, 1});
    }
    ++described.groups.back().size;
  }
  return described;
}

}  // namespace perflet::record
