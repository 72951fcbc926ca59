#include "exports/firefox_tables.h"

#include <ranges>

#include "base/clock.h"
#include "profiles/prefix_tree.h"
#include "profiles/wall_event.h"

namespace perflet::exports {
namespace {

using profiles::PrefixTree;
using stacks::Profile;

// The format stores a table as an object with an array for each column. It is closed by `end`.
template <class Row>
class Table {
 public:
  Table(std::string_view name, std::span<const Row> rows, TextBuffer& out)
      : rows_(rows), out_(out) {
    out_.append(formatted(R"("{}":{{"length":{})", name, rows.size()));
  }

  Table& column(std::string_view name, auto append_cell) {
    out_.append(",\"");
    out_.append(name);
    out_.append("\":[");
    for (const Row& row : rows_) {
      if (&row != rows_.data()) out_.append(',');
      append_cell(row);
    }
    out_.append(']');
    return *this;
  }

  Table& constant(std::string_view name, std::string_view value) {
    return column(name, [&](const Row&) { out_.append(value); });
  }

  // A negative number is spelled as `none`.
  Table& numbers(std::string_view name, auto number_of, std::string_view none = "null") {
    return column(name, [&](const Row& row) {
      const s64 number = std::invoke(number_of, row);
      if (number < 0) {
        out_.append(none);
      } else {
        out_.append_decimal(number);
      }
    });
  }

  void end() { out_.append("},"); }

 private:
  std::span<const Row> rows_;
  TextBuffer& out_;
};

template <class Rows>
Table(std::string_view, const Rows&, TextBuffer&) -> Table<typename Rows::value_type>;

void append_milliseconds(u64 nanoseconds, TextBuffer& out) {
  out.append_decimal(nanoseconds / nanoseconds_per_millisecond);

  u64 fraction = nanoseconds % nanoseconds_per_millisecond;
  if (fraction == 0) return;
  size_t digits = 6;
  for (; fraction % 10 == 0; fraction /= 10) --digits;
  out.append('.');
  out.append_decimal(fraction, digits);
}

// One thread's own numbering of what its samples use.
class Tables {
 public:
  Tables(const Profile& profile, const FirefoxFrames& shared)
      : profile_(profile), shared_(shared) {}

  u32 stack(u32 index) {
    const auto [number, is_new] = stack_numbers_.add(index);
    if (!is_new) return stack_ends_[number];

    u32 node = PrefixTree::top;
    for (const u32 place : std::views::reverse(profile_.stack(index))) {
      const auto [start, end] = shared_.of_places[place];
      for (u32 at = start; at < end; ++at) node = stacks_.child(node, frame(at));
    }
    return stack_ends_.emplace_back(node);
  }

  void append(TextBuffer& out) const {
    append_stacks(out);
    append_functions(out);
    out.append(R"("stringArray":[)");
    for (const u32& text : strings_) {
      if (&text != strings_.data()) out.append(',');
      out.append(shared_.quoted[text]);
    }
    out.append(']');
  }

 private:
  struct Frame {
    const FirefoxFrames::Frame* shared;
    u32 function;
    s64 symbol;
  };
  struct Function {
    s64 name;
    s64 file;
    s64 resource;
  };
  struct Resource {
    s64 name;
    s32 library;
  };
  struct Symbol {
    s64 name;
    s32 library;
    s32 address;
  };

  s64 string(s64 shared) {
    if (shared < 0) return -1;
    const auto [number, is_new] = string_numbers_.add(shared);
    if (is_new) strings_.push_back(shared);
    return number;
  }

  s64 resource(s32 library) {
    if (library < 0) return -1;
    const auto [number, is_new] = resource_numbers_.add(library);
    if (is_new) resources_.push_back({string(shared_.libraries[library].name), library});
    return number;
  }

  s64 symbol(const FirefoxFrames::Frame& frame) {
    if (frame.symbol_name < 0) return -1;
    const auto [number, is_new] =
        symbol_numbers_.add({pair_key(frame.library, frame.symbol_name), frame.symbol_address});
    if (is_new) {
      symbols_.push_back({string(frame.symbol_name), frame.library, frame.symbol_address});
    }
    return number;
  }

