#include "scriptlet/clang.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/program.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "scriptlet/dependencies.h"

namespace perflet::scriptlet {
namespace {

// Debian 12's plain `clang` is 14, which lacks the newest instructions.
constexpr std::array default_names{"clang-22", "clang"};

// An unnamed file for one of clang's outputs. Unlike a pipe it never fills up.
class Capture {
 public:
  Capture() : file_(memfd_create("clang", MFD_CLOEXEC)) {
    if (!file_) throw Error::system("cannot create a file for clang's output");
  }

  int fd() const { return file_.get(); }

  std::string content() const {
    lseek(fd(), 0, SEEK_SET);
    return read_to_end(fd()).value_or("");
  }

 private:
  Fd file_;
};

// Runs a program with `outputs` as its descriptors 1, 2 and so on. Returns its wait status.
int run(std::vector<std::string> words, std::span<const Capture> outputs,
        char* const* environment = environ) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (int target = STDOUT_FILENO; const Capture& output : outputs) {
    posix_spawn_file_actions_adddup2(&actions, output.fd(), target++);
  }
  pid_t child = 0;
  errno =
      posix_spawn(&child, words[0].c_str(), &actions, nullptr, argv_of(words).data(), environment);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  if (errno != 0 || waitpid(child, &status, 0) < 0) throw Error::system("cannot run {}", words[0]);
  return status;
}

// What is to be linked passes through a file, which the owner of the user's TMPDIR could swap.
int run_linker(std::vector<std::string> words, std::span<const Capture> outputs) {
  const TemporaryFolder folder;
  std::vector<std::string> variables{"TMPDIR=" + folder.path().string()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }
  return run(std::move(words), outputs, argv_of(variables).data());
}

// The BPF backend reports a stack that is too large once for each access to it.
std::string without_repeats(std::string_view diagnostics) {
  std::set<std::string_view> errors;
  std::string text;
  bool is_repeat = false;
  for (const std::string_view line : lines(diagnostics)) {
    // What is indented quotes the source, and the closing count would include the repeats.
    const bool goes_on = line.empty() || line.starts_with(' ') || line.contains("note: ") ||
                         line.ends_with(" generated.");
    if (!goes_on) is_repeat = line.contains("error: ") && !errors.insert(line).second;
    if (!is_repeat) text.append(line).append("\n");
  }
  return text;
}

}  // namespace

Clang Clang::find(const std::string& name) {
  if (!name.empty()) {
    if (auto path = find_program(name)) return Clang(std::move(*path));
    throw Error("cannot find the compiler `{}` that --clang-path names", name);
  }
  for (const char* candidate : default_names) {
    if (auto path = find_program(candidate)) return Clang(std::move(*path));
  }
  throw Error("cannot compile a scriptlet: clang is not installed")
      .note("install clang-22, or name a compiler with --clang-path")
      .note("or use an object that `perflet compile` has made on another machine")
      .unavailable();
}

Clang::Clang(std::string path) : path_(std::move(path)) {
  struct stat status{};
  stat(path_.c_str(), &status);
  identity_ = formatted("{} {} {} {}.{}", path_, status.st_ino, status.st_size,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

Clang::Outcome Clang::compile(const std::string& source, std::span<const std::string> flags) const {
  std::vector<std::string> words{path_};
  words.append_range(flags);
  words.insert(words.end(),
               {"-c", source.starts_with('-') || source.starts_with('@') ? "./" + source : source});
  log::verbose("compiling: {}", joined(words, " "));
  words.insert(words.end(), {"-o", "-", "-MD", "-MT", "object", "-MF", "/proc/self/fd/3"});

  const std::array<Capture, 3> outputs;
  const auto& [object, diagnostics, rule] = outputs;
  const int status = run(std::move(words), outputs);
  return {.succeeded = status == 0,
          .object = object.content(),
          .diagnostics = without_repeats(diagnostics.content()),
          .inputs = parse_make_rule(rule.content())};
}

Clang::Outcome Clang::generate(std::string_view ir, std::span<const std::string> flags) const {
  const std::array<Capture, 3> files;
  const auto& [result, diagnostics, input] = files;
  write_all(input.fd(), bytes_of(ir), "clang's input");

  // The input comes first, for libraries among the flags. A linker cannot write to "-".
  const bool links = !std::ranges::contains(flags, "-c");
  std::vector<std::string> words{path_, "-Qunused-arguments", "-x", "ir", "/proc/self/fd/3"};
  if (links) words.insert(words.end(), {"-x", "none"});
  words.append_range(flags);
  words.insert(words.end(), {"-o", links ? "/proc/self/fd/1" : "-"});
  const int status = links ? run_linker(std::move(words), files) : run(std::move(words), files);
  return {.succeeded = status == 0,
          .object = result.content(),
          .diagnostics = without_repeats(diagnostics.content())};
}

}  // namespace perflet::scriptlet
