#include "cli/reading.h"

#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "views/header_text.h"

namespace perflet::cli {

Option force_option(perfdata::ReadOptions& options) {
  return {'f', "force", "", "Read a recording that belongs to another user",
          set(options.trusts_any_owner)};
}

std::vector<Option> options_for(ReadingOptions& options) {
  return {
      {'i', "input", "FILE", "Read FILE instead of perf.data; - is standard input",
       assign(options.input.path)},
      force_option(options.input),
      {0, "header", "", "First describe the recording and its machine", set(options.shows_header)},
      {0, "header-only", "", "Do only that", set(options.shows_only_header)},
      {'I', "show-info", "", "Include the machine's topology in the header",
       set(options.shows_topology)},
  };
}

void read_recording(const ReadingOptions& options, perfdata::Order order,
                    const std::function<void(perfdata::Reader&)>& read) {
  perfdata::Reader reader(options.input, order);
  if (options.shows_header || options.shows_only_header) {
    print_text(views::header_text(reader.container(), reader.header(), options.shows_topology));
  }
  if (!options.shows_only_header) read(reader);

  for (const std::string& warning : reader.warnings()) log::warning("{}", warning);
}

void print_text(std::string_view text) {
  write_all(STDOUT_FILENO, bytes_of(text), "standard output");
}

}  // namespace perflet::cli
