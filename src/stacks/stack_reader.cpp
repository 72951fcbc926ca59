#include "stacks/stack_reader.h"

#include "perfdata/features.h"

namespace perflet::stacks {
namespace {

using perfdata::Attribute;

// A record holds 64 kB in all.
constexpr size_t nearly_longest_copy = 60'000;

bool lists_calls(const Attribute& attribute) {
  return attribute.samples(PERF_SAMPLE_BRANCH_STACK) &&
         (attribute.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
}

// The kernel stops early only at the end of a page.
StackEnd why_short(const Attribute& attribute, u64 end, size_t size) {
  constexpr u64 smallest_page = 4096;
  if (size > nearly_longest_copy) return StackEnd::longest_copy;
  if (size >= attribute.sample_stack_user) return StackEnd::short_copy;
  return end % smallest_page == 0 ? StackEnd::other_stack : StackEnd::given_up;
}

}  // namespace

void StackReader::for_each_end(
    const std::function<void(const Place&, StackEnd, u64)>& visit) const {
  for (size_t end = 0; end < ends_.size(); ++end) {
    for (u32 place = 0; place < ends_[end].size(); ++place) {
      if (ends_[end][place] != 0) {
        visit(places_[place], static_cast<StackEnd>(end), ends_[end][place]);
      }
    }
  }
}

Stack StackReader::find(const Attribute& attribute, const perfdata::Sample& sample,
                        const Thread& thread) {
  frames_.clear();
  const size_t user_start =
      add_chain(sample.callchain, attribute.sample_max_stack == unwound_chain_limit, thread);
  const size_t user_count = frames_.size() - user_start;

  if (lists_calls(attribute) && user_count > 0 && sample.branches.size() > 0) {
    frames_.resize(user_start + 1);
    add_calls(sample.branches, thread);
    return {frames_};
  }

  // simpleperf keeps the copy beside a chain that has the user's frames already.
  if (!sample.user_stack.empty() && !sample.user_registers.values.empty() && user_count <= 1) {
    frames_.resize(user_start);
    const StackEnd end = add_unwound(attribute, sample, thread);
    if (frames_.empty()) return {};
    return {frames_, end, frames_.back().place, frames_.size() - user_start, copy_end_};
  }
  return judge_chain(attribute, user_start);
}

const Processor* StackReader::processor(u64 abi) {
  if (!arch_) arch_ = header_.get<perfdata::Arch>().value_or(perfdata::Arch{}).text;
  return Processor::find(*arch_, abi);
}

// Returns where the user's frames start.
size_t StackReader::add_chain(const perfdata::Words& chain, bool is_unwound, const Thread& thread) {
  size_t user_start = 0;
  for_each_stretch(chain, [&](u16 cpu_mode, const perfdata::Words& addresses) {
    const bool is_users = cpu_mode == PERF_RECORD_MISC_USER;
    const bool is_inside_calls = is_unwound && is_users;
    const Places::View view = places_.view(thread, cpu_mode);
    const u8 first_roles = is_inside_calls ? unwound_roles() : recorded_roles();
    const u8 caller_roles = first_roles | (is_inside_calls ? 0 : Places::as_return_address);

    // What was unwound has a limit of its own, as in perf.
    const size_t start = frames_.size();
    const size_t count =
        std::min(addresses.size(), limit_ - (is_inside_calls ? 0 : std::min(start, limit_)));
    for (size_t i = 1; i < count; ++i) places_.prefetch(view, addresses[i], caller_roles);

    frames_.resize(start + count);
    for (size_t i = 0; i < count; ++i) {
      frames_[start + i].address = addresses[i];
      frames_[start + i].place =
          places_.find(view, addresses[i], i == 0 ? first_roles : caller_roles);
    }
    if (!is_users) user_start = frames_.size();
  });
  return user_start;
}

// The chain has given the address at which the user's code was, inside the last call's target.
void StackReader::add_calls(const perfdata::Branches& calls, const Thread& thread) {
  for (size_t i = 0; i < calls.size() && frames_.size() < limit_; ++i) {
    frames_.push_back(frame_at(thread, PERF_RECORD_MISC_USER, calls[i].from));
  }
}

StackEnd StackReader::add_unwound(const Attribute& attribute, const perfdata::Sample& sample,
                                  const Thread& thread) {
  const Processor* cpu = processor(sample.user_registers.abi);
  if (cpu == nullptr || header_.order != ByteOrder::little) {
    if (sample.cpu_mode == PERF_RECORD_MISC_USER) {
      frames_.push_back(frame_at(thread, sample.cpu_mode, sample.ip));
    }
    return StackEnd::other_processor;
  }

  const Places::View view = places_.view(thread, PERF_RECORD_MISC_USER);
  const auto registers = cpu->decode(attribute.sample_regs_user, sample.user_registers.values);
  const StackEnd end =
      unwinder_.unwind({view, unwound_roles(), cpu->convention, registers, sample.user_stack,
                        sample.cpu_mode != PERF_RECORD_MISC_USER},
                       limit_, frames_);
  copy_end_ = registers.values[cpu->convention.stack_pointer] + sample.user_stack.size();
  return end == StackEnd::short_copy ? why_short(attribute, copy_end_, sample.user_stack.size())
                                     : end;
}

Stack StackReader::judge_chain(const Attribute& attribute, size_t user_start) const {
  if (frames_.empty() || frames_.size() == limit_) return {frames_};
  if (frames_.back().place == Places::cut_index && frames_.size() > 1) {
    return {frames_, StackEnd::marked, frames_[frames_.size() - 2].place};
  }
  if (attribute.sample_max_stack == unwound_chain_limit) return {frames_};

  // Code without a frame pointer leaves anything in that register: the kernel either stops, or
  // reads on from memory that holds no addresses.
  const auto user = std::span(frames_).subspan(user_start);
  const auto stray =
      std::ranges::find_if(user, [&](Frame frame) { return !places_.is_mapped(frame.place); });
  if (stray != user.begin() && (stray != user.end() || user.size() == 1)) {
    return {frames_, StackEnd::no_frame_pointer, std::prev(stray)->place};
  }

  const size_t kernel_limit =
      attribute.sample_max_stack != 0 ? attribute.sample_max_stack : PERF_MAX_STACK_DEPTH;
  const bool is_full = frames_.size() == kernel_limit;
  return {frames_, is_full ? StackEnd::kernel_limit : StackEnd::whole, frames_.back().place};
}

}  // namespace perflet::stacks
