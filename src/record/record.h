#pragma once

#include "record/options.h"
#include "record/recording.h"

namespace perflet::record {

struct Outcome {
  Summary summary;

  // The command's, as a shell would give it. 0 if perflet ended it because it was asked to stop.
  int exit_status = 0;

  bool has_failed_hook = false;

  // The user has been told, and the file holds what there was room for.
  bool has_failed_to_write = false;

  // By Ctrl-C at a terminal, which the command has had too.
  bool was_interrupted = false;
};

// Whatever is wrong with the options is found before the command starts, and before any earlier
// recording is touched.
Outcome record(const Options& options);

}  // namespace perflet::record
