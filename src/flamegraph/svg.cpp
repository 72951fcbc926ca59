#include "flamegraph/svg.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "base/utf8.h"

namespace perflet::flamegraph {
namespace {

// In pixels. A letter of a monospace font is 0.6 of its size wide.
constexpr double picture_width = 1200;
constexpr double margin = 16;
constexpr double row_height = 18;
constexpr double heading_height = 44;
constexpr double legend_height = 36;
constexpr double letter_width = 6.65;
constexpr double label_padding = 4;
constexpr double narrowest_box = 0.5;

// Above this many rows the picture grows only for boxes of this width, or else one rare deep stack
// would leave most of it empty.
constexpr u32 rows_for_any_box = 20;
constexpr double narrowest_tower = 6;

constexpr std::string_view styles =
    "text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#22201c;"
    "pointer-events:none}\n"
    ".heading,.note{font:12px system-ui,sans-serif;fill:#6b665e}\n"
    ".title{font-size:15px;font-weight:600;fill:#22201c}\n";

struct LegendItem {
  std::string_view style;
  std::string_view label;
};
constexpr std::array<LegendItem, 6> kinds_legend{{{"native1", "native"},
                                                  {"inlined0", "inlined"},
                                                  {"kernel0", "kernel"},
                                                  {"jit0", "JIT"},
                                                  {"unknown0", "no name"},
                                                  {"cut0", "truncated"}}};
constexpr std::array<LegendItem, 3> states_legend{
    {{"running0", "on CPU"}, {"blocked0", "blocked"}, {"runnable0", "runnable"}}};
constexpr std::array<LegendItem, 5> changes_legend{{{"less4", "gone"},
                                                    {"less2", "less"},
                                                    {"same", "the same"},
                                                    {"more2", "more"},
                                                    {"more4", "new"}}};

// `text` is `printable`.
std::string xml(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      result += formatted("&#{};", static_cast<int>(letter));
    } else {
      result += letter;
    }
  }
  return result;
}

// To at most this many characters.
std::string shortened(std::string_view text, size_t most) {
  size_t kept = 0;
  for (size_t count = 0, at = 0; at < text.size(); ++count, at += utf8_length(text.substr(at))) {
    if (count == most) return std::string(text.substr(0, kept)) + "…";
    kept = at;
  }
  return std::string(text);
}

std::string label_for(std::string name, size_t letters) {
  for (std::string& shorter : shorter_names(name)) {
    if (name.size() > letters) name = std::move(shorter);
  }
  return shortened(name, letters);
}

// By how much of the larger share the two differ, as in page/flames.js.
std::string change_style(double before, double after) {
  const long level =
      std::min(4L, std::lround(5 * std::abs(after - before) / std::max(before, after)));
  return level == 0 ? "same" : formatted("{}{}", after > before ? "more" : "less", level);
}

// The samples of one side that are drawn: those of its first event, but for idle threads.
struct Drawn {
  Drawn(const Graph& graph, size_t side) {
    const profiles::Recording& recording = *graph.sides[side].recording;
    const size_t event = graph.sides[side].events[0];
    is_wall_time = recording.is_wall_event(event);
    const auto keeps = [&](const stacks::Profile::Sample& sample) {
      return sample.event == event && !(is_wall_time && recording.is_idle(sample.thread));
    };
    self = profiles::self_weights(graph.tree.nodes.size(), recording.profile,
                                  graph.tree.sample_nodes[side], keeps);
    period = std::reduce(self.begin(), self.end());
    count = std::ranges::count_if(recording.profile.samples, keeps);
  }

  std::vector<u64> self;  // By node.
  u64 period = 0;
  u64 count = 0;
  bool is_wall_time = false;
};

// For each node, its part of the whole weight, with that of all that it calls.
std::vector<double> shares_of(std::span<const profiles::CallTree::Node> nodes, const Drawn& drawn) {
  const auto whole = static_cast<double>(std::max<u64>(1, drawn.period));

  std::vector<double> shares(nodes.size());
  std::vector<u64> waiting;  // By depth: the weights of those whose parent is still to come.
  for (size_t node = nodes.size(); node-- > 0;) {
    const u32 depth = nodes[node].depth;
    waiting.resize(std::max<size_t>(waiting.size(), depth + 2));
    const u64 total = drawn.self[node] + std::exchange(waiting[depth + 1], 0);
    waiting[depth] += total;
    shares[node] = static_cast<double>(total) / whole;
  }
  return shares;
}

struct Box {
  size_t node;
  double x;
  double width;
};

std::vector<Box> lay_out(std::span<const profiles::CallTree::Node> nodes,
                         std::span<const double> shares) {
  std::vector<Box> boxes;
  std::vector<double> lefts{margin};  // By depth: where the next box starts.
  for (size_t node = 0; node < nodes.size(); ++node) {
    const u32 depth = nodes[node].depth;
    const Box box{node, lefts[depth], shares[node] * (picture_width - 2 * margin)};
    lefts.resize(depth + 2);
    lefts[depth] = box.x + box.width;
    lefts[depth + 1] = box.x;
    if (box.width >= narrowest_box) boxes.push_back(box);
  }
  return boxes;
}

