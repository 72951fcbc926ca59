#include "inject/jit_injection.h"

#include <sys/mman.h>

#include "base/folders.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/text.h"
#include "perfdata/pipe_writer.h"
#include "perfdata/record_buffer.h"

namespace perflet::inject {

using namespace perfdata;
using binary::JitDump;

JitInjection::JitInjection(const Reader& reader, stacks::Machine& machine,
                           stacks::Resolver& resolver, Destination destination)
    : reader_(reader),
      machine_(machine),
      resolver_(resolver),
      to_(std::move(destination)),
      written_(Header{}) {}

void JitInjection::add_code_of(u32 event, const Sample& sample, const stacks::Stack& stack) {
  if (!resolver_.jit.has_dumps()) return;

  const stacks::Thread& thread = machine_.thread(sample.pid, sample.tid);
  const auto add_address = [&](u16 cpu_mode, u64 address) {
    add_code_at(resolver_.stacks.frame_at(thread, cpu_mode, address), event, sample);
  };
  add_address(sample.cpu_mode, sample.ip);
  for (const stacks::Frame frame : stack.frames) add_code_at(frame, event, sample);
  for (size_t i = 0; i < sample.branches.size(); ++i) {
    add_address(PERF_RECORD_MISC_USER, sample.branches[i].from);
    add_address(PERF_RECORD_MISC_USER, sample.branches[i].to);
  }
}

void JitInjection::add_code_at(stacks::Frame frame, u32 event, const Sample& sample) {
  const stacks::Place& place = resolver_.places[frame.place];
  if (place.origin == nullptr || place.origin->dump == nullptr) return;

  const JitDump& dump = *place.origin->dump;
  const JitDump::Function& function = dump.function_at(place.offset);
  const u64 distance = place.offset - dump.offset_of(function);
  const auto [known, is_new] = copies_.try_emplace(reinterpret_cast<uintptr_t>(&function));
  if (is_new) known.value() = copy(*place.origin, function);
  const Copy& it = known->second;

  const stacks::Region* seen = written_.thread(sample.pid, sample.tid).memory->find(frame.address);
  if (seen != nullptr && seen->offset_of(frame.address) == it.offset + distance &&
      seen->origin->name == it.path) {
    return;
  }

  RecordBuffer record(reader_.header().events[event].attribute, reader_.header().order);
  record.add(Mmap2{.map = {.pid = sample.pid,
                           .tid = sample.tid,
                           .start = frame.address - distance,
                           .length = it.length,
                           .file_offset = it.offset,
                           .path = it.path},
                   .protection = PROT_READ | PROT_EXEC,
                   .flags = MAP_PRIVATE},
             {sample.pid, sample.tid, sample.time, sample.id, sample.stream_id, sample.cpu});
  written_.apply(Record(record.bytes().data(), reader_.header().order));
  to_.records.add_copy(record.bytes());
}

JitInjection::Copy JitInjection::copy(const stacks::Origin& origin,
                                      const JitDump::Function& function) {
  const bool needs_rules = to_.keeps_stack_copies && !function.eh_frame.empty();
  if (needs_rules || to_.is_pipe) {
    binary::JitImage image(*origin.dump);
    const u64 offset = image.add(function);
    const std::string& path =
        new_path(formatted("{}-{}", origin.pid, &function - origin.dump->functions().data()));
    write(path, image);

    // perf looks for the rules in memory, where the runtime may have left room for them.
    const u64 size = function.code.size();
    const bool maps_rules = needs_rules && function.mapped_unwinding_size != 0;
    return {path, offset,
            maps_rules ? round_up(size, sizeof(u64)) + function.mapped_unwinding_size : size};
  }

  auto shared = shared_files_.find(origin.index);
  if (shared == shared_files_.end()) {
    shared = shared_files_
                 .emplace(origin.index, SharedFile{new_path(std::to_string(origin.pid)),
                                                   binary::JitImage(*origin.dump)})
                 .first;
  }
  return {shared->second.path, shared->second.image.add(function), function.code.size()};
}

// A process may have several dumps, and its id may be used again.
const std::string& JitInjection::new_path(std::string stem) {
  for (;; stem += '+') {
    const auto [path, is_new] = paths_.insert(to_.folder / formatted("jitted-{}.so", stem));
    if (is_new) return *path;
  }
}

void JitInjection::write(const std::string& path, const binary::JitImage& image) {
  if (!std::exchange(has_folder_, true)) make_or_reuse_private_folder(to_.folder);

  const auto [content, id] = image.finish();
  OutputFile file = OutputFile::create_regular(path);
  file.write(content);
  file.publish();

  const BuildIds::File listed{.id = BuildId::from(id), .path = path};
  if (to_.is_pipe) {
    to_.records.add_copy(PipeWriter::records_for({{listed}}, reader_.header().order), false);
  } else {
    build_ids_.files.push_back(listed);
  }
}

void JitInjection::finish() {
  for (const auto& [index, file] : shared_files_) write(file.path, file.image);

  for (const auto& [pid, lack] : resolver_.jit.lacks()) {
    log::warning("process {} {}{}{}", pid, lack.cause, lack.remedy.empty() ? "" : "\n  ",
                 lack.remedy);
  }
  if (!copies_.empty()) {
    log::info("the code of {} is in {}", count_of(copies_.size(), "sampled function"),
              to_.folder.string());
  } else if (resolver_.jit.lacks().empty()) {
    log::warning("no sample of {} is in the code of a jitdump", reader_.container().name);
  }
}

}  // namespace perflet::inject
