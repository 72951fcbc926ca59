#pragma once

#include "report/table.h"
#include "stacks/wall_time.h"

namespace perflet::report {

// Lists the groups of threads with their time in each state, and then prints a table for each.
void print_thread_tables(const Findings& findings, const stacks::WallTime& time, Workers& workers,
                         const std::function<void(std::string_view)>& write);

}  // namespace perflet::report
