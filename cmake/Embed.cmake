# Compiles the BPF program `source` and sets `object` to the result's path.
function(perflet_bpf_object object source)
  cmake_path(GET source STEM name)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CLANG} ${PERFLET_BPF_FLAGS} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
            -MD -MF ${output}.d -c ${source} -o ${output}
    DEPENDS ${source}
    DEPFILE ${output}.d)
  set(${object} ${output} PARENT_SCOPE)
endfunction()

# Builds files into `target`, so that the program needs none installed beside it. The arguments
# are pairs of a name and a path, and `function`, which the target declares, returns them all as
# a std::span<const EmbeddedFile>.
function(perflet_embed target function)
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(index 0)
  while(ARGN)
    list(POP_FRONT ARGN name path)
    string(APPEND definitions "alignas(8) const unsigned char file_${index}[] = {\n#embed \"${path}\"\n};\n")
    string(APPEND entries "      {\"${name}\", text_of(std::as_bytes(std::span(file_${index})))},\n")
    list(APPEND paths ${path})
    math(EXPR index "${index} + 1")
  endwhile()

  string(REGEX MATCH "(.*)::(.*)" function ${function})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS "${paths}" COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-c23-extensions>
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
