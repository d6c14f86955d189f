package main

import (
	"log"
	"os"
)

func Example() {
	dir, err := os.MkdirTemp("", "quickstart")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	check(os.Chdir(dir))
	main()
	main()
	// Output:
	// {a-1 500} <nil>
	// {a-1 1000} <nil>
}
