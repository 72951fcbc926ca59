perflet_library(selftest record)

# A check probes this function, which must have a name even in a stripped program.
target_link_options(selftest INTERFACE LINKER:--export-dynamic-symbol=perflet_test_target)

foreach(name chosen_seeks every_other every_other_kprobe every_other_legacy every_third sum)
  perflet_bpf_object(object ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bpf.c)
  list(APPEND scriptlets ${name}.o ${object})
endforeach()
foreach(name every_other kernel_types sum)
  list(APPEND scriptlets ${name}.c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bpf.c)
endforeach()
perflet_embed(selftest perflet::selftest::bundled_scriptlets ${scriptlets})
