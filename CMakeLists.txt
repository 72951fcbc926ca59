cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, unless a preset says otherwise")
project(perflet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Record Linux events through C scriptlets, and read perf.data quickly")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(BUILD_TESTING "Build the tests" ON)
option(PERFLET_FUZZING "Link the fuzzers; needs clang" OFF)

# Designated initialisers leave fields out on purpose. GCC 12 sees overlap in std::string's own
# code (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Library.cmake)

foreach(folder base commandline perfdata binary stacks inject views report profiles exports flamegraph kernel probe
               listing scriptlet ubpf hooks record selftest cli)
  add_subdirectory(src/${folder})
endforeach()

include(cmake/Install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
