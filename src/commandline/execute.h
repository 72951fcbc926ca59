#pragma once

#include "commandline/command.h"

namespace perflet::commandline {

// Applies `arguments`, which follow the command's name, and runs the command or prints its help.
int execute(const Command& command, std::span<const std::string> arguments);

}  // namespace perflet::commandline
