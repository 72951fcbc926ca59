#pragma once

#include <string>
#include <string_view>
#include <vector>

// The programs that the checks record. Each is perflet itself, so nothing else need be installed.
namespace perflet::selftest {

constexpr int epoll_calls = 111;
constexpr int spin_milliseconds = 50;

// "epoll" makes the calls, "children" makes them in a child and then in another, and "spin" uses
// the CPU for that long.
void run_workload(std::string_view name);

std::vector<std::string> workload_command(const std::string& name);

}  // namespace perflet::selftest
