#include "inject/inject.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <random>

#include "perfdata/header_records.h"
#include "perfdata/test_recording.h"

namespace perflet::inject {
namespace {

using namespace perfdata;

// All that a recording holds, whatever its layout.
struct Content {
  bool operator==(const Content&) const = default;

  ByteOrder order = ByteOrder::native;
  std::vector<std::pair<std::vector<u64>, u64>> events;
  std::map<Feature, Buffer> features;
  std::vector<std::string> records;
};

Content content_of(const std::string& path) {
  Reader reader({.path = path}, Order::as_written);
  Content content;
  const bool is_pipe = reader.container().layout == Container::Layout::pipe;
  while (reader.read([&](const Entry& entry) {
    if (is_compressed(entry.record.type()) || (is_pipe && is_header_record(entry.record))) return;
    content.records.emplace_back(text_of(entry.bytes()));
  })) {
  }

  content.order = reader.header().order;
  for (const Event& event : reader.header().events) {
    content.events.emplace_back(event.ids, event.attribute.config2);
  }
  content.features = reader.header().features;
  content.features.erase(Feature::compression);
  return content;
}

// Samples in rounds, records of types that nobody knows, and sections likewise.
void fill(TestRecording& recording, std::mt19937_64& random) {
  const auto below = [&](u64 limit) { return random() % limit; };
  const auto noise = [&](size_t most) {
    std::vector<u64> words(below(most));
    std::ranges::generate(words, std::ref(random));
    return words;
  };

  recording.header.events[1].attribute.config2 = below(2) * random();
  for (const u8 number : {33, 77, 130, 255}) {
    if (below(2) == 0) {
      recording.header.features[Feature{number}] = Buffer(1 + below(300), std::byte{number});
    }
  }

  recording.add(RecordType::finished_init);
  u64 time = 1;
  for (u64 count = below(400); count > 0; --count) {
    const u64 choice = below(40);
    if (choice == 0) {
      recording.add(RecordType::finished_round);
    } else if (choice == 1) {
      recording.add(RecordType{200}, noise(20));
    } else if (choice == 2) {
      // Up to the largest size, and so larger than a compressed piece.
      std::vector<u64> words = noise(8189);
      words.insert(words.end(), {++time, 1});
      recording.add(RecordType{50}, words);
    } else {
      recording.add_sample(++time, random(), 1 + below(2));
    }
  }
}

// Standard output is the way to ask for the pipe layout.
void inject_to_pipe(Options options) {
  const Fd file(open(options.output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const Fd original(dup(STDOUT_FILENO));
  options.output = "-";
  dup2(file.get(), STDOUT_FILENO);
  EXPECT_NO_THROW(inject(options));
  dup2(original.get(), STDOUT_FILENO);
}

std::string rewrite(const std::string& input, std::mt19937_64& random) {
  Options options{.input = {.path = input}, .output = input + "+"};
  const u64 packing = random() % 3;
  if (packing == 0) options.compression_level = 1;
  options.decompresses = packing == 1;

  if (random() % 2 == 0) {
    inject_to_pipe(options);
  } else {
    inject(options);
  }
  return options.output;
}

TEST(Inject, AnyChainOfLayoutsKeepsEverything) {
  EXPECT_TRUE(rc::check([](u64 seed, bool is_big_endian, bool starts_as_pipe) {
    std::mt19937_64 random(seed);
    TestRecording recording(is_big_endian ? ByteOrder::big : ByteOrder::little);
    fill(recording, random);
    if (random() % 3 == 0) {
      recording.compress(random() % 2 == 0 ? RecordType::compressed : RecordType::compressed2,
                         100 + random() % 5000);
      recording.header.set(Compression{.level = 1, .largest_piece = 8192});
    }

    std::string path = (starts_as_pipe ? recording.save_as_pipe() : recording.save_as_file()).path;
    const Content original = content_of(path);
    for (int step = 0; step < 4; ++step) {
      path = rewrite(path, random);
      RC_ASSERT(content_of(path) == original);
    }
  }));
}

TEST(Inject, TheFilesOfADirectoryAreMergedByTime) {
  EXPECT_TRUE(rc::check([](const std::vector<u8>& part_of_sample) {
    TestRecording whole;
    TestRecording folder;
    std::array<TestRecording, 3> parts;
    for (TestRecording* recording : {&whole, &folder}) recording->add(RecordType::finished_init);
    for (u64 time = 1; const u8 part : part_of_sample) {
      whole.add_sample(time);
      parts[part % parts.size()].add_sample(time++);
    }
    folder.header.set(DirectoryFormat{});
    folder.save_as_file("data");
    for (size_t i = 0; i < parts.size(); ++i) {
      folder.save(formatted("data.{}", i), parts[i].data.bytes());
    }

    const std::string merged = whole.folder.path() / "merged";
    inject({.input = {.path = folder.folder.path()}, .output = merged});
    RC_ASSERT(content_of(merged) == content_of(whole.save_as_file().path));
  }));
}

TEST(Inject, ADeferredCallChainStaysWithItsSample) {
  constexpr u64 user_deferred = -640;
  TestRecording recording;
  recording.header.events.resize(1);
  recording.header.events[0].attribute.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
  const auto task = [](u64 id) { return id << 32 | id; };
  for (const u64 id : {7, 8}) {
    recording.add(RecordType::sample, {task(id), id, 2, user_deferred, id});
  }
  for (const u64 id : {7, 8}) {
    recording.add(RecordType::callchain_deferred, {id, 1, 0x1000, task(id), 100 + id});
  }

  const ReadOptions input = recording.save_as_file();
  inject({.input = input, .output = input.path + "+", .selection = {.times = {{8, 9}}}});
  const auto all = content_of(input.path).records;
  EXPECT_THAT(content_of(input.path + "+").records, testing::ElementsAre(all[1], all[3]));
}

}  // namespace
}  // namespace perflet::inject
