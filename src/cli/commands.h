#pragma once

#include "cli/common_options.h"

namespace perflet::cli {

// All of the commands, and what they have in common.
commandline::Program program();

// Each is defined in the file of its name.
Command compile_command();
Command export_command();
Command flamegraph_command();
Command help_command();
Command inject_command();
Command list_command();
Command record_command();
Command report_command();
Command script_command();
Command test_command();

}  // namespace perflet::cli
