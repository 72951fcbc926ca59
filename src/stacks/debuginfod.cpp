#include "stacks/debuginfod.h"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

#include "base/log.h"
#include "base/text.h"

namespace perflet::stacks {
namespace {

bool has_servers() {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  return servers != nullptr && !trim(servers).empty();
}

// Loaded only now: it brings curl and some thirty other libraries, which would slow every start.
class Client {
 public:
  Client() : library_(dlopen("libdebuginfod.so.1", RTLD_NOW)) {
    if (library_ == nullptr) {
      log::warning("DEBUGINFOD_URLS is not used: {}\n  install libdebuginfod1", dlerror());
    } else if (const auto begin = function<void*()>("debuginfod_begin")) {
      log::info("asking the servers in DEBUGINFOD_URLS for what is not here");
      session_ = begin();
    }
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    if (session_ != nullptr) function<void(void*)>("debuginfod_end")(session_);
  }

  std::optional<FoundFile> find(const char* query, Bytes id) {
    if (session_ == nullptr) return std::nullopt;

    const std::scoped_lock lock(mutex_);
    char* path = nullptr;
    Fd file(function<int(void*, const void*, int, char**)>(query)(
        session_, id.data(), static_cast<int>(id.size()), &path));
    const std::unique_ptr<char, decltype(&std::free)> owner(path, std::free);
    return file ? FoundFile::open(std::move(file), path) : std::nullopt;
  }

 private:
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_;
  void* session_ = nullptr;
  std::mutex mutex_;
};

}  // namespace

std::optional<FoundFile> download(Download what, Bytes id) {
  if (id.empty() || !has_servers()) return std::nullopt;

  static Client client;
  const bool is_code = what == Download::executable;
  log::verbose("asking debuginfod for the {} {}", is_code ? "file" : "debug file", hex_digits(id));
  auto file = client.find(is_code ? "debuginfod_find_executable" : "debuginfod_find_debuginfo", id);
  return file && file->has_id(perfdata::BuildId::from(id)) ? std::move(file) : std::nullopt;
}

std::string_view or_use_debuginfod() {
  return has_servers() ? "" : ", or set DEBUGINFOD_URLS";
}

}  // namespace perflet::stacks
