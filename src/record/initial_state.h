#pragma once

#include "perfdata/record_buffer.h"
#include "record/plan.h"

// The kernel reports only changes. These make up the records for what is there at the start.
namespace perflet::record {

void describe_kernel_code(perfdata::RecordBuffer& records);

void describe_target(const Target& target, const Plan& plan, perfdata::RecordBuffer& records);

}  // namespace perflet::record
