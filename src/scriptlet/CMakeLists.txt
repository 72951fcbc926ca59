perflet_library(scriptlet probe PkgConfig::libxxhash)

foreach(header perflet.h perflet_map_def.h perflet_sample.h perflet_summaries.h perflet_ubpf.h
               perflet_vmlinux_beside_libc.h uapi/linux/bpf.h)
  list(APPEND headers ${header} ${PROJECT_SOURCE_DIR}/include/${header})
endforeach()
foreach(header bpf_core_read.h bpf_endian.h bpf_helper_defs.h bpf_helpers.h bpf_tracing.h)
  list(APPEND headers bpf/${header} ${libbpf_INCLUDEDIR}/bpf/${header})
endforeach()
perflet_embed(scriptlet perflet::scriptlet::bundled_headers ${headers})

perflet_bpf_object(runtime ${CMAKE_CURRENT_SOURCE_DIR}/runtime.bpf.c)
perflet_bpf_object(keep_all ${CMAKE_CURRENT_SOURCE_DIR}/keep_all.bpf.c)
perflet_embed(scriptlet perflet::scriptlet::runtime_objects
              runtime.o ${runtime} keep_all.o ${keep_all})
