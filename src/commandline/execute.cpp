#include "commandline/execute.h"

#include <getopt.h>

#include <algorithm>
#include <print>

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "commandline/manual.h"

namespace perflet::commandline {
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
      const int colons = option.value.empty()          ? no_argument
                         : option.has_optional_value() ? optional_argument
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
    if (std::ranges::contains(lacking_, flag)) {
      return Error::usage("perf's option `{}` is not supported by `perflet {}`", flag,
                          command_.name);
    }
    std::vector<std::string> known;
    known.reserve(command_.options.size());
    for (const Option& option : command_.options) known.push_back("--" + option.name);
    if (std::ranges::contains(known, flag)) return Error::usage("`{}` takes no value", flag);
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
  const std::string hint = formatted("`perflet {} --help` lists the options", command.name);
  optind = 0;
  for (int code = 0; optopt = 0, (code = table.next(argv)) != -1;) {
    if (code == help_code) {
      std::print("{}", help_text(command));
      return 0;
    }
    if (code == ':') throw Error::usage("`{}` needs a value", rejected_flag(argv)).note("{}", hint);
    if (code == '?') throw table.refusal(rejected_flag(argv)).note("{}", hint);

    // As in `-g none`. Where operands may follow, the value must be attached.
    const Option& option = table.option_for(code);
    const bool takes_next = option.has_optional_value() && optarg == nullptr &&
                            command.operands.empty() && std::cmp_less(optind, argv.size()) &&
                            argv[optind][0] != '-';
    apply(option, code, takes_next ? argv[optind++] : optarg);
  }

  const std::vector<std::string> operands(argv.begin() + optind, argv.end());
  if (command.operands.empty() && !operands.empty()) {
    const bool has_input = std::ranges::contains(command.options, "input", &Option::name);
    throw Error::usage("unexpected argument `{}`", operands[0])
        .note("{}", has_input ? "a recording is named with -i" : hint);
  }
  return command.run(operands);
}

}  // namespace perflet::commandline
