#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "scriptlet/gate.h"
#include "scriptlet/globals.h"
#include "scriptlet/libbpf.h"
#include "scriptlet/object_file.h"
#include "scriptlet/section_name.h"

namespace perflet::scriptlet {

struct Program {
  // Once it is loaded: the program behind its gate.
  int attached_fd() const { return gated ? gated.get() : bpf_program__fd(handle); }

  std::string name;
  SectionName section;
  GateOptions gate_options;
  bpf_program* handle = nullptr;

  // For one on a probe, this is set before it is loaded.
  const ProbeRecord* record = nullptr;

  // Its code, which libbpf relocates when loading.
  Code code;

  // One on a tracepoint is loaded twice: as it was written, and behind its gate.
  Fd gated;
};

// One object's programs and maps.
class Scriptlet {
 public:
  // Tells libbpf about scriptlets' sections, the first time. No other thread may be using libbpf.
  static void claim_sections();

  // Checks `object`, which needs no privilege. `path` is what messages call it.
  Scriptlet(std::string path, std::string_view object);

  // Before it is loaded: has its programs run only for tasks in or below that cgroup.
  void confine_to(const std::string& cgroup);
  Linkage confined(Linkage linkage) const;

  // Creates the maps and has the kernel verify the programs.
  void load(Linkage linkage);

  std::vector<Map> maps() const;
  Map map(const std::string& name) const;

  // For before it is loaded.
  bpf_object& object() { return *object_; }

  std::vector<GlobalPlace> globals() const { return places_of_globals(*object_); }

  // Pins the maps and the programs, as they were written, under their names.
  void pin(const std::filesystem::path& folder) const;

  // Of either kind.
  bool has_hooks() const;

  std::span<const Program> programs() const { return programs_; }
  std::span<Program> programs() { return programs_; }
  std::string_view original() const { return original_; }
  const std::string& path() const { return path_; }

  // "file.c:12: `name`", for a message about a program.
  std::string describe(const Program& program) const;

 private:
  struct Loading;

  void open(std::string_view object);
  Program inspect(bpf_program* handle);
  void load_gated(Program& program, const Loading& loading);
  void set_program_types();
  void size_output_maps();

  std::string path_;
  std::string original_;
  ObjectFile file_;
  BpfObject object_;
  std::vector<Program> programs_;
  std::vector<Fd> legacy_maps_;
  u64 cgroup_ = 0;
};

}  // namespace perflet::scriptlet
