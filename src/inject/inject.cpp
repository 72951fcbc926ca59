#include "inject/inject.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/folders.h"
#include "base/log.h"
#include "base/progress.h"
#include "inject/cut.h"
#include "inject/packing.h"
#include "inject/stack_passes.h"
#include "perfdata/destination.h"
#include "perfdata/file_writer.h"
#include "perfdata/header_records.h"
#include "perfdata/pipe_writer.h"

namespace perflet::inject {
namespace {

using namespace perfdata;
using Layout = Container::Layout;

bool follows_tasks(const Options& options) {
  return options.build_ids != BuildIdScope::none || !options.selection.is_everything() ||
         options.converts_chains || options.injects_jit;
}

// Without a reason to sort, the records stay in their order. Those of several files must be merged.
Order order_for(const Options& options) {
  const bool may_have_parts = std::filesystem::is_directory(options.input.path);
  return follows_tasks(options) || may_have_parts ? Order::by_time : Order::as_written;
}

void append_build_ids(BuildIds ids, Header& header) {
  if (ids.files.empty()) return;

  // What is there stays as its writer left it.
  Buffer section = std::move(header.features[Feature::build_id]);
  header.set(std::move(ids));
  section.append_range(header.features[Feature::build_id]);
  header.features[Feature::build_id] = std::move(section);
}

void report_missing_formats(const Header& output) {
  const auto is_tracepoint = [](const Event& event) {
    return event.attribute.type == PERF_TYPE_TRACEPOINT;
  };
  if (output.features.contains(Feature::tracing_data) ||
      std::ranges::none_of(output.events, is_tracepoint)) {
    return;
  }
  log::warning(
      "perf will refuse the result, whose tracepoints have no formats; --event can leave them out");
}

void report_what_a_pipe_lacks(const Header& input) {
  for (const auto& [feature, section] : input.features) {
    const std::string_view obstacle = PipeWriter::obstacle_to(feature, section);
    if (obstacle.empty()) continue;
    const std::string_view name = name_of(feature).empty() ? "unknown" : name_of(feature);
    log::warning("a pipe cannot carry feature section {} ({}): {}", std::to_underlying(feature),
                 name, obstacle);
  }
}

std::unique_ptr<Writer> writer_for(Destination& destination, const Header& header) {
  if (isatty(destination.file().fd()) != 0) {
    throw Error::usage("cannot write a recording to a terminal").note("name a file with -o");
  }
  if (destination.is_stream()) return std::make_unique<PipeWriter>(destination.file(), header);
  return std::make_unique<FileWriter>(destination.file(), header);
}

class Rewrite {
 public:
  explicit Rewrite(const Options& options)
      : options_(options),
        reader_(options.input, order_for(options)),
        first_header_(reader_.header()),
        packing_(Packing::choose(first_header_, order_for(options), options.compression_level,
                                 options.decompresses)),
        selection_(options.selection.fitted_to(first_header_)),
        events_(selection_, reader_),
        destination_(options.output, options.input.path),
        writer_(writer_for(destination_, header(false))),
        records_(*writer_, first_header_.order, packing_.level) {
    // Otherwise they are opened only to tell the user what is cut short.
    if (packing_.copies_pieces && !is_from_pipe() && is_whole()) reader_.leave_compressed();
    if (follows_tasks(options)) machine_.emplace(first_header_);
    if (!options.selection.is_everything()) {
      cut_.emplace(selection_, reader_, events_, records_);
    }
    if (options.build_ids != BuildIdScope::none) {
      search_.emplace(options.build_ids, reader_, *machine_);
    }
    if (options.converts_chains || options.injects_jit) {
      stack_passes_.emplace(reader_, *machine_, options.names, options.converts_chains,
                            jit_destination());
    }
  }

  void run() {
    copy_records();
    const Header last = header(true);
    writer_->finish(last);
    keep_time_of_capture();

    const auto folders = kcore_folders_in(options_.input.path);
    const auto copy_folders = [&](const std::filesystem::path& into) {
      for (const auto& folder : folders) copy_tree(folder, into / folder.filename());
    };
    destination_.publish(folders.empty() ? Destination::FolderFiller() : copy_folders);
    report(folders);
    if (!is_whole()) report_missing_formats(last);
  }

 private:
  std::optional<JitInjection::Destination> jit_destination() {
    if (!options_.injects_jit) return std::nullopt;
    const std::string output = destination_.file().is_in_place() ? "perf.data" : options_.output;
    return {{records_, std::filesystem::absolute(output + ".jit").lexically_normal(),
             destination_.is_stream()}};
  }

  bool is_whole() const { return reader_.container().state == FileHeader::State::whole; }
  bool is_from_pipe() const { return reader_.container().layout == Layout::pipe; }

  // From pipe to pipe, each stays ahead of the samples that need it.
  bool forwards_build_ids() const { return is_from_pipe() && destination_.is_stream(); }

  void copy_records() {
    Progress progress("rewriting", reader_.container().size);
    for (bool has_more = true; has_more; progress.show(bytes_read_)) {
      const Batch& batch = reader_.next_batch();
      records_.begin_batch(batch);
      has_more = Reader::read(batch, [this](const Entry& entry) { take(entry); });
    }
    if (search_) {
      search_->finish();
      send_new_build_ids();
    }
    if (stack_passes_) stack_passes_->finish();
    records_.flush();
  }

