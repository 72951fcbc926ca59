#include "perfdata/reader.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <ranges>

#include "base/files.h"
#include "perfdata/sample_decoder.h"
#include "perfdata/test_recording.h"

namespace perflet::perfdata {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The time, the address and the event of a sample.
using Seen = std::tuple<u64, u64, u32>;

struct Result {
  std::vector<u64> times() const {
    std::vector<u64> times(samples.size());
    std::ranges::copy(std::views::elements<0>(samples), times.begin());
    return times;
  }

  std::vector<Seen> samples;
  std::vector<std::string> warnings;
  std::string error;
};

Result read_all(const ReadOptions& options, Order order = Order::by_time) {
  Result result;
  try {
    Reader reader(options, order);
    SampleDecoder decoder(reader);
    const auto keep = [&](u32 event, const Sample& sample) {
      result.samples.emplace_back(sample.time, sample.ip, event);
    };
    while (reader.read([&](const Entry& entry) { decoder.decode(entry, keep); })) {
    }
    result.warnings = reader.warnings();
  } catch (const Error& error) {
    result.error = error.what();
  }
  return result;
}

// Rounds that keep the recorder's promise: none reaches back before the last but one.
std::vector<Seen> add_random_rounds(TestRecording& recording) {
  std::vector<Seen> samples;
  const bool marks_rounds = *rc::gen::arbitrary<bool>();
  u64 floor = 1;
  u64 latest = 1;
  for (int round = *rc::gen::inRange(0, 8); round > 0; --round) {
    const u64 latest_before = latest;
    for (const u8 delay : *rc::gen::arbitrary<std::vector<u8>>()) {
      samples.emplace_back(floor + delay / 2, samples.size(), delay % 2);
      recording.add_sample(floor + delay / 2, samples.size() - 1, delay % 2 + 1);
      latest = std::max(latest, floor + delay / 2);
    }
    if (marks_rounds) recording.add(RecordType::finished_round);
    floor = latest_before;
  }
  return samples;
}

ReadOptions save_in_random_layout(TestRecording& recording) {
  if (*rc::gen::arbitrary<bool>()) {
    recording.compress(*rc::gen::element(RecordType::compressed, RecordType::compressed2),
                       *rc::gen::inRange(20, 2000));
  }
  return *rc::gen::arbitrary<bool>() ? recording.save_as_file() : recording.save_as_pipe();
}

TEST(Reader, GivesTheSameSamplesFromEveryLayout) {
  EXPECT_TRUE(rc::check([] {
    TestRecording recording(*rc::gen::arbitrary<bool>() ? ByteOrder::big : ByteOrder::little);
    std::vector<Seen> expected = add_random_rounds(recording);
    const ReadOptions saved = save_in_random_layout(recording);
    RC_ASSERT(read_all(saved, Order::as_written).samples == expected);

    // Addresses count up, so this order also says that equal times stay as they were written.
    std::ranges::sort(expected);
    const Result sorted = read_all(saved);
    RC_ASSERT(sorted.samples == expected);
    RC_ASSERT(sorted.warnings.empty() && sorted.error.empty());
  }));
}

TEST(Reader, GivesAPrefixOfTheSamplesWhereverTheFileIsCut) {
  EXPECT_TRUE(rc::check([] {
    TestRecording recording;
    const std::vector<Seen> all = add_random_rounds(recording);
    std::string bytes = read_file(save_in_random_layout(recording).path);
    bytes.resize(*rc::gen::inRange<size_t>(0, bytes.size()));

    const Result result = read_all(recording.save("cut", bytes_of(bytes)), Order::as_written);
    RC_ASSERT(std::ranges::equal(result.samples, all | std::views::take(result.samples.size())));
    RC_ASSERT(result.error.empty() || result.samples.empty());
  }));
}

TEST(Reader, NamesTheFileWhenDamageStopsIt) {
  EXPECT_TRUE(rc::check([] {
    TestRecording recording;
    add_random_rounds(recording);
    std::string bytes = read_file(save_in_random_layout(recording).path);
    for (int i = 0; i < 4; ++i) {
      bytes[*rc::gen::inRange<size_t>(0, bytes.size())] = *rc::gen::arbitrary<char>();
    }

    const ReadOptions damaged = recording.save("damaged", bytes_of(bytes));
    const std::string error = read_all(damaged).error;
    RC_ASSERT(error.empty() || error.starts_with(damaged.path));
  }));
}

TEST(Reader, RecoversWhatAKilledRecorderWrote) {
  TestRecording recording;
  recording.add_sample(2);
  recording.add_sample(1);
  recording.data.write<u32>(std::to_underlying(RecordType::sample));

  const Result result = read_all(recording.save_as_file("perf.data", /*finishes=*/false));
  EXPECT_THAT(result.times(), ElementsAre(1, 2));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("was not finished")));
}

TEST(Reader, TellsAnEmptyRecordingFromAnUnfinishedOne) {
  const TestRecording recording;
  const Reader reader(recording.save_as_file(), Order::by_time);
  EXPECT_THAT(reader.warnings(), IsEmpty());
  EXPECT_EQ(reader.header().events[1].name, "second");
}

