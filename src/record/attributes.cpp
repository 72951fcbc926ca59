#include "record/attributes.h"

#include <algorithm>

#include "kernel/perf_event.h"
#include "kernel/sampled_registers.h"
#include "perfdata/attribute.h"

namespace perflet::record {
namespace {

// Those that are also in the trailer of every other record.
constexpr u64 trailer_fields =
    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

perf_event_attr common_attribute(kernel::EventCode code, u64 fields, clockid_t clock) {
  perf_event_attr attribute{.type = code.type, .config = code.config, .sample_type = fields};
  attribute.config1 = code.config1;
  attribute.config2 = code.config2;
  attribute.disabled = 1;
  attribute.sample_id_all = 1;
  attribute.exclude_guest = 1;
  attribute.use_clockid = 1;
  attribute.clockid = clock;
  kernel::count_losses(attribute);
  return attribute;
}

// Programs cannot write to an event that is inherited. One that belongs to a CPU takes the output
// of any task, and nothing but output, so it can be on from the start.
perf_event_attr on_each_cpu(u64 fields, clockid_t clock) {
  perf_event_attr attribute =
      common_attribute({PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT}, fields, clock);
  attribute.sample_period = 1;
  attribute.disabled = 0;
  return attribute;
}

void follow(const Target& target, perf_event_attr& attribute) {
  attribute.inherit = target.inherit && target.kind != Target::Kind::system ? 1 : 0;
  attribute.enable_on_exec = target.kind == Target::Kind::command ? 1 : 0;
}

// Its records end as those of `like` do.
perf_event_attr dummy_attribute(const perf_event_attr& like, const Target& target) {
  perf_event_attr attribute = common_attribute({PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
                                               like.sample_type & trailer_fields, like.clockid);
  attribute.sample_period = 1;
  attribute.exclude_kernel = 1;
  attribute.exclude_hv = 1;
  follow(target, attribute);
  return attribute;
}

void set_rate(const kernel::EventRequest& request, const Options& options, u64 highest_frequency,
              perf_event_attr& attribute) {
  using Kind = kernel::EventRequest::Kind;
  std::optional<u64> period = request.period;
  std::optional<u64> frequency = request.frequency;
  if (!period && !frequency) {
    period = options.period;
    if (!request.runs_bpf()) frequency = options.frequency;
  }
  if (!period && !frequency && request.kind != Kind::named) period = 1;

  attribute.freq = period ? 0 : 1;
  attribute.sample_period =
      period.value_or(std::min(frequency.value_or(options.default_frequency()), highest_frequency));

  // Asked for the period of a software event, the kernel ignores a fixed one and samples every hit.
  const bool is_wanted = options.samples(PERF_SAMPLE_PERIOD) || request.kind == Kind::tracepoint;
  if (!period || request.runs_bpf() || (is_wanted && (period == 1 || !counts_hits(attribute)))) {
    attribute.sample_type |= PERF_SAMPLE_PERIOD;
  }
}

CallGraph call_graph_for(const kernel::EventRequest& request, CallGraph graph) {
  using enum CallGraph::Method;
  using Stacks = kernel::EventRequest::Stacks;
  if (request.stacks == Stacks::none) graph = {};
  if (request.stacks == Stacks::frame_pointers) graph = {frame_pointers, 0, graph.depth};
  if (request.stacks == Stacks::lbr) graph = {lbr};
  if (request.stacks == Stacks::dwarf && graph.stack_size == 0) {
    graph = {dwarf, CallGraph::usual_stack};
  }

  if (request.stack_size && graph.stack_size == 0) {
    throw Error::usage("the term `stack-size` needs call-graph=dwarf or -g");
  }
  if (request.max_stack && graph.method == none) {
    throw Error::usage("the term `max-stack` needs the term call-graph, --call-graph or -g");
  }
  if (request.stack_size) graph.stack_size = CallGraph::checked_stack_size(*request.stack_size);
  if (request.max_stack) graph.depth = CallGraph::checked_depth(*request.max_stack);
  return graph;
}

void ask_for_stacks(const CallGraph& call_graph, Side side, perf_event_attr& attribute) {
  using enum CallGraph::Method;
  if (call_graph.method == none) return;

  attribute.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attribute.sample_max_stack = call_graph.depth;
  attribute.exclude_callchain_kernel = side == Side::user ? 1 : 0;
  if (side == Side::kernel) {
    attribute.exclude_callchain_user = 1;
  } else if (call_graph.method == dwarf || call_graph.method == unwound) {
    attribute.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attribute.sample_regs_user = kernel::registers_for_unwinding();
    attribute.sample_stack_user = call_graph.stack_size;
    attribute.exclude_callchain_user = 1;
  } else if (call_graph.method == lbr) {
    attribute.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attribute.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
  }
}

void apply_modifiers(const kernel::EventRequest& request, Side side, perf_event_attr& attribute) {
  if (request.names_a_mode()) {
    attribute.exclude_user = request.user ? 0 : 1;
    attribute.exclude_kernel = request.kernel ? 0 : 1;
    attribute.exclude_hv = request.hypervisor ? 0 : 1;
  } else {
    attribute.exclude_user = side == Side::kernel ? 1 : 0;
    attribute.exclude_kernel = side == Side::user ? 1 : 0;
  }
  leave_out_kernel_frames(attribute);

  if (request.guest || request.host) {
    attribute.exclude_guest = request.guest ? 0 : 1;
    attribute.exclude_host = request.host ? 0 : 1;
  }
  attribute.precise_ip = request.precision;
  attribute.exclude_idle = request.skips_idle ? 1 : 0;
  attribute.pinned = request.pinned ? 1 : 0;
  attribute.exclusive = request.exclusive ? 1 : 0;
  if (request.reads_counters) attribute.sample_type |= PERF_SAMPLE_READ;
}

}  // namespace

perf_event_attr attribute_for(const kernel::EventRequest& request, const kernel::Encoding& encoding,
                              const Options& options, const Target& target, u64 highest_frequency) {
  const kernel::EventCode& code = encoding.code;
  if (perfdata::is_bpf_output({.type = code.type, .config = code.config})) {
    return on_each_cpu(
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
        options.clock);
  }

  perf_event_attr attribute =
      common_attribute(code, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME, options.clock);
  attribute.exclude_guest = encoding.can_exclude_guests ? 1 : 0;
  attribute.sample_type |= options.sample_fields & ~u64{PERF_SAMPLE_PERIOD};
  if (code.type == PERF_TYPE_TRACEPOINT) attribute.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
  if (target.kind == Target::Kind::system || !options.cpus.empty() || options.overwrites) {
    attribute.sample_type |= PERF_SAMPLE_CPU;
  }
  set_rate(request, options, highest_frequency, attribute);
  ask_for_stacks(call_graph_for(request, options.call_graph), options.stack_side, attribute);

  follow(target, attribute);
  if (options.delays) attribute.enable_on_exec = 0;
  if (request.inherit) attribute.inherit = *request.inherit ? 1 : 0;
  apply_modifiers(request, options.sampled_side, attribute);
  return attribute;
}

perf_event_attr tracking_attribute(const perf_event_attr& first, const Options& options,
                                   const Target& target, bool stores_stack_copies) {
  perf_event_attr attribute = dummy_attribute(first, target);
  add_tracking(options, attribute);
  // perf finds unwind tables by their addresses, and they are not in the mapping of the code.
  if (stores_stack_copies) attribute.mmap_data = 1;
  return attribute;
}

perf_event_attr switching_attribute(const perf_event_attr& wakeups, const Target& target) {
  perf_event_attr attribute = dummy_attribute(wakeups, target);
  attribute.context_switch = 1;
  return attribute;
}

perf_event_attr output_attribute(const perf_event_attr& site) {
  perf_event_attr attribute = on_each_cpu(site.sample_type, site.clockid);
  attribute.sample_regs_user = site.sample_regs_user;
  attribute.sample_stack_user = site.sample_stack_user;
  attribute.sample_max_stack = site.sample_max_stack;
  attribute.exclude_callchain_kernel = site.exclude_callchain_kernel;
  attribute.exclude_callchain_user = site.exclude_callchain_user;
  return attribute;
}

perf_event_attr shallow_attribute(perf_event_attr deep) {
  constexpr u32 top_of_the_stack = 256;
  deep.sample_stack_user = top_of_the_stack;
  deep.exclude_callchain_kernel = 1;
  return deep;
}

perf_event_attr relief_attribute(perf_event_attr deep) {
  constexpr u32 most_stacks = 8192;
  deep.sample_stack_user = std::min(deep.sample_stack_user, most_stacks);
  deep.enable_on_exec = 0;
  return deep;
}

perf_event_attr ring_owner_attribute(clockid_t clock, u32 wakeup_size) {
  perf_event_attr attribute{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  attribute.disabled = 1;
  attribute.exclude_kernel = 1;
  attribute.use_clockid = 1;
  attribute.clockid = clock;
  attribute.watermark = 1;
  attribute.wakeup_watermark = wakeup_size;
  return attribute;
}

void leave_out_kernel_frames(perf_event_attr& attribute) {
  const bool has_chains = (attribute.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  if (has_chains && attribute.type != PERF_TYPE_TRACEPOINT) {
    attribute.exclude_callchain_kernel |= attribute.exclude_kernel;
  }
}

bool counts_hits(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_TRACEPOINT ||
         (attribute.type == PERF_TYPE_SOFTWARE && !perfdata::is_clock(attribute));
}

bool reads_thread_totals(const perf_event_attr& attribute) {
  return attribute.inherit != 0 && (attribute.sample_type & PERF_SAMPLE_READ) != 0;
}

void add_tracking(const Options& options, perf_event_attr& attribute) {
  attribute.mmap = 1;
  attribute.mmap2 = 1;
  attribute.comm = 1;
  attribute.comm_exec = 1;
  attribute.task = 1;
  attribute.ksymbol = 1;
  attribute.mmap_data = options.samples(PERF_SAMPLE_ADDR) ? 1 : 0;
  attribute.cgroup = options.samples(PERF_SAMPLE_CGROUP) ? 1 : 0;
  attribute.context_switch = options.tracks_switches ? 1 : 0;
  attribute.namespaces = options.tracks_namespaces ? 1 : 0;
}

}  // namespace perflet::record
