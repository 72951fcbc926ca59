#include "perfdata/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_entry.h"
#include "base/text.h"

namespace perflet::perfdata {
namespace {

constexpr const char* live_name = "the recording";

struct OpenFile {
  std::string name;
  Fd fd;
  struct stat status{};
};

OpenFile adopt(Fd fd, std::string name) {
  OpenFile file{.name = std::move(name), .fd = std::move(fd)};
  if (!file.fd || fstat(file.fd.get(), &file.status) != 0) {
    const bool is_default = errno == ENOENT && file.name == "perf.data";
    throw Error::system("cannot open {}", file.name)
        .note("{}", is_default ? "make one with `perflet record`, or name another with -i" : "");
  }
  return file;
}

OpenFile open_stdin() {
  if (isatty(STDIN_FILENO) != 0) throw Error("cannot read a recording from a terminal");
  return adopt(Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), "standard input");
}

// A recording names files to be opened and parsed, so another user's is read only on request.
void check_owner(const std::string& name, const struct stat& status, bool trusts_any_owner) {
  if (trusts_any_owner || !is_foreign(status)) return;
  throw Error("{} belongs to neither you nor root", name).note("-f reads it all the same");
}

OpenFile trusted(OpenFile file, bool trusts_any_owner) {
  check_owner(file.name, file.status, trusts_any_owner);
  return file;
}

// Opening a FIFO waits for its writer, and opening a device can act on it.
Fd open_named(const std::string& path, bool trusts_any_owner) {
  const auto entry = FolderEntry::to_read(path);
  const auto status = entry ? entry->status() : std::nullopt;
  if (!entry || !status) return {};

  if (S_ISFIFO(status->st_mode)) check_owner(path, *status, trusts_any_owner);
  if (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode)) {
    throw Error("{} is a device, and not a recording", path);
  }
  return entry->open(O_RDONLY);
}

Window map_whole(const OpenFile& file) {
  return Window::of_file(file.fd.get(), file.status.st_size, file.name);
}

Window::Fill reader_of(OpenFile file) {
  return [file = std::make_shared<OpenFile>(std::move(file))](MutableBytes out) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file->fd.get(), out.data(), out.size()));
    if (size < 0) throw Error::system("cannot read it");
    return static_cast<size_t>(size);
  };
}

// The layout is told by content: a pipe's may have been saved, and a file's may be piped.
Input input_from(Window window, Window::Fill more) {
  while (more && window.rest.size() < pipe_header_size && window.extend(more)) {
  }
  const auto signature = Signature::decode(window.rest);
  Input input{.container = {.version = signature.version}, .header = {.order = signature.order}};

  if (signature.is_pipe()) {
    input.container.layout = Container::Layout::pipe;
    window.rest = window.rest.subspan(pipe_header_size);
  } else {
    // The features come last, and are needed first.
    while (more && window.extend(more)) {
    }
    more = nullptr;

    auto file = FileHeader::decode(window.rest);
    input.container.data = file.declared_data;
    input.container.state = file.state;
    input.header = std::move(file.header);
    window.rest = file.data;
  }
  if (!more) input.container.size = window.rest.size();
  input.streams.emplace_back(std::move(window), std::move(more), signature.order);
  return input;
}

Input input_from(OpenFile file) {
  const std::string name = file.name;
  const timespec modified = file.status.st_mtim;
  const bool is_regular = S_ISREG(file.status.st_mode);
  Window window = is_regular ? map_whole(file) : Window::of_stream(name);
  try {
    Input input = input_from(std::move(window), is_regular ? nullptr : reader_of(std::move(file)));
    input.container.name = name;
    input.container.modified = modified;
    return input;
  } catch (const Error& error) {
    throw error.within(name);
  }
}

bool has_parts(const Input& input) {
  return input.header.features.contains(Feature::directory_format);
}

// `data` is an ordinary file. Each `data.N` has the bare records of one recording thread.
Input input_from_directory(const std::string& folder, bool trusts_any_owner) {
  const auto member = [&](std::string_view name) {
    const std::string path = formatted("{}/{}", folder, name);
    return trusted(adopt(open_regular_file(path), path), trusts_any_owner);
  };

  std::map<u32, std::string> parts;
  for (const std::string& name : list_folder(folder)) {
    const auto [stem, suffix] = cut(name, ".");
    if (const auto number = parse_integer<u32>(suffix); number && stem == "data") {
      parts[*number] = name;
    }
  }

  Input input = input_from(member("data"));
  input.container.name = folder;
  input.container.layout = Container::Layout::directory;
  // A recorder that was killed has not said that there are parts.
  if (!has_parts(input) && input.container.state == FileHeader::State::whole) return input;

  for (const auto& [number, name] : parts) {
    Window part = map_whole(member(name));
    input.container.size += part.rest.size();
    input.streams.emplace_back(std::move(part), nullptr, input.header.order);
  }
  return input;
}

}  // namespace

Input Input::of_records(Fd records, Header header) {
  return of_records(reader_of(adopt(std::move(records), live_name)), std::move(header));
}

Input Input::of_records(Window::Fill records, Header header) {
  Input input{.container = {.name = live_name}, .header = std::move(header)};
  input.streams.emplace_back(Window::of_stream(live_name), std::move(records), ByteOrder::native);
  return input;
}

Input Input::open(const std::string& path, bool trusts_any_owner) {
  if (path == "-") return input_from(open_stdin());

  OpenFile file = adopt(open_named(path, trusts_any_owner), path);
  if (S_ISDIR(file.status.st_mode)) return input_from_directory(path, trusts_any_owner);

  Input input = input_from(trusted(std::move(file), trusts_any_owner));
  if (has_parts(input) && access((path + ".0").c_str(), F_OK) == 0) {
    throw Error("{} is only the first part of a recording", path)
        .note("name the folder that it is in");
  }
  return input;
}

}  // namespace perflet::perfdata
