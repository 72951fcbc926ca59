#pragma once

#include "commandline/command.h"

// The program's interface in each form that people and shells read.
namespace perflet::commandline {

// How an option is spelled in a list: "-o, --output FILE".
std::string synopsis_of(const Option& option);

std::string help_text(const Program& program);
std::string help_text(const Command& command);

std::string man_page(const Program& program);
std::string man_page(const Command& command);

// docs/commands.md, and one command's part of it.
std::string markdown(const Program& program);
std::string markdown(const Command& command);

std::string bash_completion(const Program& program);
std::string zsh_completion(const Program& program);

}  // namespace perflet::commandline
