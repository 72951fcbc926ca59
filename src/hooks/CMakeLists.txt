perflet_library(hooks scriptlet stacks ubpf)

# For the one header that hooks and perflet both compile.
target_compile_options(hooks PRIVATE -idirafter ${PROJECT_SOURCE_DIR}/include)
target_link_options(hooks INTERFACE "LINKER:--export-dynamic-symbol=jit_helper__*")

perflet_embed(hooks perflet::hooks::system_call_headers
              unistd_64.h /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/asm/unistd_64.h)
