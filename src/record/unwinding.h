#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "inject/stack_passes.h"

namespace perflet::record {

// Stands between the drainer and the file, and turns copies of stacks into call chains on a thread
// of its own. The copies never leave memory.
class Unwinding final : public perfdata::Writer {
 public:
  // `header` describes the records that come in, and the machine.
  Unwinding(perfdata::Writer& file, perfdata::Header header, const stacks::NameOptions& names);
  Unwinding(const Unwinding&) = delete;
  Unwinding& operator=(const Unwinding&) = delete;
  ~Unwinding() override;

  // Waits only if even the shortest copies have filled the queue. Throws if the file has failed.
  void append(Bytes records) override;

  // Waits until all is in the file, which is left open.
  void finish(const perfdata::Header& header) override;

  u64 size() const override { return appended_size_; }

  // For a pass over the rings that found nothing. Records wait for two more passes to be sorted.
  void note_empty_pass();

  // How much of a copy there is time for, given what is waiting.
  size_t longest_copy() const;

  // After `finish`: what stacks have run through.
  std::vector<const stacks::Origin*> origins_hit() const { return passes_.origins_hit(); }

 private:
  size_t take(MutableBytes room);
  void unwind_all();
  void close();

  mutable std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<Buffer> queue_;
  size_t taken_of_first_ = 0;
  size_t queued_size_ = 0;
  bool is_closed_ = false;

  u64 appended_size_ = 0;
  int passes_to_sort_ = 0;

  perfdata::Reader reader_;
  stacks::Machine machine_;
  inject::StackPasses passes_;
  perfdata::RecordWriter records_;
  std::future<void> unwinding_;
};

}  // namespace perflet::record
