#include "record/recording_file.h"

#include <sys/stat.h>

#include <memory>
#include <numeric>

#include "base/folder_entry.h"
#include "base/log.h"
#include "base/text.h"
#include "base/user.h"
#include "inject/packing.h"
#include "perfdata/pipe_writer.h"
#include "perfdata/reader.h"
#include "perfdata/record_buffer.h"

namespace perflet::record {
namespace {

using namespace perfdata;

// More than the sections, their table and the records of losses take.
u64 room_for_ending(const Header& header) {
  constexpr u64 for_each_part = 64;
  u64 size = for_each_part * (header.events.size() + header.features.size());
  for (const auto& [feature, section] : header.features) size += section.size();
  return size;
}

u64 size_on_disk(const OutputFile& file) {
  struct stat status{};
  fstat(file.fd(), &status);
  return status.st_size;
}

}  // namespace

RecordingFile::RecordingFile(const Sources& sources)
    : sources_(sources),
      kernel_(sources.options.copies_kernel ? std::optional(KernelCopy::take()) : std::nullopt),
      destination_(sources.options.output),
      non_blocking_(destination_.file().fd()),
      tally_(sources.header),
      unwritten_(sources.header.events.size()),
      records_(*this, ByteOrder::native, sources.options.compression_level) {
  if (!destination_.is_stream()) {
    auto writer = std::make_unique<FileWriter>(destination_.file(), first_header(),
                                               FileWriter::Features::also_at_the_start);
    file_writer_ = writer.get();
    writer_ = std::move(writer);
  } else if (kernel_ || sources.options.switching.is_wanted) {
    throw Error::usage("{} cannot write to a pipe", kernel_ ? "--kcore" : "--switch-output");
  } else {
    writer_ = std::make_unique<PipeWriter>(destination_.file(), first_header());
  }
}

Header RecordingFile::first_header() const {
  Header header = sources_.header;
  inject::Packing{.level = sources_.options.compression_level}.describe(0, header);
  if (kernel_) header.set(DirectoryFormat{.version = 0});
  return header;
}

Header RecordingFile::last_header() const {
  Header header = first_header();
  if (file_writer_ != nullptr) {
    inject::Packing{.level = sources_.options.compression_level}.describe(
        records_.compression_ratio(), header);
  }
  if (auto ids = header.get<BuildIds>()) {
    sources_.files.add_build_ids_to(*ids);
    header.set(std::move(*ids));
  }
  if (tally_.samples() > 0) header.set(tally_.times());
  return header;
}

void RecordingFile::add(const Entry& entry) {
  if (sources_.progress.room() == 0) return;

  const RecordType type = entry.record.type();
  if (type == RecordType::sample) tally_.add(entry.record, entry.time, entry.event);
  records_.add_copy(entry.bytes(), is_from_kernel(type));

  // What records take is known only once they have been compressed and written.
  safe_size_ -= std::min<u64>(safe_size_, entry.record.size());
  if (safe_size_ != 0) return;
  records_.flush();
  safe_size_ = sources_.progress.room();
}

// What is not written is still counted, and `cut_to` finds the difference.
void RecordingFile::append(Bytes records) {
  if (has_failed_) return;
  try {
    writer_->append(records);
  } catch (const Error& error) {
    return fail(error);
  }

  Progress& progress = sources_.progress;
  data_size_ += records.size();
  progress.size += records.size();
  if (progress.room() == 0) progress.is_full = true;
}

// What a stream has been sent cannot be taken back.
void RecordingFile::fail(const Error& error) {
  if (file_writer_ == nullptr) throw error;
  has_failed_ = true;
  sources_.progress.fail(error);
}

bool RecordingFile::can_be_finished() {
  records_.flush();
  if (file_writer_ == nullptr || has_failed_) return !has_failed_;
  try {
    file_writer_->append(Buffer(room_for_ending(last_header())));
  } catch (const Error& error) {
    fail(error);
  }
  file_writer_->truncate(data_size_);
  return !has_failed_;
}

void RecordingFile::publish() {
  if (std::exchange(is_published_, true)) return;
  destination_.publish(kernel_ ? std::bind_front(&KernelCopy::write_into, &*kernel_)
                               : Destination::FolderFiller());
}

Store::Written RecordingFile::finish() {
  records_.flush();
  Progress& progress = sources_.progress;
  std::vector<u64> losses = sources_.losses.take_new();
  count_unwritten(losses);
  try {
    if (!has_failed_) write_ending(losses);
  } catch (const Error& error) {
    fail(error);
  }
  if (has_failed_) {
    const u64 filled = size_on_disk(destination_.file());
    cut_to(filled - std::min(filled, room_for_ending(last_header())));
    count_unwritten(losses);
    write_ending(losses);
  }

  progress.lost_samples += std::reduce(losses.begin(), losses.end());
  if (sources_.options.caches_binaries) sources_.files.cache(tally_.hits());
  return {sources_.options.output, tally_.samples(), size()};
}

void RecordingFile::count_unwritten(std::vector<u64>& losses) {
  for (size_t event = 0; event < unwritten_.size(); ++event) {
    sources_.progress.unwritten_samples += unwritten_[event];
    losses[event] += std::exchange(unwritten_[event], 0);
  }
}

void RecordingFile::write_ending(std::span<const u64> losses) {
  const Header header = last_header();
  for (size_t index = 0; index < losses.size(); ++index) {
    if (losses[index] == 0) continue;
    const Event& event = header.events[index];
    RecordBuffer record(event.attribute);
    record.add(LostSamples{losses[index]}, {.id = event.ids.front()});
    writer_->append(record.bytes());
    log::verbose("{}: lost {}", event.name, count_of(losses[index], "sample"));
  }
  writer_->finish(header);
}

// Reads the file back, which is the only way to tell what its compressed records hold.
void RecordingFile::cut_to(u64 size) {
  Reader reader({path_of_descriptor(destination_.file().fd()), true}, Order::as_written);
  const u64 start = reader.container().data.offset;
  Tally kept(sources_.header);
  u64 data_size = 0;
  bool fits = true;
  while (fits && reader.read([&](const Entry& entry) {
    const u64 grown = data_size + (entry.was_compressed ? 0 : entry.record.size());
    fits = fits && start + grown <= size;
    if (!fits) return;
    data_size = grown;
    if (entry.record.type() == RecordType::sample) kept.add(entry.record, entry.time, entry.event);
  })) {
  }

  for (u32 event = 0; event < unwritten_.size(); ++event) {
    unwritten_[event] += tally_.samples_of(event) - kept.samples_of(event);
  }
  tally_ = std::move(kept);
  file_writer_->truncate(data_size);
}

void RecordingFile::rename_to(const std::string& path) {
  if (std::exchange(is_published_, true)) {
    const AsSudoUser rights;
    if (!rename_entry(sources_.options.output, path)) {
      throw Error::system("cannot rename {} to {}", sources_.options.output, path);
    }
  } else {
    destination_.file().publish_as(path);
  }
}

}  // namespace perflet::record
