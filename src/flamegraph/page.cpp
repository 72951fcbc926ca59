#include "flamegraph/page.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "base/numbering.h"
#include "base/text.h"
#include "profiles/gzip.h"
#include "stacks/waits.h"

// page/data.js reads what this file writes, and describes it.
namespace perflet::flamegraph {
namespace {

using profiles::quoted_name;
using stacks::Profile;

std::string json_array(const auto& items, auto json_of) {
  std::string json = "[";
  for (const auto& item : items) {
    if (json.size() > 1) json += ',';
    json += json_of(item);
  }
  return json + ']';
}

std::string describe_side(const Graph::Side& side) {
  const profiles::Recording& recording = *side.recording;
  const auto thread = [&](const Profile::Thread& it) {
    return formatted(
        R"({{"pid":{},"tid":{},"name":{}{}}})", it.pid, it.tid,
        quoted_name(profiles::thread_name(it)),
        recording.is_idle(&it - recording.profile.threads.data()) ? R"(,"isIdle":true)" : "");
  };
  const auto event = [&](size_t index) {
    const Profile::Event& it = recording.profile.events[index];
    const bool lasts = recording.is_wall_event(index) || stacks::is_wait_event(it.name);
    return formatted(R"({{"name":{},"isTime":{}{}}})", quoted_name(it.name), it.counts_nanoseconds,
                     lasts ? R"(,"lasts":true)" : "");
  };
  return formatted(R"({{"file":{},"command":{},"threads":{},"events":{}}})",
                   quoted_name(recording.file_name), quoted_name(recording.command),
                   json_array(recording.profile.threads, thread), json_array(side.events, event));
}

std::string describe(const Graph& graph) {
  StringTable modules;
  const std::string functions = json_array(graph.tree.functions, [&](const auto& function) {
    return formatted(R"([{},{},"{}",{}])", json_string(function.name), modules.add(function.module),
                     style_of(function), json_array(shorter_names(function.name), json_string));
  });
  return formatted(R"({{"functions":{},"modules":{},"sides":{}}})", functions,
                   json_array(modules.strings(), json_string),
                   json_array(graph.sides, describe_side));
}

void append_number(u64 number, std::string& out) {
  protozero::add_varint_to_buffer(&out, number);
}

void append_samples(const profiles::Recording& recording, std::span<const u32> nodes, size_t event,
                    std::string& out) {
  enum Column { node, thread, time, period, column_count };
  std::array<std::string, column_count> columns;
  u64 count = 0;
  s64 latest = 0;
  for (size_t at = 0; at < nodes.size(); ++at) {
    const Profile::Sample& sample = recording.profile.samples[at];
    if (sample.event != event) continue;

    const auto microseconds = static_cast<s64>((sample.time - recording.first_time) / 1000);
    const s64 step = microseconds - std::exchange(latest, microseconds);
    append_number(nodes[at], columns[node]);
    append_number(sample.thread, columns[thread]);
    append_number(protozero::encode_zigzag64(step), columns[time]);
    append_number(sample.period, columns[period]);
    ++count;
  }
  append_number(count, out);
  for (const std::string& column : columns) out += column;
}

std::string data_of(const Graph& graph) {
  std::string data;
  const std::string description = describe(graph);
  append_number(description.size(), data);
  data += description;

  append_number(graph.tree.nodes.size(), data);
  for (const auto& node : graph.tree.nodes) append_number(node.function, data);
  u32 deepest = 0;
  for (const auto& node : graph.tree.nodes) {
    append_number(deepest - node.depth, data);
    deepest = node.depth + 1;
  }

  for (size_t side = 0; side < graph.sides.size(); ++side) {
    for (const size_t event : graph.sides[side].events) {
      append_samples(*graph.sides[side].recording, graph.tree.sample_nodes[side], event, data);
    }
  }
  return data;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

  std::string text((bytes.size() + 2) / 3 * 4, '=');
  size_t written = 0;
  u32 pending = 0;
  int bits = 0;
  for (const u8 byte : bytes) {
    pending = pending << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) text[written++] = digits[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text[written] = digits[pending << (6 - bits) & 63];
  return text;
}

}  // namespace

std::string html_page(const Graph& graph) {
  std::string page = page_text(".html");
  const auto fill = [&](std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
  };
  fill("/*STYLES*/", page_text(".css"));
  fill("/*SCRIPTS*/", page_text(".js"));
  fill("/*DATA*/", base64(profiles::gzip(data_of(graph))));
  return page;
}

}  // namespace perflet::flamegraph
