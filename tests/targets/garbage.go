// Keeps Go's runtime switching stacks: to collect garbage, to schedule, and to ask the time.
package main

import "time"

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

var kept *tree

func main() {
	for end := time.Now().Add(500 * time.Millisecond); time.Now().Before(end); {
		kept = grow(14)
		for i := 0; i < 10000; i++ {
			time.Now()
		}
	}
}
