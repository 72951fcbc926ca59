#include "report/table.h"

#include <ranges>

#include "base/text.h"
#include "report/call_graph.h"
#include "report/percent.h"

namespace perflet::report {
namespace {

constexpr size_t percent_width = 8;
constexpr size_t number_width = 12;

// "11K", as perf has it.
std::string count_in_short(u64 count) {
  std::string_view units = " KMG";
  for (; count > 1000 && units.size() > 1; count /= 1000) units.remove_prefix(1);
  return formatted("{}{}", count, units[0]);
}

// The count, and then the values that half, 99 in 100 and all of them do not exceed.
void print_distribution(std::vector<s64> values, bool is_signed, TextBuffer& out) {
  const auto is_less = [&](s64 a, s64 b) {
    return is_signed ? a < b : static_cast<u64>(a) < static_cast<u64>(b);
  };
  out.append(formatted("  {:{}}", values.size(), number_width));
  for (const size_t percent : {50, 99, 100}) {
    const auto rank = values.begin() + static_cast<s64>((values.size() * percent + 99) / 100 - 1);
    std::ranges::nth_element(values, rank, is_less);
    out.append(is_signed ? formatted("  {:{}}", *rank, number_width)
                         : formatted("  {:{}}", static_cast<u64>(*rank), number_width));
  }
}

// If an option keeps just one value of a key, a line that says so takes the place of its column.
std::string lone_choice(const Options& options, SortKey::Kind kind) {
  const auto line = [](std::string_view label, const std::vector<std::string>& values) {
    return values.size() == 1 ? formatted("# {}: {}\n", label, one_line(values[0])) : "";
  };
  if (kind == SortKey::Kind::comm) return line("comm", options.tasks.comms);

  // With children, other rows are those of the callers.
  if (options.counts_children) return "";
  if (kind == SortKey::Kind::dso) return line("dso", options.modules);
  return kind == SortKey::Kind::symbol ? line("symbol", options.symbols) : "";
}

class Table {
 public:
  Table(const Findings& findings, const Subject& subject)
      : findings_(findings),
        options_(findings.options),
        subject_(subject),
        whole_(options_.is_relative ? findings.tally.kept_of(subject.table) : subject.whole),
        graph_(findings.tally, findings.frame_keys, options_, whole_.period),
        has_distribution_(findings.sample_keys.has_distribution(subject.event)) {
    choose_rows();
    choose_columns();
    sort_rows();
  }

  void print(Workers& workers, const std::function<void(std::string_view)>& write) {
    // The heaviest come first, and those are the ones with graphs.
    const auto has_graph = [&](u32 index) {
      return subject_.has_graphs && graph_.is_heavy_enough(row(index));
    };
    const size_t graph_count = std::ranges::partition_point(rows_, has_graph) - rows_.begin();
    const auto paths = findings_.tally.paths_of(
        std::span(rows_).first(has_distribution_ ? rows_.size() : graph_count));

    const auto print_at = [&](size_t position, TextBuffer& out) {
      prefetch_after(position);
      const std::span<const Path> its_paths =
          position < paths.size() ? paths[position] : std::span<const Path>();
      print_row(row(rows_[position]), its_paths, out);
      if (position < graph_count) graph_.print(row(rows_[position]), its_paths, out);
    };
    if (options_.has_headings) write(heading());
    print_in_parallel(0, graph_count, 1, print_at, workers, write);
    print_in_parallel(graph_count, rows_.size(), 512, print_at, workers, write);
    if (options_.has_headings && !options_.least_percent && left_out_.count != 0) write(footing());
  }

 private:
  struct Column {
    size_t key;
    size_t width;
  };

  const Row& row(u32 index) const { return findings_.tally.rows()[index]; }

  void prefetch_after(size_t position) const {
    constexpr size_t lead = 4;
    if (position + 4 * lead >= rows_.size()) return;
    __builtin_prefetch(&row(rows_[position + 4 * lead]));
    for (int step = 0; step < 3; ++step) {
      findings_.frame_keys.prefetch(row(rows_[position + (3 - step) * lead]).site, step);
    }
  }

  static void print_in_parallel(size_t start, size_t end, size_t rows_each, const auto& print_at,
                                Workers& workers, const auto& write) {
    std::vector<TextBuffer> pieces(64);
    for (; start < end; start += pieces.size() * rows_each) {
      workers.for_each(pieces.size(), [&](size_t piece) {
        const size_t first = start + piece * rows_each;
        for (size_t i = first; i < std::min(end, first + rows_each); ++i) {
          print_at(i, pieces[piece]);
        }
      });
      for (TextBuffer& piece : pieces) {
        write(piece.text());
        piece.clear();
      }
    }
  }

  void choose_rows() {
    for (u32 index = 0; index < findings_.tally.rows().size(); ++index) {
      const Row& it = row(index);
      if (it.table != subject_.table) continue;
      if (percent_of(it.total.period, whole_.period) >= subject_.least_percent) {
        rows_.push_back(index);
      } else {
        left_out_.add({it.own.period, 1});
      }
    }
  }

  // Rows of equal weight stay in the order that they were first sampled in.
  void sort_rows() {
    const bool has_callers_first =
        options_.graph.starts_at_callers.value_or(options_.counts_children);
    std::vector<std::tuple<u64, u32, u64, u32>> order;
    order.reserve(rows_.size());
    for (const u32 index : rows_) {
      const Row& it = row(index);
      const u32 depth = !options_.counts_children ? 0 : has_callers_first ? ~it.depth : it.depth;
      order.emplace_back(~it.total.period, depth, ~it.own.period, index);
    }
    std::ranges::sort(order);
    std::ranges::copy(std::views::elements<3>(order), rows_.begin());
  }

