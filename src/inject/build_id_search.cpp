#include "inject/build_id_search.h"

#include "base/log.h"
#include "base/text.h"

namespace perflet::inject {
namespace {

using namespace perfdata;
using stacks::kernel_name;

}  // namespace

BuildIdSearch::BuildIdSearch(BuildIdScope scope, const Reader& reader, stacks::Machine& machine)
    : scope_(scope), reader_(reader), machine_(machine), samples_(reader), provenance_(reader) {}

// A pipe can bring more at any time.
void BuildIdSearch::note_recorded_ids() {
  const Header& header = reader_.header();
  const auto section = header.features.find(Feature::build_id);
  if (section == header.features.end() || section->second.size() == recorded_ids_size_) return;

  recorded_ids_size_ = section->second.size();
  BuildIds ids = *header.get<BuildIds>();
  for (BuildIds::File& file : ids.files) identified_paths_.insert(std::move(file.path));
}

bool BuildIdSearch::apply(const Entry& entry) {
  const size_t count = found_.size();
  const RecordType type = entry.record.type();
  if (type == RecordType::mmap || type == RecordType::mmap2) {
    add_mapping(entry);
  } else if (unsettled_count_ > 0) {
    samples_.decode(entry, [this](u32, const Sample& sample) { add_hits(sample); });
  }
  return found_.size() > count;
}

void BuildIdSearch::finish() {
  note_recorded_ids();
  samples_.finish([this](u32, const Sample& sample) { add_hits(sample); });
}

void BuildIdSearch::add_mapping(const Entry& entry) {
  const Mmap2 mapping = Mmap2::decode_either(entry.record);
  const Mmap& map = mapping.map;
  const stacks::Region* region =
      machine_.region_at(machine_.thread(map.pid, map.tid), map.cpu_mode, map.start);
  const bool is_file =
      map.cpu_mode == PERF_RECORD_MISC_KERNEL ||
      (map.path.starts_with('/') && region != nullptr && region->origin->name == map.path);
  if (region == nullptr || region->start != map.start || map.is_data || !is_file) return;

  const auto [place, is_new] = candidates_.try_emplace(region->origin->name);
  Candidate& candidate = place->second;
  if (!is_new) {
    const stacks::RecordedFile& file = candidate.file;
    const bool both_have_generations = file.inode_generation != 0 && mapping.inode_generation != 0;
    candidate.is_ambiguous |=
        mapping.build_id.empty()
            ? file.inode != mapping.inode ||
                  (both_have_generations && file.inode_generation != mapping.inode_generation)
            : candidate.id != mapping.build_id;
    return;
  }

  candidate = {
      .file = {.path = std::string(region->origin->name == kernel_name ? kernel_name : map.path),
               .inode = mapping.inode,
               .inode_generation = mapping.inode_generation,
               .least_size = map.file_offset,
               .mapped_by = provenance_.wall_time_after(entry.time)},
      .cpu_mode = map.cpu_mode,
      .id = mapping.build_id};
  ++unsettled_count_;
  note_recorded_ids();
  if (scope_ == BuildIdScope::mapped_files || identified_paths_.contains(candidate.file.path)) {
    settle(region->origin->name, candidate);
  }
}

void BuildIdSearch::add_hits(const Sample& sample) {
  const stacks::Thread& thread = machine_.thread(sample.pid, sample.tid);
  const stacks::Region* last = nullptr;
  const auto add_frame = [&](u16 cpu_mode, u64 address) {
    if (last != nullptr && last->start <= address && address < last->end) return;
    if (const stacks::Region* region = machine_.region_at(thread, cpu_mode, address)) {
      add_hit(*region);
      // The kernel's own region can span its modules'.
      last =
          cpu_mode == PERF_RECORD_MISC_USER || region->origin->name != kernel_name ? region : last;
    }
  };

  add_frame(sample.cpu_mode, sample.ip);
  for_each_frame(sample.callchain, add_frame);
  for (size_t i = 0; i < sample.branches.size(); ++i) {
    for (const u64 address : {sample.branches[i].from, sample.branches[i].to}) {
      add_frame(address >> 63 != 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, address);
    }
  }
  // Only unwinding would tell which files a copy of the stack leads to.
  if (!sample.user_stack.empty()) {
    for (const stacks::Region& region : thread.memory->regions()) add_hit(region);
  }
}

void BuildIdSearch::add_hit(const stacks::Region& region) {
  const auto found = candidates_.find(region.origin->name);
  if (found != candidates_.end() && !found->second.is_settled) {
    settle(region.origin->name, found->second);
  }
}

void BuildIdSearch::settle(std::string_view region_name, Candidate& candidate) {
  candidate.is_settled = true;
  --unsettled_count_;
  note_recorded_ids();
  if (identified_paths_.contains(candidate.file.path)) return;

  const stacks::Identification identification = identify(region_name, candidate);
  candidate.id = identification.id;
  if (!candidate.id.empty()) found_.push_back(&candidate);
  if (!identification.mismatch.empty()) {
    mismatches_.push_back(formatted("{} {}", candidate.file.path, identification.mismatch));
  }
}

stacks::Identification BuildIdSearch::identify(std::string_view region_name,
                                               const Candidate& candidate) const {
  if (candidate.is_ambiguous) return {.mismatch = "was more than one file"};
  if (!candidate.id.empty()) return {candidate.id};

  if (candidate.cpu_mode == PERF_RECORD_MISC_KERNEL) {
    if (!provenance_.is_this_kernel()) {
      return {.mismatch = "is not known to be of the running kernel"};
    }
    if (region_name == kernel_name) return {stacks::kernel_build_id()};
    return {stacks::module_build_id(cut(region_name.substr(1), "]").first)};
  }
  if (candidate.file.inode == 0 && !provenance_.is_this_machine()) {
    return {.mismatch = "was on another machine"};
  }
  return stacks::identify(candidate.file);
}

BuildIds BuildIdSearch::take_new() {
  BuildIds ids;
  while (taken_count_ < found_.size()) ids.files.push_back(found_[taken_count_++]->entry());
  return ids;
}

BuildIds BuildIdSearch::result() const {
  BuildIds ids;
  for (const Candidate* candidate : found_) {
    if (!candidate->is_ambiguous && !identified_paths_.contains(candidate->file.path)) {
      ids.files.push_back(candidate->entry());
    }
  }
  return ids;
}

void BuildIdSearch::report_mismatches() const {
  constexpr size_t most_shown = 5;

  std::vector<std::string> all = mismatches_;
  for (const Candidate* candidate : found_) {
    if (candidate->is_ambiguous) all.push_back(candidate->file.path + " was more than one file");
  }
  if (all.empty()) return;

  const size_t count = all.size();
  if (count > most_shown && !log::enabled(log::Level::verbose)) {
    all.resize(most_shown);
    all.emplace_back("-v lists the rest");
  }
  log::warning("no build id for {}:\n  {}", count_of(count, "file"), joined(all, "\n  "));
}

}  // namespace perflet::inject
