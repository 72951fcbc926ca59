#include "report/frame_keys.h"

#include "base/numbering.h"
#include "base/text.h"
#include "views/place_text.h"

namespace perflet::report {
namespace {

using Kind = SortKey::Kind;
using stacks::Origin;

constexpr std::string_view cut_name = "[truncated]";

std::string short_name(const Origin* origin) {
  if (origin == nullptr) return "[unknown]";
  if (origin->kind == Origin::Kind::perf_map) return formatted("[JIT] tid {}", origin->pid);
  if (origin->kind == Origin::Kind::kernel_module) return stacks::kernel_module_name(origin->name);
  return std::string(file_name_in(origin->name));
}

}  // namespace

class FrameKeys::Identities {
 public:
  explicit Identities(const FrameKeys& keys)
      : keys_(keys),
        has_symbols_(std::ranges::contains(keys.options_.keys, Kind::symbol, &SortKey::kind)),
        has_sources_(sorts_by_source(keys.options_)) {}

  u32 site_of(const Frame& frame, u32 number) {
    if (has_symbols_ && !has_sources_) return function_of(frame, number);

    Key key{};
    for (const SortKey& sorted : keys_.options_.keys) {
      if (sorted.kind == Kind::symbol) key.second = function_of(frame, number);
      if (sorted.kind == Kind::dso) key.first = join(key.first, frame.module);
      if (sorted.kind == Kind::source_line) {
        key.first = join(key.first, texts_.add(keys_.source_line(frame)));
      }
      if (sorted.kind == Kind::source_file) {
        key.first = join(key.first, texts_.add(keys_.source_file(frame)));
      }
    }
    return sites_.try_emplace(key, number).first->second;
  }

  u32 node_of(const Frame& frame, u32 number) {
    const GraphOptions& graph = keys_.options_.graph;
    if (graph.style == GraphOptions::Style::none) return number;
    if (graph.key == GraphOptions::Key::function && !frame.is_inlined()) {
      return function_of(frame, number);
    }

    // A graph shows a function as one wherever it was inlined.
    Key key = frame.is_inlined() ? Key{0, u64{names_.number_of(frame.name())} << 32}
                                 : Key{0, function_of(frame, number)};
    key.first = graph.key == GraphOptions::Key::address       ? frame.place->place.offset
                : graph.key == GraphOptions::Key::source_line ? texts_.add(keys_.source_line(frame))
                                                              : 0;
    key.second |= u64{frame.is_inlined()} << 63;
    return nodes_.try_emplace(key, number).first->second;
  }

 private:
  using Key = std::pair<u64, u64>;

  u64 join(u64 earlier, u32 more) {
    return earlier == 0 ? u64{more + 1} << 32 : pairs_.number_of({earlier, more}) + 1;
  }

  // Code that has no name is told apart by its address, as perf does.
  u32 function_of(const Frame& frame, u32 number) {
    if (number == latest_.first) return latest_.second;

    // There can be millions of these, and each is at a different address.
    const auto& [place, description] = *frame.place;
    if (place.origin == nullptr) return number;

    const u64 name = frame.name().empty()
                         ? 0
                         : 2 * u64{names_.number_of(frame.name()) + 1} + u64{frame.is_inlined()};
    // A runtime compiles one function again and again.
    const bool goes_by_name = name != 0 && place.origin->is_generated();
    const Key key{name << 32 | frame.module,
                  goes_by_name ? 0 : description.symbol_start.value_or(place.offset)};
    latest_ = {number, functions_.try_emplace(key, number).first->second};
    return latest_.second;
  }

