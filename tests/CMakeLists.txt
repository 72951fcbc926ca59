# The programs that the end-to-end tests trace. They are the same under every preset.
set(CMAKE_C_FLAGS "-O2 -g")
set(CMAKE_C_FLAGS_DEBUG "")
set(CMAKE_C_FLAGS_RELEASE "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)

file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  target_link_libraries(program_${name} PRIVATE Threads::Threads)
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
