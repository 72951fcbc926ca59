#pragma once

#include <optional>

#include "stacks/file_search.h"

namespace perflet::stacks {

enum class Download { executable, debug_file };

// A file of this build from the servers in DEBUGINFOD_URLS, or from the cache of earlier downloads.
// Without that variable it does nothing.
std::optional<FoundFile> download(Download what, Bytes id);

// What to add to a remedy: ", or set DEBUGINFOD_URLS", unless it is set.
std::string_view or_use_debuginfod();

}  // namespace perflet::stacks
