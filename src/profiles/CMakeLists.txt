perflet_library(profiles stacks ${DEFLATE})
