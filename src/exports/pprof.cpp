#include "exports/pprof.h"

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "base/numbering.h"
#include "base/utf8.h"
#include "profiles/frames.h"

namespace perflet::exports {
namespace {

using protozero::pbf_builder;
using stacks::Origin;
using stacks::Profile;

// The fields of profile.proto's messages.
enum class ProfileField : u32 {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  period_type = 11,
  period = 12,
  comment = 13,
  default_sample_type = 14,
};
enum class TypeField : u32 { type = 1, unit = 2 };
enum class SampleField : u32 { location_id = 1, value = 2, label = 3 };
enum class LabelField : u32 { key = 1, text = 2, number = 3 };
enum class MappingField : u32 {
  id = 1,
  memory_start = 2,
  memory_limit = 3,
  filename = 5,
  build_id = 6,
  has_functions = 7,
  has_filenames = 8,
  has_line_numbers = 9,
  has_inline_frames = 10,
};
enum class LocationField : u32 { id = 1, mapping_id = 2, address = 3, line = 4 };
enum class LineField : u32 { function_id = 1, line = 2 };
enum class FunctionField : u32 { id = 1, name = 2, filename = 4 };

// One for each origin. Processes have it at different addresses, so it starts at 0 and its
// addresses are offsets in the file, unless it has none of its own.
struct Mapping {
  const Origin* origin = nullptr;
  u64 limit = 0;
  u64 samples = 0;
  bool has_names = false;
  bool has_lines = false;
  u32 id = 0;
};

bool is_program(const Origin& origin) {
  return origin.kind == Origin::Kind::file && !origin.name.contains(".so");
}

// By the indices of origins. pprof takes the first id for the main program's.
std::vector<Mapping> mappings_of(const Profile& profile) {
  std::vector<Mapping> mappings;
  for (const auto& [place, description] : profile.places) {
    if (place.origin == nullptr) continue;
    if (place.origin->index >= mappings.size()) mappings.resize(place.origin->index + 1);
    Mapping& mapping = mappings[place.origin->index];
    mapping.origin = place.origin;
    mapping.limit = std::max({mapping.limit, place.offset + 1, place.origin->end});
    mapping.has_names |= !description.frames.back().function.empty();
    mapping.has_lines |= description.frames.back().line != 0;
  }
  for (const Profile::Sample& sample : profile.samples) {
    const Origin* origin = profile.places[profile.stack(sample.stack)[0]].place.origin;
    if (origin != nullptr) ++mappings[origin->index].samples;
  }
  return mappings;
}

class Encoder {
 public:
  explicit Encoder(const profiles::Recording& recording)
      : recording_(recording),
        profile_(recording.profile),
        events_(recording.sampled_events()),
        mappings_(mappings_of(profile_)) {
    strings_.add("");
  }

  std::string encode() && {
    add_description();
    add_mappings();
    add_samples();
    for (size_t place = 0; place < profile_.places.size(); ++place) add_location(place);
    for (const std::string& text : strings_.strings()) {
      out_.add_string(ProfileField::string_table, printable(text));
    }
    return std::move(bytes_);
  }

 private:
  void add_type(ProfileField field, std::string_view name, bool is_time) {
    pbf_builder<TypeField> type(out_, field);
    type.add_int64(TypeField::type, strings_.add(name));
    type.add_int64(TypeField::unit, strings_.add(is_time ? "nanoseconds" : "count"));
  }

  void add_description() {
    for (const size_t index : events_) {
      const Profile::Event& event = profile_.events[index];
      add_type(ProfileField::sample_type, event.name + "_samples", false);
      add_type(ProfileField::sample_type, event.name, event.counts_nanoseconds);
    }
    const Profile::Event& first = profile_.events[events_[0]];
    out_.add_int64(ProfileField::default_sample_type, strings_.add(first.name));
    add_type(ProfileField::period_type, first.name, first.counts_nanoseconds);
    out_.add_uint64(ProfileField::period, first.total_period / first.sample_count);

    out_.add_uint64(ProfileField::time_nanos, recording_.wall_time);
    out_.add_uint64(ProfileField::duration_nanos, recording_.last_time - recording_.first_time);
    if (!recording_.command.empty()) {
      out_.add_int64(ProfileField::comment, strings_.add(recording_.command));
    }
  }

