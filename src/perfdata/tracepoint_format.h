#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace perflet::perfdata {

struct TracepointField {
  // For the last two, the field is 32 bits: the data's length above its offset, which counts
  // from the start of the raw data or from the end of the field.
  enum class Storage { in_place, data_loc, rel_loc };

  std::string declaration;  // As it is written.
  std::string name;
  std::string type;  // Without the brackets of an array, or the word that gives the storage.
  u32 offset = 0;
  u32 size = 0;
  Storage storage = Storage::in_place;
  bool is_signed = false;
  bool is_array = false;
  bool is_string = false;  // An array of `char`. A pointer to one is not.

  // One of those that every tracepoint starts with.
  bool is_common() const { return name.starts_with("common_"); }
};

// What a `format` file of tracefs says.
struct TracepointFormat {
  static TracepointFormat parse(std::string_view text);

  // Null if there is none of that name.
  const TracepointField* field(std::string_view field_name) const;

  std::string name;
  u32 id = 0;
  std::vector<TracepointField> fields;
  std::string print_format;
};

struct DescribedTracepoint {
  std::string system;
  TracepointFormat format;
};

struct TracingData;

// By their ids.
std::map<u64, DescribedTracepoint> tracepoints_in(const TracingData& data);

}  // namespace perflet::perfdata
