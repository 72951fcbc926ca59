#include "scriptlet/hit_writer.h"

namespace perflet::scriptlet {

using binary::Expression;
using probe::Action;
using probe::Reading;

// Another thread can preempt this one on its CPU.
void HitWriter::count(size_t offset) {
  code_ << op::set(r1, 1) << op::add_atomically(counts, static_cast<s16>(offset), r1);
}

void HitWriter::start_record(const Action& action, Label fault) {
  code_ << op::store(BPF_DW, hit, offsetof(perflet_hit, failed), 0)
        << op::store(BPF_DW, hit, in_hit(ProbeRecord::return_address_offset), 0);
  if (action.shown_address) {
    store(*action.shown_address, ProbeRecord::address_offset, fault);
  } else {
    code_ << op::set(r1, r6) << op::call_kernel(BPF_FUNC_get_func_ip)
          << op::store(BPF_DW, hit, in_hit(ProbeRecord::address_offset), r0);
  }

  // Some are for the call's exit, or are parameters of other overloads.
  u32 unread = 0;
  for (const Slot& slot : record_.slots()) {
    if ((bits_of(action) >> slot.index & 1) != 0) continue;
    unread |= 1U << slot.index;
    clear(slot);
  }
  code_ << op::set_wide(r1, unread)
        << op::store(BPF_DW, hit, in_hit(ProbeRecord::unread_offset), r1);
}

u32 HitWriter::bits_of(const Action& action) const {
  u32 bits = 0;
  for (const Reading& reading : action.readings) {
    bits |= 1U << record_.find(reading.field.name)->index;
  }
  return bits;
}

void HitWriter::mark_as_read(const Action& action) {
  change_unread(BPF_AND, ~bits_of(action));
}

void HitWriter::change_unread(u8 operation, u32 bits) {
  constexpr s16 offset = in_hit(ProbeRecord::unread_offset);
  code_ << op::load(BPF_W, r1, hit, offset) << op::compute(operation, r1, static_cast<s32>(bits))
        << op::store(BPF_W, hit, offset, r1);
}

void HitWriter::store(const Expression& value, u32 offset, Label fault) {
  evaluator_.evaluate(value, fault);
  code_ << op::store(BPF_DW, hit, in_hit(offset), r0);
}

void HitWriter::clear(const Slot& slot) {
  code_ << op::set_wide(r1, slot.is_text() ? load<s64>(bytes_of("(fault)").data()) : 0)
        << op::store(BPF_DW, hit, in_hit(slot.value_offset), r1);
}

void HitWriter::read(const Reading& reading) {
  const Slot& slot = *record_.find(reading.field.name);
  if (reading.source == Reading::Source::duration) {
    code_ << op::call_kernel(BPF_FUNC_ktime_get_ns)
          << op::load(BPF_DW, r1, hit, offsetof(perflet_hit, started))
          << op::compute(BPF_SUB, r0, r1) << op::store(BPF_DW, hit, in_hit(slot.value_offset), r0);
    return;
  }
  if (reading.source == Reading::Source::nowhere) return fail(slot);
  if (reading.source == Reading::Source::unwanted) return change_unread(BPF_OR, 1U << slot.index);

  const Label fault = code_.new_label();
  const Label done = code_.new_label();
  if (slot.is_text()) {
    read_text(reading, slot, fault, done);
  } else {
    store(reading.value, slot.value_offset, fault);
    if (reading.must_be_positive) {
      code_.jump_if(BPF_JSGE, r0, 0, done);
    } else if (reading.value.contains(Expression::Kind::load)) {
      code_.jump(done);
    } else {
      return;  // The verifier refuses code that nothing leads to.
    }
  }
  code_.mark(fault);
  fail(slot);
  code_.mark(done);
}

void HitWriter::fail(const Slot& slot) {
  clear(slot);
  change_unread(BPF_OR, 1U << slot.index);
  code_ << op::store(BPF_DW, hit, offsetof(perflet_hit, failed), 1);
  count(offsetof(ProbeCounts, failed_reads) + slot.index * sizeof(u64));
}

// Falls through if it fails.
void HitWriter::read_text(const Reading& reading, const Slot& slot, Label fault, Label done) {
  const auto from_r9 = [&] {
    code_ << op::set(r1, hit) << op::compute(BPF_ADD, r1, in_hit(slot.value_offset))
          << op::set(r3, r9);
  };
  evaluator_.evaluate(reading.value, fault);
  code_ << op::set(r9, r0);

  if (reading.length) {
    evaluator_.evaluate(*reading.length, fault);
    code_ << op::set(r2, r0) << op::skip_if(BPF_JLT, r2, PERFLET_TEXT_ROOM, 1)
          << op::set(r2, PERFLET_TEXT_ROOM - 1) << op::set(r1, hit) << op::compute(BPF_ADD, r1, r2)
          << op::store(BPF_B, r1, in_hit(slot.value_offset), 0);
    from_r9();
    evaluator_.copy();
    return code_.jump_if(BPF_JEQ, r0, 0, done);
  }

  const auto try_to_copy = [&] {
    from_r9();
    code_ << op::set(r2, PERFLET_TEXT_ROOM);
    evaluator_.copy_string();
    code_.jump_if(BPF_JSGE, r0, 0, done);
  };
  try_to_copy();
  if (record_.is_in_kernel()) return;

  // The function that copies strings cannot wait for a page, but the one that copies bytes can.
  for (const s32 offset : {0, PERFLET_TEXT_ROOM - 1}) {
    from_r9();
    code_ << op::compute(BPF_ADD, r3, offset) << op::set(r2, 1);
    evaluator_.copy();
    try_to_copy();
  }
}

}  // namespace perflet::scriptlet
