perflet_library(stacks perfdata)