TEST(Reader, DeliversWhatPrecedesDamageAndThenGivesItsOffset) {
  TestRecording recording;
  recording.add_sample(2);
  recording.add_sample(1);
  recording.data.write_zeros(Record::header_size);

  const Result result = read_all(recording.save_as_pipe());
  EXPECT_THAT(result.times(), ElementsAre(1, 2));
  EXPECT_THAT(result.error, HasSubstr("perf.pipe: offset 0xf0: a record's size is 0"));
}

TEST(Reader, CountsWhatItCannotPlace) {
  TestRecording recording;
  recording.add(RecordType{99}, {1, 2, 3});
  recording.add_sample(5, 0, /*id=*/3);
  recording.add_sample(5);
  recording.add(RecordType::finished_round);
  recording.add(RecordType::finished_round);
  recording.add_sample(4);

  const Result result = read_all(recording.save_as_file());
  EXPECT_THAT(result.times(), ElementsAre(5, 4));
  EXPECT_THAT(result.warnings,
              ElementsAre(HasSubstr("1 record of unknown type"), HasSubstr("1 sample of no known"),
                          HasSubstr("1 record out of time order")));
}

TEST(Reader, KeepsAPayloadWithItsRecord) {
  TestRecording recording;
  recording.add(RecordType::auxtrace, {5, 0, 0, 0, 0});
  recording.data.write_bytes(bytes_of("trace"));
  recording.add_sample(1);

  Reader reader(recording.save_as_file(), Order::as_written);
  const auto& entries = reader.next_batch().entries;
  EXPECT_EQ(text_of(entries.at(0).payload()), "trace");
  EXPECT_EQ(entries.at(1).time, 1);
}

TEST(Reader, MergesTheFilesOfADirectory) {
  TestRecording recording;
  recording.header.set(DirectoryFormat{});
  recording.save_as_file("data");
  for (const u64 part : {0, 1}) {
    recording.add_sample(2 - part);
    recording.add_sample(4 - part);
    recording.compress(RecordType::compressed, 20);
    recording.save(formatted("data.{}", part), recording.data.release());
  }
  recording.save("data.2", {});

  EXPECT_THAT(read_all({recording.folder.path()}).times(), ElementsAre(1, 2, 3, 4));
}

TEST(Reader, SortsMoreThanItKeepsOnTheHeap) {
  constexpr u64 count = 1500;
  TestRecording recording;
  for (u64 time = count; time > 0; --time) {
    ByteWriter body;
    for (const u64 word : {u64{1}, u64{0}, time}) body.write<u64>(word);
    body.write_zeros(60'000);
    recording.data.write_bytes(record_of(RecordType::sample, body));
  }
  recording.compress(RecordType::compressed2, 1 << 20);

  const std::vector<u64> times = read_all(recording.save_as_file()).times();
  EXPECT_EQ(times.size(), count);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST(Writer, StoresIdsThatEventsGainedWhileRecording) {
  TestRecording recording;
  recording.add_sample(1, 0, /*id=*/7);
  OutputFile file = OutputFile::create(recording.save("perf.data", {}).path);
  FileWriter writer(file, recording.header);
  writer.append(recording.data.bytes());
  recording.header.events[1].ids.push_back(7);
  writer.finish(recording.header);
  file.publish();

  EXPECT_THAT(read_all({file.path()}).samples, ElementsAre(Seen{1, 0, 1}));
}

// Each sample's event and period, and then its call chain.
std::vector<std::vector<u64>> decode_all(const TestRecording& recording) {
  std::vector<std::vector<u64>> samples;
  const auto keep = [&](u32 event, const Sample& sample) {
    samples.push_back({event, sample.period});
    for (size_t i = 0; i < sample.callchain.size(); ++i) {
      samples.back().push_back(sample.callchain[i]);
    }
  };
  Reader reader(recording.save_as_file(), Order::as_written);
  SampleDecoder decoder(reader);
  while (reader.read([&](const Entry& entry) { decoder.decode(entry, keep); })) {
  }
  decoder.finish(keep);
  return samples;
}

TEST(SampleDecoder, GivesASampleForEachCounterThatAdvanced) {
  TestRecording recording;
  recording.header.events[0].attribute.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ;
  recording.header.events[0].attribute.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  recording.add(RecordType::sample, {1, 2, 100, 1, 5, 2});
  recording.add(RecordType::sample, {1, 2, 130, 1, 5, 2});

  EXPECT_THAT(decode_all(recording),
              ElementsAre(ElementsAre(0, 100), ElementsAre(1, 5), ElementsAre(0, 30)));
}

TEST(SampleDecoder, JoinsADeferredCallChainToTheSamplesThatAwaitIt) {
  constexpr u64 deferred = -640;
  constexpr u64 thread = 9;
  TestRecording recording(ByteOrder::big);
  recording.header.events[0].attribute.sample_type =
      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN;
  recording.add(RecordType::sample, {1, thread, 3, 0xa, deferred, 77});
  recording.add(RecordType::sample, {1, thread, 3, 0xb, deferred, 78});
  recording.add(RecordType::callchain_deferred, {78, 1, 0xc, thread, 1});
  recording.add(RecordType::sample, {1, thread, 3, 0xd, deferred, 79});

  EXPECT_THAT(decode_all(recording),
              ElementsAre(ElementsAre(0, 0, 0xa), ElementsAre(0, 0, 0xb, PERF_CONTEXT_USER, 0xc),
                          ElementsAre(0, 0, 0xd)));
}

}  // namespace
}  // namespace perflet::perfdata
