#include "scriptlet/fetcher.h"

#include <algorithm>

#include "scriptlet/gate.h"

namespace perflet::scriptlet {
namespace {

using binary::Expression;
using probe::Action;
using probe::Reading;
using Role = Action::Role;

// r6 is the context. r9 keeps a value across calls.
constexpr Register hit = HitWriter::hit;

constexpr s16 key_offset = -static_cast<s16>(sizeof(CallKey));
constexpr s16 call_value = offsetof(perflet_hit, started);

size_t counter_of(probe::Site::Trap trap) {
  using enum probe::Site::Trap;
  if (trap == borrowed) return offsetof(ProbeCounts, borrowed_traps);
  return trap == stepped ? offsetof(ProbeCounts, stepped_traps)
                         : offsetof(ProbeCounts, plain_traps);
}

class Fetcher {
 public:
  Fetcher(const ProbeRecord& record, FetcherMaps maps, const Linkage& linkage)
      : record_(record),
        maps_(maps),
        linkage_(linkage),
        evaluator_(code_, record.is_in_kernel(), key_offset),
        writer_(code_, evaluator_, record) {}

  Instructions generate(const SiteGroup& group, bool for_every_task) && {
    prepare(for_every_task);

    std::vector<Label> starts;
    starts.reserve(group.kinds.size());
    for (size_t kind = 0; kind < group.kinds.size(); ++kind) starts.push_back(code_.new_label());
    if (group.kinds.size() > 1) {
      code_ << op::load(BPF_DW, r0, r6,
                        static_cast<s16>(binary::x86_64::saved_offset(binary::x86_64::rip)))
            << op::compute(BPF_AND, r0, SiteGroup::tag_mask);
      const std::vector<std::pair<s32, size_t>> tags(group.kind_by_tag.begin(),
                                                     group.kind_by_tag.end());
      dispatch(tags, starts);
    }

    for (size_t kind = 0; const probe::Site* site : group.kinds) {
      code_.mark(starts[kind++]);
      writer_.count(counter_of(site->trap));
      for (const Action& action : site->actions) perform(action);
      leave();
    }
    return link({.instructions = std::move(code_).finish()}, linkage_).instructions;
  }

 private:
  void prepare(bool for_every_task) {
    const Label out = code_.new_label();
    const Label found = code_.new_label();
    code_ << op::set(r6, r1);
    check_scope(code_, for_every_task, linkage_, out);
    code_ << op::set_to_map(r1, maps_.counts)
          << op::set_to_address(r2, linkage_.scope_map, offsetof(perflet_scope, zeros))
          << op::call_kernel(BPF_FUNC_map_lookup_elem) << op::set(HitWriter::counts, r0);
    code_.jump_if(BPF_JEQ, HitWriter::counts, 0, out);
    find_hit(code_, record_.is_in_kernel(), true, linkage_);
    code_ << op::set(hit, r0);
    code_.jump_if(BPF_JNE, hit, 0, found);
    writer_.count(offsetof(ProbeCounts, dropped));
    code_.mark(out);
    leave();
    code_.mark(found);
  }

  // A binary search for the tag in r0.
  void dispatch(std::span<const std::pair<s32, size_t>> tags, std::span<const Label> starts) {
    const auto is_like_first = [&](const auto& tag) { return tag.second == tags[0].second; };
    if (std::ranges::all_of(tags, is_like_first)) return code_.jump(starts[tags[0].second]);

    const size_t middle = tags.size() / 2;
    const Label upper = code_.new_label();
    code_.jump_if(BPF_JGE, r0, tags[middle].first, upper);
    dispatch(tags.first(middle), starts);
    code_.mark(upper);
    dispatch(tags.subspan(middle), starts);
  }

  void leave() { code_ << op::set(r0, 0) << op::exit(); }

  void raise(const Expression& semaphore, Label fault) {
    evaluator_.evaluate(Expression::load(semaphore, sizeof(u16)) + 1, fault);
    code_ << op::store(BPF_H, frame, key_offset, r0);
    evaluator_.evaluate(semaphore, fault);
    code_ << op::set(r1, r0) << op::set(r2, frame) << op::compute(BPF_ADD, r2, key_offset)
          << op::set(r3, sizeof(u16)) << op::call_kernel(BPF_FUNC_probe_write_user);
  }

  void perform(const Action& action) {
    const Label skip = code_.new_label();
    check_conditions(action, skip);
    switch (action.role) {
      case Role::hit:
        writer_.start_record(action, skip);
        fire(action, skip);
        break;
      case Role::entry:
        enter(action, skip);
        break;
      case Role::exit:
      case Role::escape:
        recall_call(action, skip);
        fire(action, skip);
        break;
      case Role::loop:
        set_key(action, true, skip);
        remember_call(skip);
        break;
      case Role::raise:
        raise(action.semaphore, skip);
        break;
    }
    code_.mark(skip);
  }

