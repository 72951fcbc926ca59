perflet_library(record scriptlet stacks)
