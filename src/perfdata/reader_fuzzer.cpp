// Reads arbitrary bytes as a recording, and decodes all that the library can.
#include "base/fuzzing.h"
#include "perfdata/features.h"
#include "perfdata/sample_decoder.h"
#include "perfdata/side_band.h"
#include "perfdata/tracepoint_format.h"

namespace perflet::perfdata {
namespace {

using fuzzing::tolerate;

template <class... Sections>
void decode_sections(const Header& header) {
  (tolerate([&] { header.get<Sections>(); }), ...);
}

void decode_side_band(const Record& record) {
  switch (record.type()) {
    case RecordType::comm:
      Comm::decode(record);
      break;
    case RecordType::fork:
      Fork::decode(record);
      break;
    case RecordType::mmap:
      Mmap::decode(record);
      break;
    case RecordType::mmap2:
      Mmap2::decode(record);
      break;
    case RecordType::ksymbol:
      Ksymbol::decode(record);
      break;
    case RecordType::lost:
      Lost::decode(record);
      break;
    case RecordType::lost_samples:
      LostSamples::decode(record);
      break;
    default:
      break;
  }
}

// Reads each array to its end, so that the sanitizer sees one that is too long.
void touch(u32 /*event*/, const Sample& sample) {
  u64 sum = 0;
  for_each_frame(sample.callchain, [&](u16, u64 address) { sum += address; });
  for (size_t i = 0; i < sample.branches.size(); ++i) sum += sample.branches[i].flags;
  for (const Bytes bytes :
       {sample.raw, sample.user_stack, sample.aux, sample.user_registers.values.bytes()}) {
    if (!bytes.empty()) sum += std::to_integer<u64>(bytes.back());
  }
  asm volatile("" : : "r"(sum));
}

void read_all(const std::string& path, Order order) {
  Reader reader({.path = path}, order);
  SampleDecoder samples(reader);
  const auto visit = [&](const Entry& entry) {
    decode_side_band(entry.record);
    samples.decode(entry, touch);
  };
  while (reader.read(visit)) {
  }
  samples.finish(touch);
  reader.warnings();

  decode_sections<Arch, AuxtraceIndex, BuildIds, Caches, ClockData, ClockResolution, CommandLine,
                  Compression, CpuCount, CpuPmuCapabilities, CpuTopology, DirectoryFormat,
                  EventDescriptions, GroupDescriptions, HybridTopology, MemoryTopology,
                  NumaTopology, PmuCapabilities, PmuMappings, SampleTime, TotalMemory>(
      reader.header());
  const auto tracing = reader.header().get<TracingData>().value_or(TracingData{});
  for (const auto& system : tracing.systems) {
    for (const std::string& format : system.formats) TracepointFormat::parse(format);
  }
}

}  // namespace
}  // namespace perflet::perfdata

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  const fuzzing::InputFile file({data, size});
  for (const auto order : {perfdata::Order::as_written, perfdata::Order::by_time}) {
    fuzzing::tolerate([&] { perfdata::read_all(file.path(), order); });
  }
  return 0;
}
