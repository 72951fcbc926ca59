#include "exports/folded.h"

#include <algorithm>
#include <array>

#include "base/text_buffer.h"
#include "profiles/call_tree.h"

namespace perflet::exports {
namespace {

constexpr size_t flush_size = size_t{256} << 10;

}  // namespace

void write_folded(const profiles::Recording& recording,
                  const std::function<void(std::string_view)>& write) {
  const stacks::Profile& profile = recording.profile;
  auto tree = profiles::CallTree::of(std::array{&profile},
                                     {.groups = recording.groups(), .merges_by_name = true});
  const size_t event = recording.choose_event(recording.sampled_events());
  const std::vector<u64> weights =
      profiles::self_weights(tree.nodes.size(), profile, tree.sample_nodes[0],
                             [&](const auto& sample) { return sample.event == event; });
  for (auto& function : tree.functions) std::ranges::replace(function.name, ';', ':');

  std::string path;
  std::vector<size_t> path_sizes{0};  // By depth: how much of `path` is the callers'.
  TextBuffer text;
  for (size_t node = 0; node < tree.nodes.size(); ++node) {
    const auto [function, depth] = tree.nodes[node];
    path.resize(path_sizes[depth]);
    if (depth > 0) path += ';';
    path += tree.functions[function].name;
    if (depth == 0) std::ranges::replace(path, ' ', '_');
    path_sizes.resize(depth + 1);
    path_sizes.push_back(path.size());
    if (weights[node] == 0) continue;

    text.append(path);
    text.append(' ');
    text.append_decimal(weights[node]);
    text.append('\n');
    if (text.size() >= flush_size) {
      write(text.text());
      text.clear();
    }
  }
  write(text.text());
}

}  // namespace perflet::exports
