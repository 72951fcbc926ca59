#include "cli/common_options.h"

#include <algorithm>
#include <filesystem>

#include "base/log.h"
#include "kernel/cpus.h"
#include "perfdata/compressor.h"

namespace perflet::cli {
namespace {

namespace fs = std::filesystem;

// Where `examples` is. Empty if the program has not been installed.
fs::path installed_data() {
  std::error_code absent;
  return fs::canonical(
      fs::read_symlink("/proc/self/exe", absent).parent_path() / "../share/perflet", absent);
}

}  // namespace

std::vector<std::string_view> items_of(std::string_view list) {
  // Line ends too, for the output of pgrep.
  std::vector<std::string_view> items = split(list, ",\n");
  std::ranges::transform(items, items.begin(), trim);
  std::erase(items, "");
  if (items.empty()) throw Error::usage("the list is empty");
  return items;
}

std::vector<int> parse_cpus(std::string_view text) {
  auto cpus = kernel::parse_cpu_list(text);
  if (!cpus) throw Error::usage("`{}` is not a list of CPUs, such as 0,2-3", text);
  return std::move(*cpus);
}

std::string find_scriptlet(const std::string& path) {
  std::error_code absent;
  if (!path.starts_with("examples/") || fs::exists(path, absent)) return path;
  const fs::path installed = installed_data() / path;
  return fs::exists(installed, absent) ? installed.string() : path;
}

Option compression_option(std::optional<int>& level) {
  return {'z', "compression-level", "[=N]", "Compress with zstd, at level 1 to 22 (default: 1)",
          [&level](std::string_view text) {
            remove_prefix(text, "=");  // cargo flamegraph passes -z=N.
            level = text.empty() ? 1 : positive_number<int>(text);
            const int highest = perfdata::Compressor::highest_level();
            if (level > highest) throw Error::usage("the highest level is {}", highest);
          }};
}

Option verbose_option() {
  return {.letter = 'v',
          .name = "verbose",
          .help = "Say what is being done",
          .apply = [](const std::string&) { log::set_level(log::Level::verbose); }};
}

void add_message_options(std::vector<Option>& options) {
  add(options, "Messages",
      {{'q', "quiet", "", "Print only warnings and errors",
        [](const std::string&) { log::set_level(log::Level::quiet); }},
       verbose_option()});
}

void add_compiler_options(scriptlet::CompileOptions& compiler, std::vector<Option>& options) {
  if (const fs::path data = installed_data(); !data.empty()) compiler.flags = {"-idirafter", data};

  const auto add_flags = [&compiler](const std::string& text) {
    std::ranges::move(scriptlet::split_flags(text), std::back_inserter(compiler.flags));
  };
  add(options, "Scriptlets",
      {{0, "clang-path", "PROGRAM", "Compile scriptlets with this clang", assign(compiler.clang)},
       {0, "clang-opt", "FLAGS", "Pass these flags to clang", add_flags}});
}

}  // namespace perflet::cli
