#include "perfdata/sample_decoder.h"

namespace perflet::perfdata {

SampleDecoder::DeferredChain SampleDecoder::DeferredChain::decode(const Record& record) {
  Cursor in = record.body();
  return {.cookie = in.read<u64>(), .addresses = in.take_array(in.read<u64>(), sizeof(u64))};
}

void SampleDecoder::hold(const Entry& entry, s32 tid) {
  const Bytes bytes = entry.record.bytes();
  held_[tid].push_back({.record = Buffer(std::from_range, bytes), .event = entry.event});
}

// If the cookies differ, the sample's own chain was lost and it keeps only its kernel frames.
Sample& SampleDecoder::complete(const Held& held, const DeferredChain& chain) {
  const ByteOrder order = reader_.header().order;
  Sample& sample = decode_record(Record(held.record.data(), order), held.event);
  const size_t kernel_words = sample.callchain.size() - 2;

  joined_chain_.clear();
  joined_chain_.write_bytes(sample.callchain.bytes().first(kernel_words * sizeof(u64)));
  if (sample.callchain[kernel_words + 1] == chain.cookie) {
    joined_chain_.write<u64>(PERF_CONTEXT_USER);
    joined_chain_.write_bytes(chain.addresses);
  }
  sample.callchain = Words(joined_chain_.bytes(), order);
  return sample;
}

// Makes `sample` that of one counter, and returns the counter's event.
u32 SampleDecoder::attribute_to_counter(u32 leader, Counters::Counter counter, Sample& sample) {
  // An inherited counter has the same id in every thread, but its own total.
  const bool is_per_thread = reader_.header().events[leader].attribute.inherit;
  u64& total = totals_[{counter.id, is_per_thread ? sample.tid : 0}];

  sample.id = counter.id;
  sample.period = counter.total - std::exchange(total, counter.total);
  return reader_.events().event_of(counter.id);
}

}  // namespace perflet::perfdata
