#pragma once

#include <optional>
#include <string>

#include "perfdata/tracepoint_format.h"

// libtraceevent's parser trusts its text: it crashes on a field that is not there, on `1 / 0`, on
// `a[0][0]` and on much else. So it is given only text that is written here, from parts that have
// been checked.
namespace perflet::views {

// All that precedes "print fmt:". Nothing if the fields could not be those of a record.
std::optional<std::string> guarded_fields(const perfdata::TracepointFormat& format);

// What follows it. Nothing if that is outside the part of C that the library handles.
std::optional<std::string> guarded_print_format(const perfdata::TracepointFormat& format,
                                                u32 long_size);

}  // namespace perflet::views
