#include "views/script.h"

#include "base/log.h"
#include "base/text.h"
#include "perfdata/sample_decoder.h"

namespace perflet::views {
namespace {

using perfdata::RecordType;

// The kernel reports a full ring once in its stream, and the recorder again in a closing total.
class Losses {
 public:
  void count(const perfdata::Record& record) {
    if (record.type() == RecordType::lost) in_rings_ += perfdata::Lost::decode(record).count;
    if (record.type() == RecordType::lost_samples) {
      const auto lost = perfdata::LostSamples::decode(record);
      if (!lost.is_by_filter) of_events_ += lost.count;
    }
  }

  u64 total() const { return std::max(in_rings_, of_events_); }

 private:
  u64 in_rings_ = 0;
  u64 of_events_ = 0;
};

stacks::Machine machine_of(const perfdata::Reader& reader) try {
  return stacks::Machine(reader.header());
} catch (const Error& error) {
  throw error.within(reader.container().name);
}

}  // namespace

void print_samples(perfdata::Reader& reader, const ScriptOptions& options) {
  stacks::Machine machine = machine_of(reader);
  Losses losses;
  perfdata::SampleDecoder decoder(reader);
  SamplePrinter printer(reader.header(), machine, options);
  TextBuffer out;

  const auto print = [&](u32 event, const auto& sample) { printer.print(event, sample, out); };
  const auto process = [&](const perfdata::Entry& entry) {
    if (entry.record.type() != RecordType::sample) {
      machine.apply(entry.record);
      losses.count(entry.record);
    }
    decoder.decode(entry, print);
  };

  // A batch makes some 50 kB of text: enough for one write, and soon enough for a live pipe.
  try {
    while (reader.read(process)) out.flush();
  } catch (const Error&) {
    out.flush();
    throw;
  }
  decoder.finish(print);
  out.flush();

  const std::string& name = reader.container().name;
  for (const std::string& event : printer.undescribed_events()) {
    log::warning("{} has no format for `{}`, so its fields are not shown", name, event);
  }
  if (losses.total() != 0) {
    log::warning("{} lacks {} that the kernel could not deliver", name,
                 count_of(losses.total(), "record"));
  }
}

}  // namespace perflet::views
