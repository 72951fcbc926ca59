#pragma once

#include <atomic>
#include <mutex>

#include "stacks/sample_stream.h"
#include "views/script_fields.h"

namespace perflet::views {

// How `script` prints what follows an address.
struct PlaceFormat {
  bool operator==(const PlaceFormat&) const = default;

  Fields fields;
  bool is_in_stack = false;
  bool is_json = false;
  bool shows_source_paths = false;
};

// The text of each place in one format, made by whichever thread first needs it.
class PlaceTexts {
 public:
  // Between the frames of one place. Each of them gets the address in front.
  static constexpr char separator = '\0';

  struct Text {
    const stacks::Place* place = nullptr;
    std::atomic<bool> is_ready = false;
    bool is_named = false;
    bool has_separator = false;
    std::string frames;
  };

  PlaceTexts(stacks::SampleStream& stream, PlaceFormat format) : stream_(stream), format_(format) {}

  const PlaceFormat& format() const { return format_; }

  // Only for the thread that is reading the stream.
  Text* slot_of(u32 place) {
    while (count_ <= place) [[unlikely]] {
      add_slot();
    }
    return &(*blocks_[place / block_size])[place % block_size];
  }

  const Text& fill(Text& slot) {
    if (!slot.is_ready.load(std::memory_order_acquire)) [[unlikely]] {
      make(slot);
    }
    return slot;
  }

 private:
  static constexpr size_t block_size = 1024;

  void add_slot();
  void make(Text& slot);

  stacks::SampleStream& stream_;
  PlaceFormat format_;
  std::mutex publishing_;

  // Unlike a deque's, the list of these stays in the nearest cache.
  std::vector<std::unique_ptr<std::array<Text, block_size>>> blocks_;
  u32 count_ = 0;
};

// "file.c:12", or as perf has it if there is no line: "libc.so.6[1a2b3]".
std::string source_line_text(const stacks::Place& place, const stacks::Description::Frame& frame,
                             bool shows_path);

}  // namespace perflet::views
