#pragma once

#include "cli/command.h"

namespace perflet::cli {

// Each is defined in the file of its name.
Command compile_command();
Command export_command();
Command flamegraph_command();
Command inject_command();
Command list_command();
Command record_command();
Command report_command();
Command script_command();
Command test_command();

}  // namespace perflet::cli
