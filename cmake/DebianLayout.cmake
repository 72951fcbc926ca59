# CPack runs this on the staged tree, to put things where Debian looks for them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

# The program holds code or headers of these, and their licences ask for their notices.
file(COPY_FILE ${share}/doc/perflet/LICENSE ${share}/doc/perflet/copyright)
foreach(package libbpf-dev libdeflate-dev libprotozero-dev llvm-22-dev robin-map-dev)
  file(READ /usr/share/doc/${package}/copyright notice)
  file(APPEND ${share}/doc/perflet/copyright "\n\n==== Parts come from ${package} ====\n\n${notice}")
endforeach()
