#include "probe/executable_search.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/temporary_folder.h"
#include "binary/elf_file.h"
#include "probe/library_search.h"

namespace perflet::probe {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

class ExecutableSearchTest : public testing::Test {
 protected:
  ExecutableSearchTest() { fs::current_path(folder_.path()); }
  ~ExecutableSearchTest() override {
    unsetenv("LD_LIBRARY_PATH");
    fs::current_path(previous_folder_);
  }

  static std::string add_binary(const fs::path& name) {
    const fs::path path = fs::absolute(name);
    fs::create_directories(path.parent_path());
    fs::copy_file("/bin/true", path);
    return path;
  }

  // A copy of /bin/true whose DT_DEBUG has become `tag`, with the folder "$ORIGIN/lib".
  static std::string add_program_with(const fs::path& name, s64 tag) {
    constexpr std::string_view spare_name = "__gmon_start__";
    std::string path = add_binary(name);
    std::string image = read_file(path);

    u64 strings = 0;
    Elf64_Shdr dynamic{};
    const binary::ElfFile file = binary::ElfFile::open(open_regular_file(path)).value();
    for (const binary::Section& section : file.sections()) {
      if (section.name == ".dynstr") strings = section.header.sh_offset;
      if (section.name == ".dynamic") dynamic = section.header;
    }
    const size_t folder = image.find(spare_name, strings);
    std::strcpy(&image[folder], "$ORIGIN/lib");

    auto* entry = reinterpret_cast<Elf64_Dyn*>(&image[dynamic.sh_offset]);
    while (entry->d_tag != DT_DEBUG) ++entry;
    *entry = {tag, {folder - strings}};
    std::ofstream(path) << image;
    return path;
  }

 private:
  fs::path previous_folder_ = fs::current_path();
  TemporaryFolder folder_;
};

TEST(LibraryNames, LeaveOutThePrefixAndTheVersion) {
  for (const char* name : {"z", "libz", "libz.so", "libz.so.1", "libz.so.1.2"}) {
    EXPECT_TRUE(is_library_called("libz.so.1.2", name)) << name;
  }
  EXPECT_TRUE(is_library_called("libc-2.31.so", "c"));
  EXPECT_FALSE(is_library_called("libz.so.12", "libz.so.1"));
  for (const char* file : {"libcap.so.2", "libc-client.so", "libc2.so", "libc.a", "libc"}) {
    EXPECT_FALSE(is_library_called(file, "c")) << file;
  }
}

TEST_F(ExecutableSearchTest, FindsTheSystemsLibraries) {
  std::ofstream("c") << "not a program";
  for (const char* name : {"c", "libc", "libc.so", "libc.so.6"}) {
    EXPECT_THAT(ExecutableSearch().find(name), EndsWith("/libc.so.6"));
  }
  EXPECT_THAT(ExecutableSearch().find("libstdc++"), EndsWith("/libstdc++.so.6"));
  EXPECT_THAT(ExecutableSearch().find_needed("libc.so.6", "/bin/true"),
              Optional(EndsWith("/libc.so.6")));
  EXPECT_EQ(ExecutableSearch().find_needed("libc.so.99", "/bin/true"), std::nullopt);
}

TEST_F(ExecutableSearchTest, PrefersTheCommandThenPathThenTheCurrentFolder) {
  add_binary("sh");
  add_binary("only-here");
  const std::string command = add_binary("bin/sh");
  EXPECT_EQ(ExecutableSearch{.command = command}.find("sh"), command);
  EXPECT_THAT(ExecutableSearch().find("sh"), testing::AnyOf("/bin/sh", "/usr/bin/sh"));
  EXPECT_EQ(ExecutableSearch().find("only-here"), "./only-here");
  EXPECT_EQ(ExecutableSearch().find("bin/sh"), "bin/sh");
}

TEST_F(ExecutableSearchTest, PrefersTheNeededVersionToTheNewest) {
  const std::string needed = add_binary("lib/libc.so.6");
  const std::string newest = add_binary("lib/libc.so.10");
  std::ofstream("lib/libc.so.11") << "GROUP ( libc.so.6 )";
  setenv("LD_LIBRARY_PATH", fs::absolute("lib").c_str(), 1);
  EXPECT_EQ(ExecutableSearch{.command = "true"}.find("c"), needed);
  EXPECT_EQ(ExecutableSearch().find("c"), newest);
}

TEST_F(ExecutableSearchTest, TheEnvironmentComesBetweenRpathAndRunpath) {
  const ExecutableSearch with_rpath{.command = add_program_with("app/old", DT_RPATH)};
  const ExecutableSearch with_runpath{.command = add_program_with("app/new", DT_RUNPATH)};
  const std::string bundled = add_binary("app/lib/libc.so.6");
  EXPECT_EQ(with_runpath.find("c"), bundled);

  const std::string chosen = add_binary("chosen/libc.so.6");
  setenv("LD_LIBRARY_PATH", fs::absolute("chosen").c_str(), 1);
  EXPECT_EQ(with_rpath.find("c"), bundled);
  EXPECT_EQ(with_runpath.find("c"), chosen);
}

TEST_F(ExecutableSearchTest, FindsWhatProcessesHaveMapped) {
  const std::string path = add_binary("plugins/libplugin.so.1.2");
  void* mapping =
      mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open_regular_file(path).get(), 0);
  const ExecutableSearch search{.processes = {getpid()}};
  EXPECT_EQ(search.find("plugin"), path);
  EXPECT_EQ(search.find_needed("libplugin.so.1", "/bin/true"), path);

  fs::remove(path);
  add_binary(path);
  EXPECT_THAT(search.find_needed("libplugin.so.1", "/bin/true"),
              Optional(HasSubstr("/map_files/")));
  munmap(mapping, 1);
}

TEST_F(ExecutableSearchTest, ExplainsFailures) {
  std::ofstream("tool") << "#!/usr/bin/env -S python3 -u\n";
  const auto finding = [](const char* name) { return [name] { ExecutableSearch().find(name); }; };
  EXPECT_THAT(finding("tool"), ThrowsMessage<Error>(HasSubstr("a script, which python3 runs")));
  EXPECT_THAT(finding("./absent"), ThrowsMessage<Error>(HasSubstr("./absent: No such file")));
  EXPECT_THAT(finding("absent"), ThrowsMessage<Error>(HasSubstr("or library called `absent`")));
}

}  // namespace
}  // namespace perflet::probe
