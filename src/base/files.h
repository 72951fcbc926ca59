#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/fd.h"
#include "base/integers.h"

namespace perflet {

// Reads until the end of the file. On failure, `errno` says why.
std::optional<std::string> read_to_end(int fd);

// For files that may well be absent, as those of /proc and /sys are. `errno` says why.
std::optional<std::string> try_read_file(const std::string& path);

// Follows no link that another user has planted; see FolderEntry.
std::string read_file(const std::string& path);

// The trimmed content of a one-value file in /proc or /sys, or "" if it cannot be read.
std::string read_setting(const std::string& path);

// The sorted names in a folder; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

// The N of each name in `folder` that is `stem` and then N, from the lowest.
std::vector<u64> numbered_entries(std::string_view folder, std::string_view stem);

// `name` is what an error calls the file. If `fd` does not block and its reader has stalled, a
// request to stop ends the wait.
void write_all(int fd, Bytes bytes, std::string_view name);

// For a path that a recording or a binary names. It is opened for reading only if it is a regular
// file, and not one of those in /proc and /sys, which can be endless or stand for a device.
Fd open_regular_file(const std::string& path);

}  // namespace perflet
