#pragma once

#include <set>
#include <unordered_map>

#include "perfdata/features.h"
#include "perfdata/sample_decoder.h"
#include "stacks/local_build_ids.h"
#include "stacks/machine.h"
#include "stacks/provenance.h"

namespace perflet::inject {

enum class BuildIdScope { none, sampled_files, mapped_files };

// Finds the build ids that a recording lacks, where this machine has the very files.
class BuildIdSearch {
 public:
  BuildIdSearch(BuildIdScope scope, const perfdata::Reader& reader, stacks::Machine& machine);

  // Takes entries in time order, after `machine` has. Returns whether an id was found.
  bool apply(const perfdata::Entry& entry);

  void finish();

  // Those found since the last call.
  perfdata::BuildIds take_new();

  // All of them, less any whose path has since turned out to stand for more than one file.
  perfdata::BuildIds result() const;

  // Warns of the files that were needed and are not here as they were.
  void report_mismatches() const;

 private:
  struct Candidate {
    perfdata::BuildIds::File entry() const {
      return {.cpu_mode = cpu_mode, .id = id, .path = file.path};
    }

    stacks::RecordedFile file;
    u16 cpu_mode = 0;
    perfdata::BuildId id;
    bool is_settled = false;
    bool is_ambiguous = false;
  };

  void note_recorded_ids();
  void add_mapping(const perfdata::Entry& entry);
  void add_hits(const perfdata::Sample& sample);
  void add_hit(const stacks::Region& region);
  void settle(std::string_view region_name, Candidate& candidate);
  stacks::Identification identify(std::string_view region_name, const Candidate& candidate) const;

  BuildIdScope scope_;
  const perfdata::Reader& reader_;
  stacks::Machine& machine_;
  perfdata::SampleDecoder samples_;
  stacks::Provenance provenance_;
  std::set<std::string, std::less<>> identified_paths_;

  // By the name that the machine gives to their regions.
  std::unordered_map<std::string_view, Candidate> candidates_;
  size_t unsettled_count_ = 0;

  std::vector<const Candidate*> found_;
  size_t taken_count_ = 0;
  size_t recorded_ids_size_ = 0;
  std::vector<std::string> mismatches_;
};

}  // namespace perflet::inject
