#include "hooks/summary_text.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "base/text_buffer.h"

namespace perflet::hooks {
namespace {

using Cell = Summary::Cell;
using Kind = Summary::Kind;
using Row = Summary::Row;
using Table = std::vector<std::vector<Cell>>;

constexpr size_t longest_bar = 40;
constexpr size_t most_rows = 50;
constexpr size_t most_charts = 20;

u64 lowest_in(int bar) {
  return bar == 0 ? 0 : u64{1} << (bar - 1);
}

u64 highest_in(int bar) {
  return bar == 0 ? 0 : 2 * lowest_in(bar) - 1;
}

std::string_view total_name(const Summary& summary) {
  return summary.kind == Kind::sum || summary.kind == Kind::time_sum ? "sum" : "count";
}

std::string total_text(const Summary& summary, s64 total) {
  return summary.kind == Kind::time_sum ? time_in_words(static_cast<double>(total))
                                        : std::to_string(total);
}

// A key cannot start a line or a column of its own.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : escaped(text)) {
    line += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : std::string(1, letter);
  }
  return line;
}

std::string aligned(const Table& table) {
  std::vector<size_t> widths(table.front().size());
  for (const auto& cells : table) {
    for (size_t column = 0; column < cells.size(); ++column) {
      widths[column] = std::max(widths[column], cells[column].text.size());
    }
  }

  std::string text;
  for (const auto& cells : table) {
    std::string line;
    for (size_t column = 0; const auto& [content, is_number] : cells) {
      const size_t width = widths[column++];
      line +=
          is_number ? formatted("  {:>{}}", content, width) : formatted("  {:<{}}", content, width);
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

Cell bar_for(s64 value, s64 largest) {
  if (value <= 0) return {};
  const double share = static_cast<double>(value) / static_cast<double>(largest);
  return {std::string(std::max<size_t>(1, static_cast<size_t>(share * longest_bar)), '#')};
}

std::string table_of(const Summary& summary, std::span<const Row> rows) {
  if (summary.columns.empty()) {
    return formatted("{}: {}\n", summary.name,
                     total_text(summary, summary.rows.empty() ? 0 : summary.rows[0].total));
  }

  Table table(1);
  for (size_t column = 0; const std::string& name : summary.columns) {
    table[0].push_back({name, summary.rows[0].key[column++].is_number});
  }
  table[0].insert(table[0].end(), {{std::string(total_name(summary)), true}, {}});
  for (const Row& row : rows) {
    auto& cells = table.emplace_back();
    for (const Cell& cell : row.key) {
      cells.push_back({on_one_line(cell.text), table[0][cells.size()].is_number});
    }
    cells.insert(cells.end(), {{total_text(summary, row.total), true},
                               bar_for(row.total, summary.rows[0].total)});
  }
  return formatted("{}:\n{}", summary.name, aligned(table));
}

std::string chart_of(const Summary& summary, const Row& row) {
  std::string title = summary.name;
  for (size_t column = 0; const Cell& cell : row.key) {
    title += formatted(" {}={}", summary.columns[column++], on_one_line(cell.text));
  }

  const s64 largest = std::ranges::max(row.bars | std::views::values);
  Table table;
  const auto add = [&](std::string from, std::string to, int bar) {
    const s64 count = row.bars.contains(bar) ? row.bars.at(bar) : 0;
    table.push_back({{std::move(from), true},
                     {"to"},
                     {std::move(to), true},
                     {std::to_string(count), true},
                     bar_for(count, largest)});
  };
  const auto end = row.bars.lower_bound(Summary::negative_bar);
  if (end != row.bars.end()) add("", "-1", Summary::negative_bar);
  for (int bar = row.bars.begin()->first; end != row.bars.begin() && bar <= std::prev(end)->first;
       ++bar) {
    if (summary.kind == Kind::time_histogram) {
      add(time_in_words(static_cast<double>(lowest_in(bar))),
          time_in_words(static_cast<double>(highest_in(bar))), bar);
    } else {
      add(std::to_string(lowest_in(bar)), std::to_string(highest_in(bar)), bar);
    }
  }
  return formatted("{}:\n{}", title, aligned(table));
}

std::string line_for_the_rest(const Summary& summary, std::span<const Row> rest) {
  // Sums wrap around, as they do in the kernel.
  u64 total = 0;
  for (const Row& row : rest) total += row.total;
  return formatted("  and {}, with a {} of {}; --summary=full shows all\n",
                   count_of(rest.size(), "more key"), total_name(summary),
                   total_text(summary, static_cast<s64>(total)));
}

std::string summary_text(const Summary& summary, SummaryFormat format) {
  const std::span<const Row> rows = summary.rows;
  if (rows.empty() && (summary.is_histogram() || !summary.columns.empty())) {
    return summary.name + ": nothing\n";
  }

  const size_t most = summary.is_histogram() ? most_charts : most_rows;
  const size_t shown = format == SummaryFormat::full ? rows.size() : std::min(rows.size(), most);
  std::string text;
  if (summary.is_histogram()) {
    for (const Row& row : rows.first(shown)) {
      text += (text.empty() ? "" : "\n") + chart_of(summary, row);
    }
  } else {
    text = table_of(summary, rows.first(shown));
  }
  return shown < rows.size() ? text + line_for_the_rest(summary, rows.subspan(shown)) : text;
}

std::string json_of(const Summary& summary, const Row& row) {
  std::vector<std::string> key;
  key.reserve(row.key.size());
  for (const Cell& cell : row.key) {
    key.push_back(formatted("{}: {}", json_string(summary.columns[key.size()]),
                            cell.is_number ? cell.text : json_string(cell.text)));
  }
  std::string text =
      formatted(R"({{"key": {{{}}}, "{}": {})", joined(key, ", "), total_name(summary), row.total);
  if (!summary.is_histogram()) return text + "}";

  std::vector<std::string> bars;
  bars.reserve(row.bars.size());
  for (const auto& [bar, count] : row.bars) {
    bars.push_back(bar >= Summary::negative_bar
                       ? formatted(R"({{"min": null, "max": -1, "count": {}}})", count)
                       : formatted(R"({{"min": {}, "max": {}, "count": {}}})", lowest_in(bar),
                                   highest_in(bar), count));
  }
  return formatted(R"({}, "bars": [{}]}})", text, joined(bars, ", "));
}

std::string json_of(const Summary& summary) {
  std::string text = json_string(summary.name) + ": [";
  for (const Row& row : summary.rows) {
    text += (&row == summary.rows.data() ? "\n    " : ",\n    ") + json_of(summary, row);
  }
  return text + "]";
}

}  // namespace

std::string to_text(std::span<const Summary> summaries, SummaryFormat format) {
  std::vector<std::string> parts;
  parts.reserve(summaries.size());
  for (const Summary& summary : summaries) {
    parts.push_back(format == SummaryFormat::json ? json_of(summary)
                                                  : summary_text(summary, format));
  }
  return format == SummaryFormat::json ? formatted("{{\n  {}\n}}\n", joined(parts, ",\n  "))
                                       : joined(parts, "\n");
}

}  // namespace perflet::hooks
