# Parsing these headers is most of the cost of compiling a short file, so it is done once.
function(perflet_precompiled_headers target)
  set(source ${PROJECT_BINARY_DIR}/${target}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${target} OBJECT ${source})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <filesystem> <format> <functional> <map> <memory> <optional> <ranges> <span>
    <string> <vector> ${ARGN})
endfunction()

function(perflet_reuse_headers target headers)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endif()
endfunction()

perflet_precompiled_headers(source_headers)
if(BUILD_TESTING)
  perflet_precompiled_headers(test_headers <gmock/gmock.h>)
  target_compile_options(test_headers PRIVATE -O0)
  target_link_libraries(test_headers PRIVATE GTest::gmock_main)
endif()

if(BUILD_TESTING)
  add_library(replay OBJECT tests/fuzz/replay.cpp)
  target_link_libraries(replay PRIVATE base)
  perflet_reuse_headers(replay source_headers)
endif()

# Without libFuzzer, NAME_fuzzer is a test that runs on each file in tests/fuzz/NAME.
function(perflet_fuzzer source library)
  cmake_path(GET source STEM fuzzer)
  add_executable(${fuzzer} ${source})
  target_link_libraries(${fuzzer} PRIVATE ${library})
  perflet_reuse_headers(${fuzzer} source_headers)
  if(PERFLET_FUZZING)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    return()
  endif()

  target_link_libraries(${fuzzer} PRIVATE replay)
  set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  string(REPLACE _fuzzer "" name ${fuzzer})
  add_test(NAME ${fuzzer} COMMAND ${fuzzer} ${PROJECT_SOURCE_DIR}/tests/fuzz/${name})
  set_tests_properties(${fuzzer} PROPERTIES TIMEOUT 60)
endfunction()

# Makes the current folder the library `name`, which may use the libraries that follow. The
# folder's *_test.cpp files become one program that links nothing else, so a call against the
# direction of the layers does not build.
function(perflet_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzzer|/main)\\.cpp$")

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARGN})
  perflet_reuse_headers(${name} source_headers)

  if(PERFLET_FUZZING OR BUILD_TESTING)
    file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
    foreach(source ${fuzzers})
      perflet_fuzzer(${source} ${name})
    endforeach()
  endif()

  if(BUILD_TESTING AND tests)
    add_executable(${name}_test ${tests})
    # clang warns of what RapidCheck's own headers use.
    target_compile_options(${name}_test PRIVATE -O0 $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
    target_link_libraries(${name}_test PRIVATE ${name} GTest::gmock_main ${RAPIDCHECK})
    perflet_reuse_headers(${name}_test test_headers)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
  endif()
endfunction()
