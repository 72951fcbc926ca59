#pragma once

#include <filesystem>

#include "binary/jit_image.h"
#include "perfdata/features.h"
#include "perfdata/record_writer.h"
#include "stacks/resolver.h"

namespace perflet::inject {

// Copies the generated functions that samples hit from their jitdumps to ELF files, and maps each
// just before its first sample. Nothing of the recording is dropped.
//
// A process's functions share one file. One has a file of its own if perf needs its unwinding
// rules, or if the output is a pipe, whose reader cannot wait for the end.
class JitInjection {
 public:
  struct Destination {
    perfdata::RecordWriter& records;
    std::filesystem::path folder;
    bool is_pipe = false;
    bool keeps_stack_copies = false;
  };

  JitInjection(const perfdata::Reader& reader, stacks::Machine& machine, stacks::Resolver& resolver,
               Destination destination);

  // Takes the records other than samples. A later mapping covers what has been injected.
  void apply(const perfdata::Record& record) { written_.apply(record); }

  // Before the sample itself is written.
  void add_code_of(u32 event, const perfdata::Sample& sample, const stacks::Stack& stack);

  // Writes the files that are shared.
  void finish();

  // Of the files that have been written, unless they were sent down the pipe.
  const perfdata::BuildIds& build_ids() const { return build_ids_; }

 private:
  struct Copy {
    std::string_view path;
    u64 offset = 0;
    u64 length = 0;
  };

  struct SharedFile {
    std::string path;
    binary::JitImage image;
  };

  void add_code_at(stacks::Frame frame, u32 event, const perfdata::Sample& sample);
  Copy copy(const stacks::Origin& origin, const binary::JitDump::Function& function);
  const std::string& new_path(std::string stem);
  void write(const std::string& path, const binary::JitImage& image);

  const perfdata::Reader& reader_;
  stacks::Machine& machine_;
  stacks::Resolver& resolver_;
  Destination to_;

  // What a reader of the output has seen so far.
  stacks::Machine written_;

  HashMap<u64, Copy> copies_;               // By where the dump has the function.
  std::map<u32, SharedFile> shared_files_;  // By the origin's index.
  std::set<std::string> paths_;
  bool has_folder_ = false;
  perfdata::BuildIds build_ids_;
};

}  // namespace perflet::inject
