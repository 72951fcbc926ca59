#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "base/fd.h"
#include "perfdata/features.h"
#include "perfdata/side_band.h"
#include "record/hit_pages.h"

namespace perflet::record {

// The files whose code was mapped during a recording. Each is opened at once, through the process
// if need be, so that it can still be read when its container has gone or it has been built again.
// Any thread may use this.
class MappedFiles {
 public:
  explicit MappedFiles(clockid_t clock) : clock_(clock) {}

  // Empty if the file has none, or could not be opened in time. `time` is by the records' clock.
  perfdata::BuildId add(const perfdata::Mmap2& mapping, u64 time);

  // How to open the file that has this id, or nothing.
  std::string path_of(const perfdata::BuildId& id) const;

  // Those of the paths that have stood for one build throughout.
  void add_build_ids_to(perfdata::BuildIds& ids) const;

  // Keeps those that have been hit in the build-id cache, and warns of any that it cannot.
  void cache(const HitPages& hits);

 private:
  using Identity = std::tuple<std::string, u32, u32, u64, u64>;

  struct Build {
    perfdata::BuildId id;
    std::string path;
    Fd file;

    // Of a small file that could be overwritten in place.
    Fd copy;
    const Fd& content() const { return copy ? copy : file; }

    bool is_cached = false;

    // Where processes have had it. Past a limit, it counts as hit.
    std::set<AddressRange> places;
  };

  struct Known {
    Build* build = nullptr;
    u64 written = 0;
  };

  Known open(const perfdata::Mmap2& mapping, u64 wall_time);
  Fd copy_if_small(const Fd& file);
  std::vector<const Build*> take_new_hits(const HitPages& hits);

  clockid_t clock_;
  mutable std::mutex mutex_;
  std::map<Identity, Known> known_;
  std::deque<Build> builds_;
  std::map<std::string, Build*> by_id_;

  // The id is empty if the path has had several.
  std::map<std::string, perfdata::BuildId, std::less<>> ids_by_path_;
  u64 copied_size_ = 0;
  bool has_warned_ = false;
};

// Its own, and those of its modules.
perfdata::BuildIds build_ids_of_kernel();

// Puts the id into an MMAP2 record, in place of the device and the inode.
void identify_mapping(std::byte* record, const perfdata::BuildId& id);

}  // namespace perflet::record
