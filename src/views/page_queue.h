#pragma once

#include "base/workers.h"
#include "views/script_page.h"

namespace perflet::views {

// Has the workers print pages, and write them to standard output in the order that they were sent.
// Whichever ends the oldest page writes it, so text never waits for more input.
class PageQueue {
 public:
  PageQueue(Workers& workers, const ScriptOptions& options, const perfdata::Header& header);
  PageQueue(const PageQueue&) = delete;
  PageQueue& operator=(const PageQueue&) = delete;
  ~PageQueue();

  // The one to fill.
  ScriptPage& page() { return current_->page; }

  // These throw if an earlier page could not be written.
  void send();
  void finish();

  stacks::Shortfalls shortfalls() const;

 private:
  struct Slot {
    Slot(const ScriptOptions& options, const std::optional<perfdata::ClockData>& clock)
        : printer(options, clock) {}

    ScriptPage page;
    PagePrinter printer;
    TextBuffer text;
    bool is_printed = false;
  };

  void print(Slot& slot);
  void write_ready_pages(std::unique_lock<std::mutex>& lock);
  void wait_until_pending(size_t most);

  Workers& workers_;
  const ScriptOptions& options_;
  std::optional<perfdata::ClockData> clock_;
  std::deque<Slot> slots_;
  Slot* current_;

  std::mutex mutex_;
  std::condition_variable has_written_;
  std::deque<Slot*> pending_;
  std::vector<Slot*> free_;
  bool is_writing_ = false;
  std::exception_ptr failure_;
};

}  // namespace perflet::views
