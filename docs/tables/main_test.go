package main

import (
	"log"
	"os"
)

func Example() {
	dir, err := os.MkdirTemp("", "tables")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	check(os.Chdir(dir))
	main()
	// Output: {t-1 Printer jams a-1 Anna} <nil>
}
