package dialect

import (
	"fmt"
	"slices"
)

// Version is the first two numbers of a database's version.
type Version [2]int

// NewerThan compares v with a version such as "3.41.2" or "13beta1". It is false for
// a version that cannot be parsed, as refusing that might lock out a database that works.
func (v Version) NewerThan(version string) bool {
	var actual Version
	numbers, _ := fmt.Sscanf(version, "%d.%d", &actual[0], &actual[1])
	return numbers > 0 && slices.Compare(actual[:], v[:]) < 0
}
