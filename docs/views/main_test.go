package main

import (
	"log"
	"os"
)

func Example() {
	dir, err := os.MkdirTemp("", "views")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	check(os.Chdir(dir))
	main()
	// Output:
	// After writes with GORM:
	//   #1 Printer jams  Ann   "Which floor?"
	//   #2 VPN is down   Bob   ""
	//   #3 Lost badge          ""
	//   workloads: [{Ann 1} {Bob 1} {nobody 1}]
	// After raw SQL, and a soft delete:
	//   #1 Printer jams  Anna  "The third."
	//   #3 Lost badge    Anna  ""
	//   workloads: [{Anna 2}]
}
