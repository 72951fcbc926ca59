perflet_library(inject stacks)
