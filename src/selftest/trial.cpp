#include "selftest/trial.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/log.h"
#include "base/temporary_folder.h"
#include "perfdata/reader.h"
#include "record/record.h"
#include "selftest/workloads.h"

namespace perflet::selftest {
namespace {

std::string unpack(const std::string& name, const TemporaryFolder& folder) {
  const auto scriptlets = bundled_scriptlets();
  const std::string path = folder.path() / name;
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw Error::system("cannot create {}", path);
  write_all(file.get(), bytes_of(std::ranges::find(scriptlets, name, &EmbeddedFile::name)->content),
            path);
  return path;
}

std::vector<u64> samples_in(const std::string& path) {
  perfdata::Reader reader({.path = path}, perfdata::Order::as_written);
  std::vector<u64> counts(reader.header().events.size());
  const auto count = [&](const perfdata::Entry& entry) {
    if (entry.record.type() == perfdata::RecordType::sample) ++counts.at(entry.event);
  };
  while (reader.read(count)) {
  }
  return counts;
}

// A failure that a check provokes is not to look like one of this machine's.
class HiddenMessages {
 public:
  HiddenMessages() { dup2(Fd(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDERR_FILENO); }
  HiddenMessages(const HiddenMessages&) = delete;
  HiddenMessages& operator=(const HiddenMessages&) = delete;
  ~HiddenMessages() { dup2(original_.get(), STDERR_FILENO); }

 private:
  Fd original_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
};

}  // namespace

std::vector<u64> count_samples(const std::string& events, const std::string& workload,
                               const Variation& variation) {
  const TemporaryFolder inputs;
  const TemporaryFolder outputs = [] {
    const AsSudoUser as_output_is_written;
    return TemporaryFolder();
  }();

  record::Options options{
      .events = kernel::parse_events(events, [](const std::string&) { return false; }),
      .command = workload_command(workload),
      .output = outputs.path() / "perf.data",
      .names_output = true,
      .caches_binaries = false,
      .compiler = {.flags = variation.clang_flags},
      .pin_folder = variation.pin_folder};
  for (kernel::EventRequest& event : options.events) {
    if (event.kind == kernel::EventRequest::Kind::scriptlet) {
      event.name = unpack(event.name, inputs);
    }
  }

  std::optional<HiddenMessages> hidden;
  if (variation.has_failing_hook && !log::enabled(log::Level::verbose)) hidden.emplace();
  const record::Outcome outcome = record::record(options);
  if (outcome.exit_status != 0) {
    throw Error("the workload ended with status {}", outcome.exit_status);
  }
  if (outcome.has_failed_hook != variation.has_failing_hook) {
    throw Error("{}",
                outcome.has_failed_hook ? "a hook failed" : "a hook's failure went unnoticed");
  }
  return samples_in(options.output);
}

}  // namespace perflet::selftest
