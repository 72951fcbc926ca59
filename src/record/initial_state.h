#pragma once

#include "kernel/processes.h"
#include "perfdata/record_buffer.h"
#include "record/target.h"

// The kernel reports only changes. These make up the records for what is there at the start.
namespace perflet::record {

void describe_kernel_code(perfdata::RecordBuffer& records);

void describe_target(const Target& target, kernel::Mappings wanted,
                     perfdata::RecordBuffer& records);

}  // namespace perflet::record
