#include "probe/executable_search.h"

#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "probe/library_search.h"
#include "probe/process_files.h"

namespace perflet::probe {
namespace {

using Path = std::filesystem::path;

// What the "#!" line names, if the file has one.
std::optional<std::string> interpreter_of(const Fd& file) {
  std::array<char, 256> start{};
  const ssize_t size = read(file.get(), start.data(), start.size());
  const std::string_view line =
      cut({start.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, "\n").first;
  if (!line.starts_with("#!")) return std::nullopt;

  for (const std::string_view word : split(line.substr(2), " \t\r")) {
    const bool only_leads_to_it =
        word.ends_with("/env") || word.starts_with('-') || word.contains('=');
    if (!only_leads_to_it) return std::string(word);
  }
  return std::nullopt;
}

void check_not_script(const std::string& path) {
  const Fd file = open_regular_file(path);
  if (!file) throw Error::system("cannot open {}", path);
  if (const std::optional<std::string> interpreter = interpreter_of(file)) {
    throw Error("cannot probe {}: it is a script, which {} runs", path, *interpreter)
        .note("`exec={}` probes the interpreter's own functions", *interpreter);
  }
}

// The file that a process runs comes before one that has since taken its place.
std::string find_path(const std::string& path, std::span<const pid_t> processes) {
  std::error_code failure;
  const Path resolved = std::filesystem::weakly_canonical(path, failure);
  if (auto mapped =
          find_mapped_file(processes, [&](const Path& other) { return other == resolved; })) {
    return *mapped;
  }
  if (!path.starts_with('/') || std::filesystem::exists(path, failure)) return path;
  return find_in_roots(processes, path).value_or(path);
}

std::optional<std::string> find_mapped(const std::string& name, std::span<const pid_t> processes) {
  if (auto path = find_mapped_file(processes,
                                   [&](const Path& other) { return other.filename() == name; })) {
    return path;
  }
  return find_mapped_file(processes, [&](const Path& other) {
    return is_library_called(other.filename().string(), name);
  });
}

// Other files that happen to have the name must not hide a library.
std::optional<std::string> find_in_current_folder(const std::string& name) {
  const bool is_program = is_x86_64_elf(name) || interpreter_of(open_regular_file(name));
  return is_program ? std::optional("./" + name) : std::nullopt;
}

// Empty if there is none.
std::string file_of_command(const std::string& command) {
  return find_program(command).value_or("");
}

std::string find_name(const std::string& name, const ExecutableSearch& search) {
  if (auto path = find_mapped(name, search.processes)) return *path;

  std::string program = file_of_command(search.command);
  if (!program.empty() && Path(program).filename() == name) return program;
  if (auto path = find_program(name)) return *path;
  if (auto path = find_in_current_folder(name)) return *path;
  if (auto path = LibrarySearch(program).find(name)) return *path;

  throw Error("cannot find a program or library called `{}`", name)
      .note("it is not on PATH, in the current folder, or where the dynamic linker looks")
      .note("give its path, as in `exec=/opt/app/{}`", name);
}

}  // namespace

std::string ExecutableSearch::find(const std::string& name) const {
  if (name.empty()) throw Error::usage("`exec=` needs the name of a program or library");

  std::string path = name.contains('/') ? find_path(name, processes) : find_name(name, *this);
  check_not_script(path);
  return path;
}

std::optional<std::string> ExecutableSearch::find_needed(const std::string& soname,
                                                         const std::string& user) const {
  if (auto path = find_mapped(soname, processes)) return path;
  return LibrarySearch(file_of_command(command)).find_needed(soname, user);
}

}  // namespace perflet::probe
