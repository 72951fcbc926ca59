#include <algorithm>
#include <cstdio>
#include <memory>
#include <print>

#include "base/log.h"
#include "base/text_buffer.h"
#include "cli/commands.h"
#include "record/record.h"
#include "selftest/checks.h"
#include "selftest/workloads.h"

namespace perflet::cli {
namespace {

using selftest::Check;

std::string on_one_line(std::string_view text) {
  std::vector<std::string_view> parts = lines(text);
  std::ranges::transform(parts, parts.begin(), trim);
  return escaped(joined(parts, "; "));
}

// Prints the check's line, and returns false if it failed.
bool run_check(const Check& check) {
  std::string_view verdict = "passed";
  std::string detail;
  try {
    detail = check.run();
  } catch (const Error& error) {
    verdict = error.is_unavailable() ? "skipped" : "failed";
    detail = on_one_line(error.what());
  }
  std::println("{:7} {:16}  {}: {}", verdict, check.name, check.capability, detail);
  std::fflush(stdout);
  return verdict != "failed";
}

bool is_scriptlet(const std::string& operand) {
  return operand.ends_with(".c") || operand.ends_with(".o");
}

int run_hooks(std::span<const std::string> paths, const scriptlet::CompileOptions& compiler) {
  bool all_passed = true;
  for (const std::string& path : paths) {
    const record::Options options{
        .events = {{.kind = kernel::EventRequest::Kind::scriptlet, .name = path}},
        .compiler = compiler,
        .dry_run = true,
        .runs_tests = true};
    const bool passed = !record::record(options).has_failed_hook;
    std::println("{:7} {}", passed ? "passed" : "failed", escaped(path));
    all_passed &= passed;
  }
  return all_passed ? 0 : 1;
}

int run(std::span<const std::string> patterns) {
  std::vector<std::string> names;
  std::vector<Check> chosen;
  for (const Check& check : selftest::all_checks()) {
    const std::string& name = names.emplace_back(check.name);
    const auto matches = [&](const std::string& pattern) {
      return glob_matches("*" + pattern + "*", name);
    };
    if (patterns.empty() || std::ranges::any_of(patterns, matches)) chosen.push_back(check);
  }
  if (chosen.empty()) {
    throw Error::usage("no check matches `{}`", joined(patterns, " "))
        .note("the checks are {}", joined(names, ", "));
  }

  // What a recording says at its end would come between the verdicts.
  if (!log::enabled(log::Level::verbose)) log::set_level(log::Level::quiet);
  return std::ranges::count_if(chosen, run_check) == std::ssize(chosen) ? 0 : 1;
}

}  // namespace

Command test_command() {
  auto workload = std::make_shared<std::string>();
  auto compiler = std::make_shared<scriptlet::CompileOptions>();
  std::vector<Option> options{
      verbose_option(),
      {0, "workload", "NAME", "Be what a check records: epoll, children, seeks, calls or spin",
       assign(*workload)}};
  add_compiler_options(*compiler, options);
  return {
      .name = "test",
      .summary = "Check what works on this machine, or run scriptlets' own tests",
      .description =
          "Makes a real recording for each of perflet's capabilities, or for those whose names "
          "hold a PATTERN, and says what one lacks if it cannot run here. Given scriptlets, it "
          "runs their `test` hooks instead.",
      .examples = {{"sudo perflet test", "Check everything"},
                   {"sudo perflet test probe", "Check the probes"}},
      .pages = {"recording", "hooks"},
      .operands = "[PATTERN... | FILE.c...]",
      .options = std::move(options),
      .run =
          [workload, compiler](auto patterns) {
            if (!patterns.empty() && std::ranges::all_of(patterns, is_scriptlet)) {
              return run_hooks(patterns, *compiler);
            }
            if (workload->empty()) return run(patterns);
            selftest::run_workload(*workload);
            return 0;
          },
  };
}

}  // namespace perflet::cli
