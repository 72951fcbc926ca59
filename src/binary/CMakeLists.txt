perflet_library(binary base PkgConfig::libbpf PkgConfig::libdw PkgConfig::libelf)
target_link_libraries(binary PRIVATE LLVM::Demangle ZLIB::ZLIB PkgConfig::libzstd ${DEFLATE} ${LZMA} ${ZYDIS})

# In this order, the archive supplies only the demangler's callback, which the shared library hides.
# A release has all of it from the archive.
target_link_libraries(binary PRIVATE "$<$<NOT:$<CONFIG:Release>>:stdc++;supc++>")