class Picture {
 public:
  explicit Picture(const Graph& graph) : graph_(graph) {
    shares_.reserve(graph.sides.size());
    for (size_t side = 0; side < graph.sides.size(); ++side) {
      shares_.push_back(shares_of(graph.tree.nodes, drawn_.emplace_back(graph, side)));
    }
  }

  std::string draw() && {
    for (size_t side = 0; side < graph_.sides.size(); ++side) {
      draw_heading(side);
      draw_flames(side);
    }
    std::vector<LegendItem> legend(std::from_range, kinds_legend);
    std::string palette = page_text("palette.css");
    if (graph_.is_diff()) {
      legend.assign_range(changes_legend);
    } else if (drawn_[0].is_wall_time) {
      legend.insert_range(legend.begin(), states_legend);
      palette += page_text("states.css");
    }
    draw_legend(legend);
    return formatted(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
        "\n<style>\n{2}{3}</style>\n"
        R"(<rect width="{0}" height="{1}" rx="8" fill="#fcfbf8"/>)"
        "\n{4}</svg>\n",
        picture_width, height_, styles, palette, body_);
  }

 private:
  void draw_heading(size_t side) {
    constexpr size_t longest_title = 90;
    const profiles::Recording& recording = *graph_.sides[side].recording;
    const auto& event = recording.profile.events[graph_.sides[side].events[0]];

    std::string title = recording.command.empty() ? recording.file_name : recording.command;
    if (graph_.is_diff()) title = (side == 0 ? "After: " : "Before: ") + recording.file_name;
    const Drawn& drawn = drawn_[side];
    std::string weight = event.counts_nanoseconds ? time_in_words(static_cast<double>(drawn.period))
                                                  : count_of(drawn.period, "event");
    if (drawn.is_wall_time && recording.wall->groups().back().is_idle) {
      weight += " · without " + recording.wall->groups().back().label;
    }
    body_ += formatted(R"(<text class="heading" x="{}" y="{}"><tspan class="title">{}</tspan>)"
                       R"(<tspan dx="14">{} · {} · {}</tspan></text>)"
                       "\n",
                       margin, height_ + 28, xml(shortened(printable(title), longest_title)),
                       xml(printable(event.name)), count_of(drawn.count, "sample"), weight);
    height_ += heading_height;
  }

  void draw_flames(size_t side) {
    const auto& nodes = graph_.tree.nodes;
    const std::vector<Box> boxes = lay_out(nodes, shares_[side]);
    u32 rows = 0;
    for (const Box& box : boxes) {
      const u32 depth = nodes[box.node].depth;
      if (depth < rows_for_any_box || box.width >= narrowest_tower) {
        rows = std::max(rows, depth + 1);
      }
    }

    height_ += rows * row_height;
    for (const Box& box : boxes) {
      const u32 depth = nodes[box.node].depth;
      if (depth < rows) draw_box(box, height_ - (depth + 1) * row_height);
    }
  }

  void draw_box(const Box& box, double y) {
    const auto& function = graph_.tree.functions[graph_.tree.nodes[box.node].function];
    const double share = shares_[0][box.node];

    std::string style = style_of(function);
    std::string figures = formatted("{:.2f}%", 100 * share);
    if (graph_.is_diff()) {
      style = change_style(shares_[1][box.node], share);
      figures = formatted("{:.2f}% → {}", 100 * shares_[1][box.node], figures);
    } else if (drawn_[0].is_wall_time) {
      figures += ", " + time_in_words(share * static_cast<double>(drawn_[0].period));
    }
    const std::string module = function.module.empty() ? "" : function.module + ", ";
    body_ += formatted(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2">)"
                       "<title>{} ({}{})</title></rect>\n",
                       style, box.x, y, box.width - std::min(1.0, box.width / 4), row_height - 1,
                       xml(function.name), xml(module), figures);

    const double letters = (box.width - 2 * label_padding) / letter_width;
    if (letters < 3) return;
    body_ += formatted("<text x=\"{:.1f}\" y=\"{}\">{}</text>\n", box.x + label_padding, y + 12.5,
                       xml(label_for(function.name, static_cast<size_t>(letters))));
  }

  void draw_legend(std::span<const LegendItem> items) {
    double x = margin;
    for (const auto& [style, label] : items) {
      body_ += formatted(R"(<rect class="{}" x="{}" y="{}" width="11" height="11" rx="2"/>)"
                         R"(<text class="note" x="{}" y="{}">{}</text>)"
                         "\n",
                         style, x, height_ + 12, x + 16, height_ + 22, label);
      x += 36 + 7 * static_cast<double>(label.size());
    }
    height_ += legend_height;
  }

  const Graph& graph_;
  std::vector<Drawn> drawn_;
  std::vector<std::vector<double>> shares_;
  std::string body_;
  double height_ = 0;
};

}  // namespace

std::string svg_picture(const Graph& graph) {
  graph.sides[0].recording->choose_event(graph.sides[0].events);
  return Picture(graph).draw();
}

}  // namespace perflet::flamegraph
