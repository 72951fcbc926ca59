#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "base/mapping.h"
#include "hooks/feed.h"
#include "hooks/hook_table.h"
#include "hooks/status.h"
#include "perfdata/header.h"

namespace perflet::hooks {

// The process that runs a recording's hooks, so that nothing they do can cost it a sample. It is a
// fork, and so has the maps and the mapped globals already.
class Runner {
 public:
  struct Options {
    // The recording's events.
    perfdata::Header header;

    // Run the hooks on `test`, and no others.
    bool is_test = false;
    bool prints_to_stderr = false;
  };

  // Readable when the user may want to stop; `is_wanted` says whether that is so.
  struct Stop {
    int fd = -1;
    std::function<bool()> is_wanted;
  };

  // Call it when this is the only thread. The hooks on `record_start` start at once.
  Runner(const HookTable& table, const Options& options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // False if one of those hooks has failed.
  bool await_start(const Stop& stop);

  // Neither of these waits. Every pass over the rings ends a round, even one that finds nothing.
  void send(Bytes records);
  void end_round(u64 samples_so_far);

  // For when the file is complete. Waits for the hooks on `record_end`.
  void finish(const Stop& stop);

  bool has_failed() const { return status().has_failed; }
  bool has_printed() const { return status().has_printed; }

  // Whether what hooks print goes to a pipe that nobody reads any more.
  bool is_output_closed() const;

 private:
  Status& status() const { return *reinterpret_cast<Status*>(shared_.bytes().data()); }
  void wait_for(Status::Stage stage, const Stop& stop);
  void hurry(int busy_ticks) const;
  void reap();
  void print_what_is_left();
  void fail(std::string_view how);
  short output_state() const;
  std::string running_hook() const;

  const HookTable& table_;
  bool wants_samples_;
  int output_;
  Mapping shared_;
  std::optional<Feed> feed_;

  // Has a byte once the hooks have started, and ends with their process.
  Fd news_;
  pid_t pid_ = 0;
};

}  // namespace perflet::hooks
