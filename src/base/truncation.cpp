#include "base/truncation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "base/log.h"

namespace perflet {
namespace {

struct Essential {
  const std::byte* end;
  std::string name;
};

// The handler may lock and allocate: it runs only where a thread has read a mapped file, which none
// does inside the allocator or with this lock.
std::mutex mutex;
std::map<const std::byte*, Essential> essentials;
bool has_warned = false;

void on_bus_error(int signal, siginfo_t* details, void* /*context*/) {
  if (absorb_truncation(*details)) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void survive_truncation() {
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

bool absorb_truncation(const siginfo_t& signal) {
  if (signal.si_signo != SIGBUS || signal.si_code != BUS_ADRERR) return false;
  auto* const address = static_cast<std::byte*>(signal.si_addr);

  const std::scoped_lock lock(mutex);
  for (const auto& [start, mapping] : essentials) {
    if (address < start || address >= mapping.end) continue;
    log::write_line("error: ", mapping.name +
                                   " was cut short while it was being read\n"
                                   "  read it again once nothing is writing to it");
    _exit(EXIT_FAILURE);
  }
  if (!std::exchange(has_warned, true)) {
    log::warning(
        "a binary was cut short while it was being read, so names or frames may be missing");
  }

  const size_t page = getpagesize();
  return mmap(address - reinterpret_cast<uintptr_t>(address) % page, page, PROT_READ,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

EssentialMapping::EssentialMapping(Bytes bytes, std::string name) : bytes_(bytes) {
  const std::scoped_lock lock(mutex);
  essentials[bytes.data()] = {bytes.data() + bytes.size(), std::move(name)};
}

EssentialMapping::~EssentialMapping() {
  const std::scoped_lock lock(mutex);
  essentials.erase(bytes_.data());
}

}  // namespace perflet
