#include <unistd.h>

#include <memory>

#include "cli/commands.h"
#include "cli/profile_options.h"
#include "exports/firefox.h"
#include "exports/folded.h"
#include "exports/pprof.h"
#include "profiles/gzip.h"

namespace perflet::cli {
namespace {

enum class Format { folded, pprof, firefox };

struct ExportSettings {
  ProfileOptions profile;
  std::optional<Format> format;
  std::string output = "-";
};

Format parse_format(std::string_view text) {
  if (text == "folded") return Format::folded;
  if (text == "pprof") return Format::pprof;
  if (text == "firefox") return Format::firefox;
  throw Error::usage("`{}` is not folded, pprof or firefox", text);
}

void run(const ExportSettings& settings) {
  if (!settings.format) throw Error::usage("choose a --format: folded, pprof or firefox");
  const Format format = *settings.format;
  const bool compresses = format == Format::pprof || settings.output.ends_with(".gz");

  protect_recording(settings.profile.reading.input.path, settings.output);
  OutputFile output = create_result(settings.output);
  if (format != Format::folded && isatty(output.fd()) != 0) {
    throw Error::usage("this format is not for a terminal").note("name a file with -o");
  }

  const profiles::Recording recording = read_whole(settings.profile, format != Format::folded);
  const size_t jobs = settings.profile.samples.jobs;
  const auto write = [&](std::string_view data) {
    output.write(bytes_of(compresses ? profiles::gzip(data) : data));
  };
  if (format == Format::pprof) {
    write(exports::pprof_profile(recording));
  } else if (format == Format::folded) {
    exports::write_folded(recording, write);
  } else if (!compresses) {
    exports::write_firefox(recording, jobs, write);
  } else {
    // A browser reads only one member of a gzip file.
    std::string json;
    exports::write_firefox(recording, jobs, [&](std::string_view piece) { json += piece; });
    write(json);
  }
  output.publish();
}

std::vector<Option> options_for(ExportSettings& settings) {
  std::vector<Option> all;
  add(all, "Output",
      {{0, "format", "FORMAT", "Write `folded`, `pprof` or `firefox`",
        [&](Text text) { settings.format = parse_format(text); }, "folded pprof firefox"},
       {'o', "output", "FILE", "Write FILE instead of standard output; .gz compresses",
        assign(settings.output)}});
  add_profile_options(settings.profile, all);
  add_message_options(all);
  return all;
}

}  // namespace

Command export_command() {
  const auto settings = std::make_shared<ExportSettings>();
  return {
      .name = "export",
      .summary = "Convert a recording to folded stacks, pprof or the Firefox Profiler's format",
      .description = "Writes the stacks of a recording, with their names, for other viewers.",
      .examples = {{"perflet export --format folded > stacks.folded",
                    "Write a line for each distinct stack"},
                   {"perflet export --format pprof -o cpu.pb.gz", "Write a profile for pprof"}},
      .pages = {"export", "reading"},
      .options = options_for(*settings),
      .run =
          [settings](std::span<const std::string>) {
            run(*settings);
            return 0;
          },
  };
}

}  // namespace perflet::cli
