#include "report/call_graph.h"

#include <ranges>

#include "report/call_tree.h"
#include "report/percent.h"

namespace perflet::report {
namespace {

using Style = GraphOptions::Style;
using Frames = std::span<const FrameKeys::Ids>;

constexpr std::string_view open_level = "|          ";
constexpr std::string_view closed_level = "           ";

}  // namespace

class CallGraph::Drawing {
 public:
  Drawing(const CallGraph& graph, u32 site, TextBuffer& out)
      : graph_(graph), options_(graph.options_.graph), site_(site), out_(out) {}

  void draw_tree(const Branch& root) {
    const size_t start = out_.size();
    const bool has_trunk =
        root.branches.size() == 1 && root.branches[0].total.period == root.total.period;
    if (has_trunk) draw_trunk(root.branches[0].frames);
    draw_branches(has_trunk ? root.branches[0] : root,
                  is_relative() ? root.total : Weight{graph_.whole_});
    if (out_.size() != start) out_.append('\n');
  }

  void draw_list(const Branch& root) {
    std::vector<Frames> route;
    std::vector<Chain> chains;
    find_chains(root, route, chains);
    std::ranges::stable_sort(chains, std::greater(),
                             [](const Chain& chain) { return chain.weight.period; });
    for (const Chain& chain :
         chains | std::views::take(std::min(chains.size(), options_.most_branches))) {
      if (options_.style == Style::flat) out_.append(closed_level);
      print_value(chain.weight, graph_.whole_);
      draw_chain(chain);
    }
  }

 private:
  struct Chain {
    Weight weight;
    std::vector<Frames> route;
  };

  bool is_relative() const { return options_.style == Style::fractal; }

  // What all the paths share needs no percentage, and the row has already named its start.
  void draw_trunk(Frames frames) {
    const std::vector<SortKey>& keys = graph_.options_.keys;
    frames = frames.first(std::min(frames.size(), options_.most_branches));
    if (keys[0].kind == SortKey::Kind::symbol && frames[0].site == site_) {
      frames = frames.subspan(1);
    }
    if (frames.empty()) return;

    out_.append(margin_ + "|\n" + margin_ + "---");
    margin_ += "   ";
    print_frames(frames, margin_);
  }

  // `whole` is what percentages are of.
  void draw_branches(const Branch& parent, Weight whole) {
    const std::span shown =
        std::span(parent.branches).first(std::min(parent.branches.size(), options_.most_branches));
    Weight rest = whole;
    for (const Branch& branch : shown) {
      rest = {rest.period - branch.total.period, rest.count - branch.total.count};
      const bool is_last =
          &branch == &parent.branches.back() && (!is_relative() || rest.period == 0);
      out_.append(margin_);
      out_.append(open_level);
      out_.append('\n');

      print_fork(is_last, branch.total, whole.period);
      margin_ += is_last ? closed_level : open_level;
      print_frames(branch.frames, margin_);
      const Weight beyond{branch.total.period - branch.ending.period,
                          branch.total.count - branch.ending.count};
      draw_branches(branch, is_relative() ? beyond : whole);
      margin_.resize(margin_.size() - open_level.size());
    }
    if (is_relative() && rest.period != 0 && !shown.empty()) {
      print_fork(true, rest, whole.period);
      out_.append("[...]\n");
    }
  }

  void print_fork(bool is_last, Weight weight, u64 whole) {
    out_.append(margin_);
    out_.append(is_last ? " --" : "|--");
    print_value(weight, whole);
    out_.append("--");
  }

  void print_frames(Frames frames, std::string_view margin) {
    for (const FrameKeys::Ids& frame : frames) {
      if (&frame != frames.data()) out_.append(margin);
      graph_.keys_.print_node(frame.node, out_);
      out_.append('\n');
    }
  }

  void print_value(Weight weight, u64 whole) {
    if (options_.value == GraphOptions::Value::percent) {
      print_percent(percent_of(weight.period, whole), 0, graph_.options_.is_coloured, out_);
    } else {
      out_.append_decimal(options_.value == GraphOptions::Value::period ? weight.period
                                                                        : weight.count);
    }
  }

  void find_chains(const Branch& branch, std::vector<Frames>& route, std::vector<Chain>& chains) {
    route.push_back(branch.frames);
    for (const Branch& next : branch.branches) find_chains(next, route, chains);
    if (branch.ending.count != 0 && branch.ending.period >= graph_.least_period(0)) {
      chains.push_back({branch.ending, route});
    }
    route.pop_back();
  }

  void draw_chain(const Chain& chain) {
    constexpr std::string_view new_line = "\n                ";
    const bool is_flat = options_.style == Style::flat;
    TextBuffer name;
    std::string_view separator = is_flat ? new_line : " ";
    for (const FrameKeys::Ids& frame : chain.route | std::views::join) {
      out_.append(std::exchange(separator, is_flat ? new_line : ";"));
      name.clear();
      graph_.keys_.print_node(frame.node, name);
      for (const char letter : name.text()) out_.append(letter == ';' && !is_flat ? ':' : letter);
    }
    out_.append(is_flat ? "\n\n" : "\n");
  }

  const CallGraph& graph_;
  const GraphOptions& options_;
  u32 site_;
  TextBuffer& out_;
  std::string margin_ = std::string(12, ' ');
};

bool CallGraph::is_heavy_enough(const Row& row) const {
  return options_.graph.style != Style::none && row.total.period >= least_period(row.total.period);
}

void CallGraph::print(const Row& row, std::span<const Path> paths, TextBuffer& out) const {
  const Branch root = grow_tree(paths, tally_, std::bind_front(&CallGraph::least_period, this));
  Drawing drawing(*this, row.site, out);
  if (options_.graph.style == Style::graph || options_.graph.style == Style::fractal) {
    drawing.draw_tree(root);
  } else {
    drawing.draw_list(root);
  }
}

u64 CallGraph::least_period(u64 period_of_all) const {
  const u64 whole = options_.graph.style == Style::fractal ? period_of_all : whole_;
  return static_cast<u64>(static_cast<double>(whole) * (options_.graph.least_percent / 100));
}

}  // namespace perflet::report