  const FrameKeys& keys_;
  bool has_symbols_;
  bool has_sources_;
  StringTable texts_;
  Numbering<std::string_view> names_;
  Numbering<Key> pairs_;
  HashMap<Key, u32> functions_;
  std::pair<u32, u32> latest_{~0U, 0};
  HashMap<Key, u32> sites_;
  HashMap<Key, u32> nodes_;
};

FrameKeys::FrameKeys(const stacks::Profile& profile, const Options& options) : options_(options) {
  frames_.reserve(profile.places.size());
  ids_.reserve(profile.places.size());
  starts_.reserve(profile.places.size() + 1);
  own_sites_.reserve(profile.places.size());

  Identities identities(*this);
  for (const stacks::Profile::NamedPlace& place : profile.places) {
    const u32 module = number_module(place.place.origin);
    const u32 count = place.description.frames.size();
    for (u32 i = 0; i < count; ++i) {
      const u32 number = frames_.size();
      const Frame& frame = frames_.emplace_back(Frame{&place, module, i, i});
      ids_.push_back({identities.site_of(frame, number), identities.node_of(frame, number)});
    }
    starts_.push_back(ids_.size());
    frame_numbers_.push_back(frames_.size() - 1);

    const u32 number = frames_.size();
    own_sites_.push_back(
        count == 1 ? ids_.back().site
                   : identities.site_of(frames_.emplace_back(Frame{&place, module, count - 1, 0}),
                                        number));
  }
}

bool FrameKeys::keeps(u32 place) const {
  const Frame& frame = frames_[frame_numbers_[place]];
  const Origin* origin = frame.place->place.origin;
  const auto is_its_module = [&](const std::string& name) {
    return name == module_names_.strings()[frame.module] ||
           (origin != nullptr && name == origin->name);
  };
  return (options_.modules.empty() || std::ranges::any_of(options_.modules, is_its_module)) &&
         (options_.symbols.empty() || std::ranges::contains(options_.symbols, frame.name()));
}

u32 FrameKeys::number_module(const Origin* origin) {
  const size_t index = origin != nullptr ? origin->index + 1 : 0;
  if (index >= modules_by_origin_.size()) modules_by_origin_.resize(index + 1);
  std::optional<u32>& number = modules_by_origin_[index];
  if (!number) number = module_names_.add(one_line(short_name(origin)));
  return *number;
}

void FrameKeys::print_site(u32 site, Kind kind, TextBuffer& out) const {
  const Frame& frame = frames_[site];
  const stacks::Place& place = frame.place->place;
  if (kind == Kind::dso) return out.append(module_names_.strings()[frame.module]);
  if (kind == Kind::source_line) return out.append_line(source_line(frame));
  if (kind == Kind::source_file) return out.append_line(source_file(frame));

  out.append(place.is_in_kernel ? "[k] " : "[.] ");
  if (place.is_cut) return out.append(cut_name);
  if (frame.name().empty()) {
    if (place.offset != 0) out.append("0x");
    return out.append_hex(place.offset, 2 * sizeof place.offset);
  }
  out.append_line(frame.name());
  if (frame.is_inlined()) out.append(" (inlined)");
}

void FrameKeys::print_node(u32 node, TextBuffer& out) const {
  const Frame& frame = frames_[node];
  const stacks::Place& place = frame.place->place;
  if (place.is_cut) return out.append(cut_name);
  if (frame.name().empty()) {
    if (place.offset != 0) out.append("0x");
    return out.append_hex(place.offset);
  }

  out.append_line(frame.name());
  if (options_.graph.key != GraphOptions::Key::function) {
    out.append(' ');
    out.append_line(source_line(frame));
  }
  if (frame.is_inlined()) out.append(" (inlined)");
}

std::string FrameKeys::source_line(const Frame& frame) const {
  const auto& [place, description] = *frame.place;
  const stacks::Description::Frame& source = description.frames[frame.source];
  if (source.file.empty() && description.symbol_start) {
    return formatted("{}+{}", frame.name(), place.offset - *description.symbol_start);
  }
  return views::source_line_text(place, source, options_.shows_source_paths);
}

std::string_view FrameKeys::source_file(const Frame& frame) const {
  const std::string_view path = frame.place->description.frames[frame.source].file;
  return options_.shows_source_paths ? path : file_name_in(path);
}

}  // namespace perflet::report
