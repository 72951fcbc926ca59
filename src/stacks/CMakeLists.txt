perflet_library(stacks perfdata binary)
