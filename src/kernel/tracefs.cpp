#include "kernel/tracefs.h"

#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/text.h"
#include "kernel/private_mount.h"
#include "kernel/ring.h"

namespace perflet::kernel {
namespace {

constexpr const char* usual_root = "/sys/kernel/tracing";

bool is_readable(const std::string& path) {
  return eaccess(path.c_str(), R_OK) == 0;
}

}  // namespace

Tracefs::Tracefs() : root_(usual_root) {
  if (is_readable(root_ + "/events/header_page")) return;
  if (errno == EACCES) {
    throw Error::system("cannot read the tracepoints in {}", root_)
        .note("that needs root or CAP_DAC_READ_SEARCH; run perflet with sudo")
        .unavailable();
  }

  mount_ = mount_privately("tracefs");
  if (!mount_) {
    const char* remedy = errno == ENODEV ? "this kernel was built without CONFIG_FTRACE"
                                         : "that needs CAP_SYS_ADMIN; run perflet with sudo";
    throw Error::system("cannot mount tracefs, which lists the tracepoints")
        .note("{}", remedy)
        .unavailable();
  }
  root_ = path_of_descriptor(mount_.get());
}

std::vector<std::string> Tracefs::matches(const std::string& folder,
                                          const std::string& pattern) const {
  if (!is_glob(pattern)) return {pattern};

  std::vector<std::string> names = list_folder(root_ + "/events/" + folder);
  std::erase_if(names, [&](const std::string& name) { return !glob_matches(pattern, name); });
  return names;
}

std::vector<Tracepoint> Tracefs::find(const std::string& pattern) const {
  const auto [systems, events] = cut(pattern, ":");
  std::vector<Tracepoint> found;
  for (const std::string& system : matches("", std::string(systems))) {
    // These are the function tracer's own record types, not places in the kernel.
    if (system == "ftrace" && system != systems) continue;

    for (const std::string& event : matches(system, std::string(events))) {
      auto text = try_read_file(formatted("{}/events/{}/{}/format", root_, system, event));
      if (!text) continue;
      perfdata::TracepointFormat format = perfdata::TracepointFormat::parse(*text);
      found.push_back({system, std::move(*text), std::move(format)});
    }
  }
  if (!found.empty()) return found;

  if (is_glob(pattern)) throw Error("no tracepoint matches `{}`", pattern);
  throw Error("unknown event `{}`", pattern).note("{}", suggest(pattern, all_names()));
}

std::vector<std::string> Tracefs::all_names() const {
  const std::string text = read_setting(root_ + "/available_events");
  const auto names = lines(text);
  return {names.begin(), names.end()};
}

perfdata::TracingData Tracefs::describe(std::span<const Tracepoint> tracepoints) const {
  perfdata::TracingData data{
      .page_size = static_cast<u32>(page_size()),
      .header_page = read_file(root_ + "/events/header_page"),
      .header_event = read_file(root_ + "/events/header_event"),
      .printk_formats = try_read_file(root_ + "/printk_formats").value_or(""),
  };

  std::map<std::string, std::map<u32, const std::string*>> systems;
  for (const Tracepoint& tracepoint : tracepoints) {
    systems[tracepoint.system][tracepoint.format.id] = &tracepoint.format_text;
  }
  for (const auto& [name, formats] : systems) {
    auto& system = data.systems.emplace_back(perfdata::TracingData::System{.name = name});
    for (const auto& [id, text] : formats) system.formats.push_back(*text);
  }
  return data;
}

}  // namespace perflet::kernel
