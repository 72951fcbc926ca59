#pragma once

#include <concepts>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "commandline/command.h"
#include "scriptlet/compile.h"

// The options and the kinds of values that several commands have.
namespace perflet::cli {

using commandline::assign;
using commandline::Command;
using commandline::Option;
using commandline::set;

using Text = const std::string&;

template <std::integral Integer>
Integer positive_number(std::string_view text) {
  const auto number = parse_integer<Integer>(text);
  if (!number || *number <= 0) throw Error::usage("`{}` is not a positive number", text);
  return *number;
}

// The items of a list with commas between. There is at least one.
std::vector<std::string_view> items_of(std::string_view list);

// Such as "0,2-3".
std::vector<int> parse_cpus(std::string_view text);

// The docs say "examples/NAME.c", which is the installed file unless there is one at that path.
std::string find_scriptlet(const std::string& path);

Option compression_option(std::optional<int>& level);
Option verbose_option();

// -q and -v.
void add_message_options(std::vector<Option>& options);

// --clang-path and --clang-opt.
void add_compiler_options(scriptlet::CompileOptions& compiler, std::vector<Option>& options);

}  // namespace perflet::cli
