#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/log.h"
#include "base/program.h"
#include "cli/commands.h"
#include "cli/profile_options.h"
#include "cli/record.h"
#include "flamegraph/page.h"
#include "flamegraph/svg.h"

namespace perflet::cli {
namespace {

struct FlamegraphSettings {
  ProfileOptions profile;
  RecordSettings record;
  std::string output = "flamegraph.html";
  std::string baseline;

  // What some options mean depends on whether a command follows them, so they wait here.
  std::vector<std::function<void(bool records)>> postponed;
};

// `for_reading` is what the option does without a command, and may be empty.
Option postponed(Option for_record, const Option& for_reading, FlamegraphSettings& settings) {
  Option option = for_record;
  if (for_reading.apply) option.help += "; with no command, keep only those";
  option.apply = [&settings, for_record = std::move(for_record), for_reading](const auto& value) {
    settings.postponed.emplace_back([=](bool records) {
      try {
        if (!records && !for_reading.apply) {
          throw Error::usage("it says how to record, and there is no command")
              .note("to record what is running already, end with `-- sleep 10`");
        }
        (records ? for_record : for_reading).apply(value);
      } catch (const Error& error) {
        throw error.within("--" + for_record.name);
      }
    });
  };
  return option;
}

void add_record_options(FlamegraphSettings& settings, std::vector<Option>& all) {
  std::ranges::find(all, 'c', &Option::letter)->letter = 0;
  for (Option& option : cli::options_for(settings.record)) {
    if (option.name == "output" || option.name == "vmlinux") continue;
    if (option.letter == 'q' || option.letter == 'v') {
      all.push_back(std::move(option));
      continue;
    }

    if (option.letter == 'i') option.letter = 0;
    Option for_reading{};
    if (const auto same = std::ranges::find(all, option.name, &Option::name); same != all.end()) {
      for_reading = std::move(*same);
      all.erase(same);
    }
    all.push_back(postponed(std::move(option), for_reading, settings));
  }
}

std::vector<Option> options_for(FlamegraphSettings& settings) {
  std::vector<Option> all;
  add(all, "The graph",
      {{'o', "output", "FILE", "Write this page, or X.svg (default: flamegraph.html)",
        assign(settings.output)},
       {0, "diff", "OTHER", "Colour what has changed since the recording OTHER",
        assign(settings.baseline)}});
  add_profile_options(settings.profile, all);
  std::ranges::find(all, 'i', &Option::letter)->help =
      "Draw FILE, or with a command record into it (default: perf.data)";
  add_record_options(settings, all);
  return all;
}

record::Outcome record_first(FlamegraphSettings& settings, std::span<const std::string> command) {
  settings.record.output = settings.profile.reading.input.path;
  settings.record.names_output = true;
  settings.record.vmlinux = settings.profile.samples.names.vmlinux;
  if (settings.record.output == "-" || settings.output == "-") {
    throw Error::usage("with a command, -i and -o must name files");
  }
  if (settings.record.switching.is_wanted) {
    throw Error::usage("--switch-output makes several recordings, and a flame graph is of one");
  }
  if (!settings.baseline.empty()) protect_recording(settings.baseline, settings.record.output);
  return run_recorder(settings.record, command);
}

// Times, CPUs and ids mean nothing in another run.
ProfileOptions baseline_options(const FlamegraphSettings& settings) {
  ProfileOptions baseline = settings.profile;
  const stacks::Selection& selection = settings.profile.samples.selection;
  baseline.reading.input.path = settings.baseline;
  baseline.samples.selection = {.comms = selection.comms, .events = selection.events};
  return baseline;
}

void draw(const FlamegraphSettings& settings, OutputFile& output) {
  const profiles::Recording recording = read_whole(settings.profile, false);
  std::optional<profiles::Recording> baseline;
  if (!settings.baseline.empty()) baseline = read_whole(baseline_options(settings), false);

  const auto graph = flamegraph::Graph::of(recording, baseline ? &*baseline : nullptr);
  const std::string text = settings.output.ends_with(".svg") ? flamegraph::svg_picture(graph)
                                                             : flamegraph::html_page(graph);
  output.write(bytes_of(text));
  output.publish();
  log::info("perflet: wrote {} ({})", output.path(), size_in_words(text.size()));
}

// These would otherwise be taken for a page's name, and for a program.
void refuse_slips(const FlamegraphSettings& settings, std::span<const std::string> command) {
  for (const std::string_view ending : {".png", ".jpg", ".jpeg", ".pdf"}) {
    if (!settings.output.ends_with(ending)) continue;
    throw Error::usage("cannot write {}: a flame graph is .html or .svg", settings.output);
  }
  if (command.size() == 1 && command[0].ends_with(".data") && !find_program(command[0])) {
    throw Error::usage("{} is not a program", command[0]).note("a recording is named with -i");
  }
}

int run(FlamegraphSettings& settings, std::span<const std::string> command) {
  refuse_slips(settings, command);
  for (const auto& apply : settings.postponed) apply(!command.empty());
  protect_recording(settings.profile.reading.input.path, settings.output);
  if (!settings.baseline.empty()) {
    protect_recording(settings.baseline, settings.output);
    if (settings.baseline != "-" && access(settings.baseline.c_str(), F_OK) != 0) {
      throw Error::system("cannot open {}", settings.baseline);
    }
  }
  OutputFile output = create_result(settings.output);
  if (isatty(output.fd()) != 0) throw Error::usage("the page would be written to the terminal");

  if (command.empty()) {
    draw(settings, output);
    return 0;
  }
  const record::Outcome outcome = record_first(settings, command);
  if (outcome.summary.samples > 0) {
    draw(settings, output);
  } else if (!settings.record.dry_run) {
    log::write_line("error: ", "no sample was taken, so there is nothing to draw");
    return std::max(1, conclude(outcome));
  }
  return conclude(outcome);
}

}  // namespace

Command flamegraph_command() {
  const auto settings = std::make_shared<FlamegraphSettings>();
  settings->record.call_graph = record::CallGraph::unwinding();

  return {
      .name = "flamegraph",
      .summary = "Draw a recording, or record a command and draw it",
      .description =
          "Writes a flame graph as one page that works offline, or as a picture. With a "
          "COMMAND, it first records that with whole stacks, and takes the options of `record`.",
      .examples = {{"perflet flamegraph -- make", "Record a build, and draw it in flamegraph.html"},
                   {"perflet flamegraph -i perf.data -o graph.svg",
                    "Draw a recording as a picture"},
                   {"perflet flamegraph --diff before.data",
                    "Show what has changed since an earlier recording"}},
      .pages = {"flamegraphs", "reading", "recording"},
      .operands = "[-- COMMAND...]",
      .runs_a_program = true,
      .options = options_for(*settings),
      .lacks = lacking_record_options(),
      .run = [settings](auto operands) { return run(*settings, operands); },
  };
}

}  // namespace perflet::cli
