#pragma once

#include "base/numbering.h"
#include "base/text_buffer.h"
#include "report/options.h"
#include "stacks/profile.h"

namespace perflet::report {

// Says which frames are the same to a table, and which to a call graph. Frames that agree in what
// is sorted by have one site; those that a graph shows alike have one node. Each is numbered as the
// first frame that has it.
class FrameKeys {
 public:
  struct Ids {
    u32 site;
    u32 node;
  };

  FrameKeys(const stacks::Profile& profile, const Options& options);

  // The innermost first.
  std::span<const Ids> of_place(u32 place) const {
    return {&ids_[starts_[place]], starts_[place + 1] - starts_[place]};
  }

  // Of a sample's own address. Time in an inlined call is its symbol's own, at the call's line.
  u32 own_site(u32 place) const { return own_sites_[place]; }

  // Whether the options keep the samples whose own address is there.
  bool keeps(u32 place) const;

  size_t site_count() const { return frames_.size(); }

  // Rows are printed by weight, and what they show lies all over the heap. Each of three steps
  // fetches what the next one starts from.
  void prefetch(u32 site, int step) const {
    if (step == 0) return __builtin_prefetch(&frames_[site]);
    const stacks::Description& description = frames_[site].place->description;
    __builtin_prefetch(step == 1 ? static_cast<const void*>(&description)
                                 : description.frames.data());
  }

  void print_site(u32 site, SortKey::Kind kind, TextBuffer& out) const;
  void print_node(u32 node, TextBuffer& out) const;

 private:
  // The function is that of one of a place's frames, and the line that of another.
  struct Frame {
    const stacks::Profile::NamedPlace* place;
    u32 module;
    u32 function;
    u32 source;

    bool is_inlined() const { return function + 1 < place->description.frames.size(); }
    std::string_view name() const { return place->description.frames[function].function; }
  };

  class Identities;

  u32 number_module(const stacks::Origin* origin);
  std::string source_line(const Frame& frame) const;
  std::string_view source_file(const Frame& frame) const;

  const Options& options_;
  StringTable module_names_;
  std::vector<std::optional<u32>> modules_by_origin_;
  std::vector<Frame> frames_;
  std::vector<Ids> ids_;
  std::vector<u32> starts_{0};
  std::vector<u32> own_sites_;
  std::vector<u32> frame_numbers_;  // Of each place's symbol.
};

}  // namespace perflet::report
