#include "perfdata/chunk.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"
#include "base/mapping.h"
#include "base/truncation.h"

namespace perflet::perfdata {
namespace {

// Holds 16 of the longest records, so little is copied from the end of one to the next.
constexpr size_t block_size = size_t{1} << 20;

// Sorting keeps two rounds of a stream, or all of one that has no rounds. What exceeds this much
// is kept in files without a name, which the kernel can write out.
constexpr size_t heap_budget = 64 * block_size;

std::atomic<size_t> heap_in_use;

Chunk chunk_of(Mapping mapping) {
  const MutableBytes bytes = mapping.bytes();
  return {.owner = std::make_shared<Mapping>(std::move(mapping)), .bytes = bytes};
}

struct MappedInput {
  MappedInput(Mapping file, const std::string& name)
      : mapping(std::move(file)), essential(mapping.bytes(), name) {}

  Mapping mapping;
  EssentialMapping essential;
};

Chunk block_in_file(size_t size) {
  const std::string folder = std::filesystem::temp_directory_path();
  const Fd file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));

  // Without the space in hand, a full disk would be a SIGBUS.
  if (file) errno = posix_fallocate(file.get(), 0, static_cast<off_t>(size));
  if (file && errno == 0) {
    if (auto mapping = Mapping::create(file.get(), size, PROT_READ | PROT_WRITE)) {
      return chunk_of(std::move(*mapping));
    }
  }
  throw Error::system("cannot keep records in {} until their turn", folder)
      .note("set TMPDIR to a folder with more room");
}

Chunk new_block(size_t size) {
  if (heap_in_use + size > heap_budget) return block_in_file(size);

  heap_in_use += size;
  const std::shared_ptr<std::byte> block(new std::byte[size], [size](const std::byte* start) {
    delete[] start;
    heap_in_use -= size;
  });
  return {.owner = block, .bytes = {block.get(), size}};
}

}  // namespace

std::string Chunk::locate(const std::byte* position) const {
  return formatted("{}: offset {:#x}", source, offset + (position - bytes.data()));
}

Window Window::of_file(int fd, u64 size, std::string source) {
  auto mapping = Mapping::create(fd, size, PROT_READ);
  if (!mapping) throw Error::system("cannot read {}", source);

  const auto input = std::make_shared<MappedInput>(std::move(*mapping), source);
  auto chunk = std::make_shared<Chunk>(input, input->mapping.bytes(), std::move(source));
  return {.chunk = chunk, .rest = chunk->bytes, .is_mapped_file = true};
}

Window Window::of_stream(std::string source) {
  return {.chunk = std::make_shared<Chunk>(Chunk{.source = std::move(source)})};
}

void Window::release_pages() const {
  if (is_mapped_file) madvise(chunk->bytes.data(), chunk->bytes.size(), MADV_DONTNEED);
}

bool Window::extend(const Fill& fill) {
  size_t used = rest.data() + rest.size() - chunk->bytes.data();
  if (used == chunk->bytes.size()) {
    // Blocks grow with what has arrived, never with what a record claims is to come.
    auto next = std::make_shared<Chunk>(new_block(std::max(block_size, 2 * rest.size())));
    next->source = chunk->source;
    next->offset = chunk->offset + used - rest.size();
    std::ranges::copy(rest, next->bytes.begin());

    used = rest.size();
    rest = next->bytes.first(used);
    chunk = std::move(next);
  }

  const size_t added = fill(chunk->bytes.subspan(used));
  rest = {rest.data(), rest.size() + added};
  return added != 0;
}

}  // namespace perflet::perfdata
