cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, unless a preset says otherwise")
project(perflet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Record Linux events through C scriptlets, and read perf.data quickly")

set(least_GNU 16)
set(least_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "perflet needs GCC ${least_GNU}, or clang ${least_Clang} with that GCC's "
                      "library; ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Each file would instantiate the same standard templates again, which takes twice as long.
option(CMAKE_UNITY_BUILD "Compile each library's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(BUILD_TESTING "Build the tests" ON)
option(PERFLET_FUZZING "Link the fuzzers; needs clang" OFF)

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_link_options(LINKER:--build-id)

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