  // An event has no column for a field that it lacks.
  void choose_columns() {
    for (size_t key = 0; key < options_.keys.size(); ++key) {
      const SortKey& sorted = options_.keys[key];
      if (shows_times() ? sorted.is_only_for_events : sorted.kind == SortKey::Kind::state) continue;
      if (!sorted.is_of_frame() && !rows_.empty() &&
          !findings_.sample_keys.text(row(rows_[0]).context, key)) {
        continue;
      }
      if (const std::string choice = lone_choice(options_, sorted.kind);
          !choice.empty() && options_.keys.size() > 1) {
        choices_ += choice;
        continue;
      }
      columns_.push_back({key, sorted.heading.size()});
    }

    TextBuffer cell;
    for (Column& column : columns_) {
      if (is_unpadded(column)) continue;
      for (const u32 index : rows_) {
        cell.clear();
        print_cell(row(index), column.key, cell);
        column.width = std::max(column.width, cell.size());
      }
    }
  }

  bool is_field(const Column& column) const {
    return options_.keys[column.key].kind == SortKey::Kind::field;
  }

  // perf rules its last column to the longest name, which in C++ fills a screen.
  bool is_unpadded(const Column& column) const {
    return &column == &columns_.back() && !is_field(column);
  }

  std::string heading() const {
    std::string names = "#";
    std::string rules = "#";
    const auto add = [&](std::string_view name, size_t width, bool is_on_right) {
      const std::string_view gap = rules.size() == 1 ? " " : "  ";
      names += is_on_right ? formatted("{}{:>{}}", gap, name, width)
                           : formatted("{}{:<{}}", gap, name, width);
      rules += formatted("{}{:.<{}}", gap, "", width);
    };

    if (shows_times()) add("Time", time_width, true);
    if (options_.counts_children) add("Children", percent_width, true);
    add(options_.counts_children ? "Self" : "Overhead", percent_width, true);
    if (options_.shows_sample_count) add("Samples", number_width, true);
    if (options_.shows_period) add("Period", number_width, true);
    for (const std::string_view name : {"Count", "Median", "P99", "Max"}) {
      if (has_distribution_) add(name, number_width, true);
    }
    for (const Column& column : columns_) {
      add(one_line(options_.keys[column.key].heading), column.width, is_field(column));
    }

    return formatted("{}{}\n#\n{}\n{}\n#\n", choices_, title(), names, rules);
  }

  std::string title() const {
    if (shows_times()) {
      return formatted("# Wall time of {}: {}", subject_.threads, time_text(whole_.period));
    }
    return formatted("# Samples: {} of event '{}'\n# Event count (approx.): {}",
                     count_in_short(whole_.count),
                     one_line(findings_.profile.events[subject_.event].name), whole_.period);
  }

  std::string footing() const {
    return formatted("# {} in {} below {}%, which --percent-limit 0 lists\n",
                     time_text(left_out_.period), count_of(left_out_.count, "row"),
                     subject_.least_percent);
  }

  bool shows_times() const { return !subject_.threads.empty(); }

  void print_row(const Row& it, std::span<const Path> paths, TextBuffer& out) const {
    const auto add_percent = [&](u64 period) {
      out.append("  ");
      print_percent(percent_of(period, whole_.period), percent_width, options_.is_coloured, out);
    };
    const auto add_number = [&](u64 number) {
      out.append("  ");
      out.append_decimal_right(number, number_width);
    };
    if (shows_times()) out.append(formatted("  {:>{}}", time_text(it.total.period), time_width));
    if (options_.counts_children) add_percent(it.total.period);
    add_percent(it.own.period);
    if (options_.shows_sample_count) add_number(it.own.count);
    if (options_.shows_period) add_number(it.own.period);
    if (has_distribution_) {
      print_distribution(measures_of(paths),
                         findings_.sample_keys.is_distribution_signed(subject_.event), out);
    }

    for (const Column& column : columns_) {
      out.append("  ");
      const size_t start = out.size();
      print_cell(it, column.key, out);
      if (is_field(column)) out.align_right(start, column.width);
      if (!is_unpadded(column)) out.align_left(start, column.width);
    }
    out.append('\n');
  }

  void print_cell(const Row& it, size_t key, TextBuffer& out) const {
    const SortKey& sorted = options_.keys[key];
    if (sorted.is_of_frame()) return findings_.frame_keys.print_site(it.site, sorted.kind, out);
    out.append(*findings_.sample_keys.text(it.context, key));
  }

  std::vector<s64> measures_of(std::span<const Path> paths) const {
    std::vector<s64> values;
    for (const Path& path : paths) {
      values.append_range(findings_.tally.measures_of(path));
    }
    return values;
  }

  const Findings& findings_;
  const Options& options_;
  const Subject& subject_;
  Weight whole_;
  CallGraph graph_;
  bool has_distribution_;
  std::vector<u32> rows_;
  Weight left_out_;  // Counts rows.
  std::vector<Column> columns_;
  std::string choices_;
};

}  // namespace

void print_table(const Findings& findings, const Subject& subject, Workers& workers,
                 const std::function<void(std::string_view)>& write) {
  if (findings.tally.kept_of(subject.table).count == 0) return;
  Table(findings, subject).print(workers, write);
  write("\n\n");
}

}  // namespace perflet::report
