#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

// Paths by which perflet can open the files of running processes, which may be in a container.
// The plain path is given if it leads to the same file.
namespace perflet::probe {

// The first file that has code mapped and whose path, as the process has it, is wanted. It may
// have been deleted since.
std::optional<std::string> find_mapped_file(
    std::span<const pid_t> processes,
    const std::function<bool(const std::filesystem::path&)>& is_wanted);

// The file that one of the processes would open for the absolute `path`.
std::optional<std::string> find_in_roots(std::span<const pid_t> processes, const std::string& path);

}  // namespace perflet::probe
