#include <filesystem>
#include <memory>

#include "base/output_file.h"
#include "cli/commands.h"
#include "hooks/hook_table.h"

namespace perflet::cli {
namespace {

struct CompileSettings {
  std::string output;
  scriptlet::CompileOptions compiler;
};

int run(const CompileSettings& settings, std::span<const std::string> operands) {
  if (operands.size() != 1) throw Error::usage("`perflet compile` takes one C file");
  const std::string source = find_scriptlet(operands[0]);
  const std::string output =
      settings.output.empty()
          ? std::filesystem::path(source).filename().replace_extension(".o").string()
          : settings.output;
  if (std::error_code absent; std::filesystem::equivalent(source, output, absent)) {
    throw Error::usage("the object would overwrite its source, {}", source);
  }

  const std::string object =
      compile(source, scriptlet::InstructionSet::portable, settings.compiler);
  const scriptlet::Scriptlet checked(source, object);
  hooks::HookTable().add(checked);

  OutputFile file = OutputFile::create(output, 0666);
  file.write(bytes_of(object));
  file.publish();
  return 0;
}

std::vector<Option> options_for(CompileSettings& settings) {
  std::vector<Option> options;
  add(options, "Output",
      {{'o', "output", "FILE", "Write the object here (default: FILE.o)",
        assign(settings.output)}});
  add_compiler_options(settings.compiler, options);
  add_message_options(options);
  return options;
}

}  // namespace

Command compile_command() {
  auto settings = std::make_shared<CompileSettings>();
  return {
      .name = "compile",
      .summary = "Build a scriptlet for machines that have no compiler",
      .description =
          "Compiles a scriptlet and its hooks into one object, which `record -e` runs on any "
          "supported kernel without clang.",
      .examples = {{"perflet compile examples/slow_syscalls.c -o slow.o",
                    "Make an object for another machine"}},
      .pages = {"scriptlets"},
      .operands = "FILE.c",
      .options = options_for(*settings),
      .run = [settings](auto operands) { return run(*settings, operands); },
  };
}

}  // namespace perflet::cli