  u32 function(const FirefoxFrames::Frame& frame) {
    const auto [number, is_new] =
        function_numbers_.add({pair_key(frame.name, frame.file), frame.library});
    if (is_new) {
      functions_.push_back({string(frame.name), string(frame.file), resource(frame.library)});
    }
    return number;
  }

  u32 frame(u32 index) {
    const auto [number, is_new] = frame_numbers_.add(index);
    const FirefoxFrames::Frame& shared = shared_.frames[index];
    if (is_new) frames_.push_back({&shared, function(shared), symbol(shared)});
    return number;
  }

  void append_stacks(TextBuffer& out) const {
    using Node = PrefixTree::Node;
    Table("stackTable", stacks_.nodes(), out)
        .numbers("prefix", [](Node node) { return static_cast<s32>(node.parent); })
        .numbers("frame", &Node::label)
        .numbers("category", [&](Node node) { return frames_[node.label].shared->category; })
        .constant("subcategory", "0")
        .end();

    const auto address = [](const Frame& frame) { return frame.shared->address; };
    Table("frameTable", frames_, out)
        .numbers("address", address, "-1")
        .numbers("inlineDepth", [](const Frame& frame) { return frame.shared->inline_depth; })
        .numbers("category", [](const Frame& frame) { return frame.shared->category; })
        .numbers("line", [](const Frame& frame) { return frame.shared->line; })
        .numbers("func", &Frame::function)
        .numbers("nativeSymbol", &Frame::symbol)
        .constant("subcategory", "0")
        .constant("innerWindowID", "0")
        .constant("implementation", "null")
        .constant("column", "null")
        .end();
  }

  void append_functions(TextBuffer& out) const {
    constexpr std::string_view library_type = "1";
    Table("funcTable", functions_, out)
        .numbers("name", &Function::name)
        .numbers("fileName", &Function::file)
        .numbers("resource", &Function::resource, "-1")
        .constant("isJS", "false")
        .constant("relevantForJS", "false")
        .constant("lineNumber", "null")
        .constant("columnNumber", "null")
        .end();
    Table("resourceTable", resources_, out)
        .numbers("name", &Resource::name)
        .numbers("lib", &Resource::library)
        .constant("host", "null")
        .constant("type", library_type)
        .end();
    Table("nativeSymbols", symbols_, out)
        .numbers("name", &Symbol::name)
        .numbers("libIndex", &Symbol::library)
        .numbers("address", &Symbol::address)
        .constant("functionSize", "null")
        .end();
  }

  const Profile& profile_;
  const FirefoxFrames& shared_;

  PrefixTree stacks_;
  std::vector<u32> stack_ends_;
  std::vector<Frame> frames_;
  std::vector<Function> functions_;
  std::vector<Resource> resources_;
  std::vector<Symbol> symbols_;
  std::vector<u32> strings_;

  Numbering<u64> stack_numbers_;
  Numbering<u64> frame_numbers_;
  Numbering<std::pair<u64, u64>> function_numbers_;
  Numbering<u64> resource_numbers_;
  Numbering<std::pair<u64, u64>> symbol_numbers_;
  Numbering<u64> string_numbers_;
};

}  // namespace

void append_firefox_tables(const Profile& profile, const FirefoxFrames& frames,
                           std::span<const Profile::Sample* const> samples, u64 start_time,
                           TextBuffer& out) {
  using Sample = const Profile::Sample*;
  const bool is_time = profile.events[samples[0]->event].counts_nanoseconds;
  const auto append_weight = [&](Sample sample) {
    if (is_time) {
      append_milliseconds(sample->period, out);
    } else {
      out.append_decimal(sample->period);
    }
  };

  Tables tables(profile, frames);
  Table table("samples", samples, out);
  out.append(is_time ? R"(,"weightType":"tracing-ms")" : R"(,"weightType":"samples")");
  table.numbers("stack", [&](Sample sample) { return tables.stack(sample->stack); })
      .column("time", [&](Sample sample) { append_milliseconds(sample->time - start_time, out); })
      .column("weight", append_weight);
  if (is_time) {
    table.numbers("threadCPUDelta", [&](Sample sample) {
      const auto state = profiles::state_at(profile.places[profile.stack(sample->stack).back()]);
      return !state || state == stacks::ThreadState::on_cpu ? sample->period : 0;
    });
  }
  table.end();
  tables.append(out);
}

}  // namespace perflet::exports
