perflet_library(commandline base)

perflet_embed(commandline perflet::commandline::completion_scripts
              bash ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash
              zsh ${CMAKE_CURRENT_SOURCE_DIR}/completion.zsh)
