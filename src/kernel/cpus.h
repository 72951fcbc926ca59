#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace perflet::kernel {

// No kernel configuration allows more.
constexpr int max_cpus = 8192;

// Parses the kernel's list form, "0-3,8", into ascending numbers without repeats.
std::optional<std::vector<int>> parse_cpu_list(std::string_view text);

std::vector<int> online_cpus();

// One more than the highest number that a CPU of this machine can have.
int possible_cpus();

}  // namespace perflet::kernel
