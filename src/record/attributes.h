#pragma once

#include <linux/perf_event.h>

#include "kernel/event_encoding.h"
#include "record/options.h"
#include "record/target.h"

// The attributes of a recording's events, as functions of what was asked for.
namespace perflet::record {

// `highest_frequency` is the kernel's limit.
perf_event_attr attribute_for(const kernel::EventRequest& request, const kernel::Encoding& encoding,
                              const Options& options, const Target& target, u64 highest_frequency);

// For the event that takes no samples, and reports tasks and mappings on behalf of `first`.
perf_event_attr tracking_attribute(const perf_event_attr& first, const Options& options,
                                   const Target& target, bool stores_stack_copies);

// For the event that takes no samples, and reports switches on behalf of `wakeups`.
perf_event_attr switching_attribute(const perf_event_attr& wakeups, const Target& target);

// For the event through which scriptlets send the samples that are described as `site`.
perf_event_attr output_attribute(const perf_event_attr& site);

// For the event that stands in when a whole copy of the stack finds no room. Its samples have the
// same fields, and little in them.
perf_event_attr shallow_attribute(perf_event_attr deep);

// For the event that takes the place of `deep` under pressure. Most stacks still fit.
perf_event_attr relief_attribute(perf_event_attr deep);

// For an event that only holds a ring, whose reader is woken each time it has gained so many bytes.
perf_event_attr ring_owner_attribute(clockid_t clock, u32 wakeup_size);

// If the event leaves out the kernel. Asking for its frames all the same can take privilege.
void leave_out_kernel_frames(perf_event_attr& attribute);

// Whether the kernel itself counts its hits, one by one.
bool counts_hits(const perf_event_attr& attribute);

// Whether its samples hold counters that have a total in each thread.
bool reads_thread_totals(const perf_event_attr& attribute);

// Asks for the records about tasks and mappings.
void add_tracking(const Options& options, perf_event_attr& attribute);

}  // namespace perflet::record
