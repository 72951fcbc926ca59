#pragma once

#include <string>
#include <string_view>
#include <vector>

// The programs that the checks record. Each is perflet itself, so nothing else need be installed.
namespace perflet::selftest {

constexpr int epoll_calls = 111;
constexpr int seek_offsets = 111;
constexpr int target_calls = 111;
constexpr int spin_milliseconds = 50;

//   epoll     Calls epoll_pwait.
//   children  Does that in a child, and then in another.
//   seeks     Seeks a read-only and a writable /dev/null to each offset from 0. Two offsets count
//             from the start, the next two from the current position, and so on.
//   calls     Calls perflet_test_target with each number from 1.
//   spin      Uses the CPU.
void run_workload(std::string_view name);

std::vector<std::string> workload_command(const std::string& name);

}  // namespace perflet::selftest