  void read_fields(const Action& action, Label fault) {
    if (action.return_address) {
      writer_.store(*action.return_address, ProbeRecord::return_address_offset, fault);
    }
    for (const Reading& reading : action.readings) writer_.read(reading);
  }

  void enter(const Action& action, Label fault) {
    writer_.start_record(action, fault);
    read_fields(action, fault);
    writer_.count(offsetof(ProbeCounts, entries));
    set_key(action, false, fault);
    code_ << op::call_kernel(BPF_FUNC_ktime_get_ns)
          << op::store(BPF_DW, hit, offsetof(perflet_hit, started), r0);
    remember_call(fault);
  }

  void fire(const Action& action, Label fault) {
    read_fields(action, fault);
    if (action.role == Role::escape && action.lacks_values()) {
      writer_.count(offsetof(ProbeCounts, escapes));
    }
    writer_.count(offsetof(ProbeCounts, hits));
    code_ << op::store(BPF_DW, hit, offsetof(perflet_hit, is_ready), 1);
  }

  void check_conditions(const Action& action, Label skip) {
    if (action.condition) {
      evaluator_.evaluate(*action.condition, skip);
      code_.jump_if(BPF_JEQ, r0, 0, skip);
    }
    if (!action.unless_returning_to.empty()) {
      evaluator_.evaluate(*action.return_address, skip);
      code_ << op::set(r9, r0);
    }
    for (const Expression& landing : action.unless_returning_to) {
      evaluator_.evaluate(landing, skip);
      code_.jump_if(BPF_JEQ, r0, r9, skip);
    }
    if (action.follows_loops) {
      set_key(action, true, skip);
      call_on_key(BPF_FUNC_map_delete_elem);
      code_.jump_if(BPF_JEQ, r0, 0, skip);
    }
  }

  void set_key(const Action& action, bool is_for_loop, Label fault) {
    const auto field = [](size_t offset) { return static_cast<s16>(key_offset + offset); };
    code_ << op::call_kernel(BPF_FUNC_get_current_pid_tgid);
    if (action.call.stack) code_ << op::compute(BPF_RSH, r0, 32);
    code_ << op::store(BPF_DW, frame, field(offsetof(CallKey, owner)), r0);
    evaluator_.evaluate(action.call.stack.value_or(Expression()), fault);
    code_ << op::store(BPF_DW, frame, field(offsetof(CallKey, stack)), r0);
    evaluator_.evaluate(action.call.depth, fault);
    code_ << op::store(BPF_DW, frame, field(offsetof(CallKey, depth)), r0)
          << op::store(BPF_DW, frame, field(offsetof(CallKey, function)),
                       static_cast<s32>(2 * action.function + (is_for_loop ? 1 : 0)));
  }

  void call_on_key(bpf_func_id function) {
    code_ << op::set_to_map(r1, maps_.calls) << op::set(r2, frame)
          << op::compute(BPF_ADD, r2, key_offset) << op::call_kernel(function);
  }

  void remember_call(Label done) {
    code_ << op::set(r3, hit) << op::compute(BPF_ADD, r3, call_value) << op::set(r4, BPF_ANY);
    call_on_key(BPF_FUNC_map_update_elem);
    code_.jump_if(BPF_JEQ, r0, 0, done);
    writer_.count(offsetof(ProbeCounts, dropped));
  }

  void recall_call(const Action& action, Label absent) {
    set_key(action, false, absent);
    call_on_key(BPF_FUNC_map_lookup_elem);
    code_.jump_if(BPF_JEQ, r0, 0, absent);
    code_ << op::set(r3, r0) << op::set(r1, hit) << op::compute(BPF_ADD, r1, call_value)
          << op::set(r2, static_cast<s32>(call_value_size(record_)))
          << op::call_kernel(BPF_FUNC_probe_read_kernel);
    call_on_key(BPF_FUNC_map_delete_elem);

    // A call that an exception has ended is still there when another has taken its place.
    if (!record_.is_in_kernel()) {
      evaluator_.evaluate(*action.return_address, absent);
      code_ << op::load(BPF_DW, r1, hit, in_hit(ProbeRecord::return_address_offset));
      code_.jump_if(BPF_JNE, r0, r1, absent);
    }
    writer_.mark_as_read(action);
  }

  const ProbeRecord& record_;
  FetcherMaps maps_;
  const Linkage& linkage_;
  Assembler code_;
  Evaluator evaluator_;
  HitWriter writer_;
};

}  // namespace

u32 call_value_size(const ProbeRecord& record) {
  return in_hit(record.size()) - call_value;
}

Instructions fetcher(const SiteGroup& group, const ProbeRecord& record, bool for_every_task,
                     FetcherMaps maps, const Linkage& linkage) {
  return Fetcher(record, maps, linkage).generate(group, for_every_task);
}

}  // namespace perflet::scriptlet
