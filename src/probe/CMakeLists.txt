perflet_library(probe kernel binary)

perflet_embed(probe perflet::probe::filter_preludes
              prelude ${CMAKE_CURRENT_SOURCE_DIR}/filter_prelude.bpf.c)
