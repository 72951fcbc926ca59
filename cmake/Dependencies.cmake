find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

foreach(library libbpf libdw libelf libtraceevent libxxhash libzstd)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

find_library(ZYDIS Zydis REQUIRED)

find_program(CLANG NAMES clang-19 clang REQUIRED)
set(PERFLET_BPF_FLAGS --target=bpf -mcpu=v3 -O2 -g -Wall -Werror -D__TARGET_ARCH_x86 -D__x86_64__
    -I${PROJECT_SOURCE_DIR}/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

if(BUILD_TESTING)
  enable_testing()
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK rapidcheck REQUIRED)
endif()