  // perf shows a file's time as that of the capture, and a later -b goes by it.
  void keep_time_of_capture() {
    if (reader_.container().size == 0 || destination_.file().is_in_place()) return;
    const std::array<timespec, 2> times{timespec{.tv_nsec = UTIME_OMIT},
                                        reader_.container().modified};
    futimens(destination_.file().fd(), times.data());
  }

  void take(const Entry& entry) {
    reader_.check(entry);
    if (!entry.was_compressed) bytes_read_ += entry.bytes().size();
    if (entry.was_compressed && packing_.copies_pieces) return;
    if (!is_from_kernel(entry.record.type()) && !passes_on(entry.record)) return;
    if (header_has_grown_) [[unlikely]] {
      announce_header();
    }

    if (machine_) {
      follow(entry);
    } else {
      records_.add(entry);
    }
    // A reader at the other end of a live pipe waits for this.
    if (entry.record.type() == RecordType::finished_round && reader_.container().size == 0) {
      records_.flush();
    }
  }

  // The header is the writer's to send, in its own layout.
  bool passes_on(const Record& record) {
    const RecordType type = record.type();
    if (type == RecordType::build_id && forwards_build_ids()) return true;
    if (is_from_pipe() && is_header_record(record)) {
      header_has_grown_ = true;
      return false;
    }
    has_hardware_trace_ |= type == RecordType::auxtrace_info;
    return packing_.copies_pieces || !is_compressed(type);
  }

  void follow(const Entry& entry) {
    if (entry.record.type() == RecordType::sample) return follow_sample(entry);

    if (stack_passes_) stack_passes_->apply(entry);
    machine_->apply(entry.record, entry.time);
    if (cut_) cut_->apply(entry, *machine_);
    if (search_ && search_->apply(entry)) send_new_build_ids();
    if (!cut_) records_.add(entry);
  }

  void follow_sample(const Entry& entry) {
    Bytes bytes = cut_ ? cut_->choose_sample(entry, *machine_) : entry.bytes();
    if (bytes.empty()) return;
    if (search_ && search_->apply(entry)) send_new_build_ids();
    if (stack_passes_) bytes = stack_passes_->rewrite(entry, bytes);

    if (bytes.data() == entry.bytes().data()) {
      records_.add(entry);
    } else {
      records_.add_copy(bytes);
    }
  }

  void send_new_build_ids() {
    if (!destination_.is_stream()) return;
    records_.add_copy(PipeWriter::records_for(search_->take_new(), first_header_.order), false);
  }

  void announce_header() {
    header_has_grown_ = false;
    events_.update();
    if (!destination_.is_stream()) return;
    records_.flush();
    writer_->update(header(false));
  }

  // The input's header, made true of the output. Until `is_final`, no records are accounted for.
  Header header(bool is_final) const {
    // What a file's records add to its header stays in those records.
    Header header = is_from_pipe() ? reader_.header() : first_header_;
    events_.apply_to(header);
    if (options_.converts_chains) ChainConversion::describe(header);
    header.features.erase(Feature::directory_format);

    if (forwards_build_ids()) header.features.erase(Feature::build_id);
    packing_.describe(is_final ? records_.compression_ratio() : 0, header);

    if (!options_.selection.is_everything() && header.features.contains(Feature::sample_time)) {
      header.set(is_final ? cut_->times() : SampleTime{});
    }
    if (is_final && (has_hardware_trace_ || header.features.contains(Feature::auxtrace))) {
      header.set(AuxtraceIndex{records_.auxtrace_records()});
    }
    if (search_ && !destination_.is_stream()) append_build_ids(search_->result(), header);
    if (stack_passes_) append_build_ids(stack_passes_->build_ids(), header);
    return header;
  }

  void report(std::span<const std::filesystem::path> folders) {
    for (const std::string& warning : reader_.warnings()) log::warning("{}", warning);
    if (search_) search_->report_mismatches();
    if (cut_ && cut_->sample_count() == 0) log::warning("no sample matches the selection");

    if (const std::filesystem::path input = options_.input.path; input.filename() == "data") {
      for (const auto& folder : kcore_folders_in(input.parent_path() / ".")) {
        log::warning("{} is left behind: name the folder to have it copied",
                     folder.lexically_normal().string());
      }
    }
    if (destination_.file().is_in_place()) {
      for (const auto& folder : folders) {
        log::warning("{} is left behind: only a folder can hold it", folder.string());
      }
    }
    if (destination_.is_stream()) report_what_a_pipe_lacks(reader_.header());
  }

  const Options& options_;
  Reader reader_;
  const Header first_header_;
  const Packing packing_;
  const stacks::Selection selection_;
  EventSubset events_;

  std::optional<stacks::Machine> machine_;
  std::optional<Cut> cut_;
  std::optional<BuildIdSearch> search_;
  std::optional<StackPasses> stack_passes_;
  bool header_has_grown_ = false;
  bool has_hardware_trace_ = false;
  u64 bytes_read_ = 0;

  Destination destination_;
  std::unique_ptr<Writer> writer_;
  RecordWriter records_;
};

}  // namespace

void inject(const Options& options) {
  Rewrite(options).run();
}

}  // namespace perflet::inject
