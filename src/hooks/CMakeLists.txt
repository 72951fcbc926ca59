perflet_library(hooks scriptlet stacks)
