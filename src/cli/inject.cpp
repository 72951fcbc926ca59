#include "inject/inject.h"

#include <csignal>
#include <memory>

#include "cli/commands.h"
#include "cli/reading.h"

namespace perflet::cli {
namespace {

using inject::BuildIdScope;

constexpr std::string_view perf_inject_options =
    "-B -k -s --aslr --guest-data --guestmount --ignore-vmlinux --itrace "
    "--kallsyms --known-build-ids --mmap2-buildid-all --mmap2-buildids --sched-stat --strip "
    "--unwind-style --vm-time-correlation --vmlinux";

std::vector<Option> options_for(inject::Options& o) {
  std::vector<Option> options;
  add(options, "Files",
      {
          {'i', "input", "FILE", "Read this recording (default: -, standard input)",
           assign(o.input.path)},
          {'o', "output", "FILE", "Write this one (default: -, standard output)", assign(o.output)},
          force_option(o.input),
      });
  add(options, "Changes",
      {
          {'b', "build-ids", "", "Add the build ids of the files that samples hit",
           [&](Text) { o.build_ids = std::max(o.build_ids, BuildIdScope::sampled_files); }},
          {0, "buildid-all", "", "Add the build ids of all mapped files",
           [&](Text) { o.build_ids = BuildIdScope::mapped_files; }},
          {0, "convert-callchain", "", "Replace copies of stacks by the call chains that they hold",
           set(o.converts_chains)},
          {'j', "jit", "", "Write the sampled code of jitdumps to OUTPUT.jit/, for perf to read",
           set(o.injects_jit)},
          {0, "symfs", "FOLDER", "Look for the recorded machine's files under FOLDER",
           assign(o.names.symfs)},
          compression_option(o.compression_level),
          {0, "decompress", "", "Write no compressed records", set(o.decompresses)},
      });
  add_selection_options(o.selection, options);
  add_message_options(options);
  return options;
}

int run(const inject::Options& options) {
  if (options.decompresses && options.compression_level) {
    throw Error::usage("-z and --decompress exclude each other");
  }
  // A file that reaches its limit is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  widen_pipes();
  inject::inject(options);
  return 0;
}

}  // namespace

Command inject_command() {
  auto options = std::make_shared<inject::Options>();
  return {
      .name = "inject",
      .summary = "Rewrite a recording, and lose nothing",
      .description =
          "Copies a recording and keeps all that it is not asked to change. On the way it can "
          "add build ids, compress, unwind, write out generated code, or cut out some of the "
          "samples.",
      .examples = {{"perflet inject -i perf.data -o small.data -z", "Compress a recording"},
                   {"perflet inject -i perf.data -o start.data --time 0%-50%",
                    "Keep its first half"}},
      .pages = {"inject"},
      .options = options_for(*options),
      .lacks = perf_inject_options,
      .run = [options](auto) { return run(*options); },
  };
}

}  // namespace perflet::cli
