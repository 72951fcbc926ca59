#pragma once

#include "cli/command.h"

namespace perflet::cli {

// Each is defined in the file of its name.

}  // namespace perflet::cli