  void add_mappings() {
    std::vector<Mapping*> order;
    for (Mapping& mapping : mappings_) {
      if (mapping.origin != nullptr) order.push_back(&mapping);
    }
    std::ranges::stable_sort(order, std::greater(), [](const Mapping* mapping) {
      return std::pair(is_program(*mapping->origin), mapping->samples);
    });

    for (u32 id = 1; Mapping* mapping : order) {
      mapping->id = id++;
      const Origin& origin = *mapping->origin;
      pbf_builder<MappingField> out(out_, ProfileField::mapping);
      out.add_uint64(MappingField::id, mapping->id);
      out.add_uint64(MappingField::memory_start, origin.is_in_kernel() ? origin.start : 0);
      out.add_uint64(MappingField::memory_limit, mapping->limit);
      out.add_int64(MappingField::filename, strings_.add(origin.name));
      out.add_int64(MappingField::build_id, strings_.add(in_hex(origin.build_id)));
      out.add_bool(MappingField::has_functions, mapping->has_names);
      out.add_bool(MappingField::has_filenames, mapping->has_lines);
      out.add_bool(MappingField::has_line_numbers, mapping->has_lines);
      out.add_bool(MappingField::has_inline_frames, mapping->has_lines);
    }
  }

  // The samples that have one stack, thread and event.
  struct Group {
    const Profile::Sample* first;
    u64 count = 0;
    u64 period = 0;
  };

  void add_samples() {
    Numbering<std::pair<u64, u64>> numbers;
    std::vector<Group> groups;
    for (const Profile::Sample& sample : profile_.samples) {
      const auto [number, is_new] =
          numbers.add({pair_key(sample.stack, sample.thread), sample.event});
      if (is_new) groups.push_back({&sample});
      ++groups[number].count;
      groups[number].period += sample.period;
    }

    std::vector<std::string> labels;
    labels.reserve(profile_.threads.size());
    for (const Profile::Thread& thread : profile_.threads) labels.push_back(labels_of(thread));
    std::string sample;
    for (const Group& group : groups) {
      sample = labels[group.first->thread];
      encode_group(group, sample);
      out_.add_message(ProfileField::sample, sample);
    }
  }

  // The start of a sample's message.
  std::string labels_of(const Profile::Thread& thread) {
    std::string bytes;
    pbf_builder<SampleField> sample(bytes);
    const auto add = [&](std::string_view key, LabelField field, s64 value) {
      pbf_builder<LabelField> label(sample, SampleField::label);
      label.add_int64(LabelField::key, strings_.add(key));
      label.add_int64(field, value);
    };
    add("comm", LabelField::text, strings_.add(profiles::thread_name(thread)));
    add("pid", LabelField::number, thread.pid);
    add("tid", LabelField::number, thread.tid);
    return bytes;
  }

  void encode_group(const Group& group, std::string& bytes) const {
    pbf_builder<SampleField> sample(bytes);
    {
      protozero::packed_field_uint64 ids(sample, static_cast<u32>(SampleField::location_id));
      for (const u32 place : profile_.stack(group.first->stack)) ids.add_element(place + 1);
    }
    protozero::packed_field_uint64 values(sample, static_cast<u32>(SampleField::value));
    for (const size_t event : events_) {
      values.add_element(event == group.first->event ? group.count : 0);
      values.add_element(event == group.first->event ? group.period : 0);
    }
  }

  u32 function_id(std::string_view name, std::string_view file) {
    const u32 name_index = strings_.add(name);
    const u32 file_index = strings_.add(file);
    const auto [number, is_new] = functions_.add(pair_key(name_index, file_index));
    // With a system name, pprof would demangle the name again and strip it of its parameters.
    if (is_new) {
      pbf_builder<FunctionField> function(out_, ProfileField::function);
      function.add_uint64(FunctionField::id, number + 1);
      function.add_int64(FunctionField::name, name_index);
      function.add_int64(FunctionField::filename, file_index);
    }
    return number + 1;
  }

  // One in a file that has no name gets no line, so that whoever has the symbols can name it.
  void add_location(size_t index) {
    const Profile::NamedPlace& named = profile_.places[index];
    const auto& [place, description] = named;

    std::string bytes;
    pbf_builder<LocationField> location(bytes);
    location.add_uint64(LocationField::id, index + 1);
    if (place.origin != nullptr) {
      location.add_uint64(LocationField::mapping_id, mappings_[place.origin->index].id);
    }
    const bool is_after_call = place.is_return_address && place.offset > 0;
    location.add_uint64(LocationField::address, place.offset - (is_after_call ? 1 : 0));

    for (size_t at = 0; at < description.frames.size(); ++at) {
      const auto& frame = description.frames[at];
      if (frame.function.empty() && description.frames.size() == 1 && place.origin != nullptr) {
        break;
      }
      pbf_builder<LineField> line(location, LocationField::line);
      line.add_uint64(LineField::function_id,
                      function_id(profiles::frame_name(named, at), frame.file));
      line.add_int64(LineField::line, frame.line);
    }
    out_.add_message(ProfileField::location, bytes);
  }

  const profiles::Recording& recording_;
  const Profile& profile_;
  std::vector<size_t> events_;
  std::vector<Mapping> mappings_;
  StringTable strings_;
  Numbering<u64> functions_;
  std::string bytes_;
  pbf_builder<ProfileField> out_{bytes_};
};

}  // namespace

std::string pprof_profile(const profiles::Recording& recording) {
  return Encoder(recording).encode();
}

}  // namespace perflet::exports
