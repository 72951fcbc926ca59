#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

// Running processes, as /proc shows them. Any of them may exit at any moment, and then has no
// threads and no mappings.
namespace perflet::kernel {

struct Thread {
  pid_t pid = 0;
  pid_t tid = 0;
  pid_t parent = 0;
  std::string name;
};

struct CodeMapping {
  u64 start = 0;
  u64 end = 0;
  u64 file_offset = 0;
  u32 device_major = 0;
  u32 device_minor = 0;
  u64 inode = 0;
  u32 protection = 0;
  bool shared = false;

  // Empty for anonymous memory.
  std::string path;
};

std::vector<pid_t> all_processes();
std::vector<pid_t> processes_of_user(uid_t uid);
std::vector<pid_t> threads_of(pid_t pid);
std::optional<Thread> find_thread(pid_t tid);

// Unwind tables are usually in a mapping of their file that is not executable.
enum class Mappings { executable, also_of_files, all };

std::vector<CodeMapping> code_mappings_of(pid_t tid, Mappings wanted = Mappings::executable);

// Those in the text of /proc/PID/maps.
std::vector<CodeMapping> parse_code_mappings(std::string_view maps,
                                             Mappings wanted = Mappings::executable);

}  // namespace perflet::kernel
