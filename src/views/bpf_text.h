#pragma once

#include "perfdata/header.h"

namespace perflet::views {

// Lines for the BPF programs that were loaded on the recorded machine, and for their type
// information. The header must have the section in question.
std::string bpf_programs_text(const perfdata::Header& header);
std::string bpf_types_text(const perfdata::Header& header);

}  // namespace perflet::views
