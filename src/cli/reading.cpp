#include "cli/reading.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "views/header_text.h"

namespace perflet::cli {
namespace {

void add_ids(std::string_view list, std::vector<s32>& ids) {
  for (const std::string_view id : items_of(list)) {
    ids.push_back(id == "0" ? 0 : positive_number<s32>(id));
  }
}

}  // namespace

Option force_option(perfdata::ReadOptions& options) {
  return {'f', "force", "", "Read a recording that belongs to another user",
          set(options.trusts_any_owner)};
}

std::vector<Option> options_for(ReadingOptions& options) {
  std::vector<Option> all;
  add(all, "Input",
      {
          {'i', "input", "FILE", "Read FILE instead of perf.data; - is standard input",
           assign(options.input.path)},
          force_option(options.input),
          {0, "header", "", "First describe the recording and its machine",
           set(options.shows_header)},
          {0, "header-only", "", "Only describe the recording and its machine",
           set(options.shows_only_header)},
          {'I', "show-info", "", "Include the machine's topology in the header",
           set(options.shows_topology)},
      });
  return all;
}

void add_selection_options(stacks::Selection& selection, std::vector<Option>& options) {
  const auto add_comms = [&](Text text) {
    for (const auto name : items_of(text)) selection.comms.emplace_back(name);
  };
  add(options, "Selecting samples",
      {
          {0, "time", "START,END", "Keep the samples between these seconds, or in 0%-10%",
           [&](Text text) { selection.set_times(text); }},
          {'C', "cpu", "CPUS", "Keep the samples from these CPUs",
           [&](Text text) { selection.cpus = parse_cpus(text); }},
          {0, "pid", "PIDS", "Keep the samples of these processes",
           [&](Text text) { add_ids(text, selection.pids); }},
          {0, "tid", "TIDS", "Keep the samples of these threads",
           [&](Text text) { add_ids(text, selection.tids); }},
          {'c', "comms", "NAMES", "Keep the samples of the threads with these names", add_comms},
          {0, "event", "EVENTS", "Keep these events",
           [&](Text text) { selection.events.push_back(joined(items_of(text), ",")); }},
      });
}

void add_sample_options(stacks::SampleOptions& samples, std::vector<Option>& options) {
  add_selection_options(samples.selection, options);
  stacks::NameOptions& names = samples.names;
  add(options, "Names and stacks",
      {
          {0, "symfs", "FOLDER", "Look for the recorded machine's files under FOLDER",
           assign(names.symfs)},
          {0, "kallsyms", "FILE", "Name the kernel's code from this copy of /proc/kallsyms",
           assign(names.kallsyms)},
          {'k', "vmlinux", "FILE", "Name the kernel's code from this image", assign(names.vmlinux)},
          {0, "inline", "", "Show inlined calls in every stack",
           [&](Text) { samples.inlining = stacks::Inlining::always; }},
          {0, "no-inline", "", "Show no inlined calls",
           [&](Text) { samples.inlining = stacks::Inlining::never; }},
          {0, "no-demangle", "", "Show symbols as the linker has them",
           [&](Text) { names.demangles = false; }},
          {0, "max-stack", "N", "Keep the innermost N frames of each stack",
           [&](Text text) { samples.max_stack = positive_number<u32>(text); }},
      });
  add(options, "Input",
      {{0, "jobs", "N", "Work on N threads (default: one for each CPU, up to 8)",
        [&](Text text) { samples.jobs = positive_number<u8>(text); }}});
}

void add_summing_options(stacks::SampleOptions& samples, std::vector<Option>& options) {
  const auto add_functions = [&](Text text) {
    for (const auto name : items_of(text)) samples.functions.emplace_back(name);
  };
  add(options, "Selecting samples",
      {{0, "under", "FUNCTIONS", "Keep the samples that have one of these in their stacks",
        add_functions},
       {0, "weigh-by", "FIELD", "Weigh samples by this field, such as a size or a `duration`",
        assign(samples.weight)}});
}

void read_recording(const ReadingOptions& options, perfdata::Order order,
                    const std::function<void(perfdata::Reader&)>& read) {
  widen_pipes();
  perfdata::Reader reader(options.input, order);
  if (options.shows_header || options.shows_only_header) {
    print_text(views::header_text(reader.container(), reader.header(), options.shows_topology));
  }
  if (!options.shows_only_header) read(reader);

  for (const std::string& warning : reader.warnings()) log::warning("{}", warning);
}

void widen_pipes() {
  constexpr int largest_for_any_user = 1 << 20;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) fcntl(fd, F_SETPIPE_SZ, largest_for_any_user);
}

void print_text(std::string_view text) {
  write_all(STDOUT_FILENO, bytes_of(text), "standard output");
}

}  // namespace perflet::cli
