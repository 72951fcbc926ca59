#pragma once

#include <array>

#include "scriptlet/evaluator.h"
#include "scriptlet/probe_record.h"

namespace perflet::scriptlet {

// What a probe's fetchers count, on each CPU.
struct ProbeCounts {
  u64 hits = 0;
  u64 entries = 0;  // Of calls whose ends are awaited.
  u64 escapes = 0;  // Calls that fired at a jump, and lacked values for that.

  // Sites that were passed, by their probe::Site::Trap.
  u64 plain_traps = 0;
  u64 stepped_traps = 0;
  u64 borrowed_traps = 0;

  // The kernel had no memory for the thread's perflet_hit, or no room for one more running call.
  u64 dropped = 0;

  std::array<u64, probe::Probe::most_fields> failed_reads{};
};

// Generates the parts of a fetcher that fill in a perflet_hit and keep the ProbeCounts.
class HitWriter {
 public:
  // These must point to the two. r6 is the context, and r9 is overwritten.
  static constexpr Register hit = r7;
  static constexpr Register counts = r8;

  HitWriter(Assembler& code, Evaluator& evaluator, const ProbeRecord& record)
      : code_(code), evaluator_(evaluator), record_(record) {}

  // `offset` is that of a member of ProbeCounts.
  void count(size_t offset);

  // Marks as unread all that `action` does not read.
  void start_record(const probe::Action& action, Label fault);

  // For the rest of a record that a call's entry has started.
  void mark_as_read(const probe::Action& action);

  void store(const binary::Expression& value, u32 offset, Label fault);

  // A failure is noted in the hit and counted, and the code goes on.
  void read(const probe::Reading& reading);

 private:
  using Slot = ProbeRecord::Slot;

  u32 bits_of(const probe::Action& action) const;
  void change_unread(u8 operation, u32 bits);
  void clear(const Slot& slot);
  void fail(const Slot& slot);
  void read_text(const probe::Reading& reading, const Slot& slot, Label fault, Label done);

  Assembler& code_;
  Evaluator& evaluator_;
  const ProbeRecord& record_;
};

}  // namespace perflet::scriptlet
