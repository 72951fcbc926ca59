#include "cli/command.h"

#include <getopt.h>

#include <algorithm>

#include "base/log.h"
#include "base/program.h"
#include "kernel/cpus.h"
#include "perfdata/compressor.h"

namespace perflet::cli {
namespace {

// getopt_long returns this plus an option's index for its long form.
constexpr int first_long_code = 256;
constexpr int help_code = 'h';

// A command's options in the form that getopt_long takes.
class OptionTable {
 public:
  explicit OptionTable(const Command& command)
      : command_(command), letters_(command.runs_a_program ? "+:h" : ":h") {
    for (int code = first_long_code; const Option& option : command.options) {
      const int colons = option.value.empty()            ? no_argument
                         : option.value.starts_with('[') ? optional_argument
                                                         : required_argument;
      if (option.letter != 0) letters_.append(1, option.letter).append(colons, ':');
      names_.push_back({option.name.c_str(), colons, nullptr, code++});
    }
    const auto lacking = split(command.lacks, " ");
    lacking_.assign(lacking.begin(), lacking.end());
    for (const std::string& flag : lacking_) {
      if (flag.starts_with("--")) names_.push_back({&flag[2], optional_argument, nullptr, '?'});
    }
    names_.push_back({"help", no_argument, nullptr, help_code});
    names_.push_back({});
  }

  int next(std::span<char*> argv) const {
    return getopt_long(static_cast<int>(argv.size()), argv.data(), letters_.c_str(), names_.data(),
                       nullptr);
  }

  const Option& option_for(int code) const {
    if (code >= first_long_code) return command_.options[code - first_long_code];
    return *std::ranges::find(command_.options, code, &Option::letter);
  }

  Error refusal(std::string_view flag) const {
    if (std::ranges::count(lacking_, flag) > 0) {
      return Error::usage("perf's option `{}` is not supported by `perflet {}`", flag,
                          command_.name);
    }
    std::vector<std::string> known;
    known.reserve(command_.options.size());
    for (const Option& option : command_.options) known.push_back("--" + option.name);
    if (std::ranges::count(known, flag) > 0) return Error::usage("`{}` takes no value", flag);
    return Error::usage("`perflet {}` has no option `{}`", command_.name, flag)
        .note("{}", suggest(flag, known));
  }

 private:
  const Command& command_;
  std::string letters_;
  std::vector<std::string> lacking_;
  std::vector<option> names_;
};

// The flag that getopt_long has just rejected, as it was typed.
std::string rejected_flag(std::span<char*> argv) {
  if (optopt > 0 && optopt < first_long_code) return {'-', static_cast<char>(optopt)};
  return std::string(cut(argv[optind - 1], "=").first);
}

void apply(const Option& option, int code, const char* value) {
  try {
    option.apply(value != nullptr ? value : "");
  } catch (const Error& error) {
    throw error.within(code >= first_long_code ? "--" + option.name
                                               : std::string{'-', option.letter});
  }
}

}  // namespace

int execute(const Command& command, std::span<const std::string> arguments) {
  std::vector<std::string> words{command.name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv = argv_of(words);
  argv.pop_back();

  const OptionTable table(command);
  const std::string hint = fmt::format("`perflet {} --help` lists the options", command.name);
  optind = 0;
  for (int code = 0; optopt = 0, (code = table.next(argv)) != -1;) {
    if (code == help_code) {
      fmt::print("{}", help_for(command));
      return 0;
    }
    if (code == ':') throw Error::usage("`{}` needs a value", rejected_flag(argv)).note("{}", hint);
    if (code == '?') throw table.refusal(rejected_flag(argv)).note("{}", hint);

    // As in `-g none`. Where operands may follow, the value must be attached.
    const Option& option = table.option_for(code);
    const bool takes_next = option.value.starts_with('[') && optarg == nullptr &&
                            command.operands.empty() && std::cmp_less(optind, argv.size()) &&
                            argv[optind][0] != '-';
    apply(option, code, takes_next ? argv[optind++] : optarg);
  }

  const std::vector<std::string> operands(argv.begin() + optind, argv.end());
  if (command.operands.empty() && !operands.empty()) {
    throw Error::usage("unexpected argument `{}`", operands[0]).note("{}", hint);
  }
  return command.run(operands);
}

std::string help_for(const Command& command) {
  const std::string usage = fmt::format("perflet {} [OPTIONS] {}", command.name, command.operands);
  std::string help = fmt::format("{}\n\nusage: {}\n\n", command.summary, trim(usage));
  for (const Option& option : command.options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{},", option.letter) : "";
    help += fmt::format("  {:3} --{:22} {}\n", letter,
                        option.name + (option.value.starts_with('[') ? "" : " ") + option.value,
                        option.help);
  }
  return help;
}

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

Option compression_option(std::optional<int>& level) {
  return {'z', "compression-level", "[=N]", "Compress with zstd, at level 1 to 22 (default: 1)",
          [&level](std::string_view text) {
            remove_prefix(text, "=");  // cargo flamegraph passes -z=N.
            level = text.empty() ? 1 : positive_number<int>(text);
            const int highest = perfdata::Compressor::highest_level();
            if (level > highest) throw Error::usage("the highest level is {}", highest);
          }};
}

Option quiet_option() {
  return {'q', "quiet", "", "Print only warnings and errors",
          [](const std::string&) { log::set_level(log::Level::quiet); }};
}

Option verbose_option() {
  return {'v', "verbose", "", "Say what is being done",
          [](const std::string&) { log::set_level(log::Level::verbose); }};
}

}  // namespace perflet::cli
