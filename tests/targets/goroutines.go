// Calls in goroutines whose stacks grow and move, and which change threads.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

type Server struct {
	name string
	port int
}

//go:noinline
func (s *Server) handle(path string, size int) {
	fmt.Printf("handle name=%q port=%d path=%q size=%d\n", s.name, s.port, path, size)
}

// Each level takes a kilobyte, so the stack is replaced several times on the way down.
//
//go:noinline
func descend(id int, depth int) int {
	var ballast [128]int
	ballast[depth] = id
	runtime.Gosched()

	result := ballast[id%128]
	if depth > 0 {
		result += descend(id, depth-1) + 1
	}
	fmt.Printf("descend id=%d depth=%d retval=%d\n", id, depth, result)
	return result
}

//go:noinline
func risky(n int) int {
	if n%3 == 0 {
		panic("a multiple of three")
	}
	fmt.Printf("risky n=%d retval=%d\n", n, -n)
	return -n
}

func main() {
	var group sync.WaitGroup
	for id := 0; id < 40; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			defer func() { recover() }()
			descend(id, 30)
			risky(id)
		}(id)
	}
	group.Wait()

	server := &Server{"front", 8080}
	server.handle("/index.html"[:6], -1)
	server.handle("", 1<<40)
}
