find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(ZLIB REQUIRED)

foreach(library libbpf libdw libelf libtraceevent libxxhash libzstd)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

find_path(PROTOZERO_HEADERS protozero/pbf_builder.hpp REQUIRED)
find_library(ZYDIS Zydis REQUIRED)

# Each shared library adds to the time of every start. libdw loads liblzma anyway.
find_library(DEFLATE NAMES libdeflate.a deflate REQUIRED)
find_library(LZMA lzma REQUIRED)

# For Rust's names. This one small archive needs nothing else of LLVM, at build or at run time.
find_library(LLVM_DEMANGLE libLLVMDemangle.a HINTS /usr/lib/llvm-22/lib REQUIRED)
find_path(LLVM_HEADERS llvm/Demangle/Demangle.h HINTS /usr/lib/llvm-22/include REQUIRED)
add_library(LLVM::Demangle STATIC IMPORTED)
set_target_properties(LLVM::Demangle PROPERTIES
  IMPORTED_LOCATION ${LLVM_DEMANGLE} INTERFACE_INCLUDE_DIRECTORIES ${LLVM_HEADERS})

find_program(CLANG NAMES clang-22 clang REQUIRED)
set(PERFLET_BPF_FLAGS --target=bpf -mcpu=v3 -O2 -g -Wall -Werror -D__TARGET_ARCH_x86 -D__x86_64__
    -I${PROJECT_SOURCE_DIR}/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

if(BUILD_TESTING)
  enable_testing()
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK rapidcheck REQUIRED)
endif()
