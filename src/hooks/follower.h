#pragma once

#include "base/fd.h"
#include "hooks/caller.h"
#include "perfdata/header.h"

namespace perflet::hooks {

// Calls the hooks on `sample` and `interval` until `records` ends. Those are a recording's, with
// the end of a round several times a second.
void follow(Fd records, const perfdata::Header& header, Caller& caller, Status& status);

}  // namespace perflet::hooks
