//go:build linux

package main

import (
	"errors"
	"testing"
	"time"

	"github.com/projections/projections/gormproj/testing/testapp"
)

// PostgreSQL is left to make chaos, to keep the tests short.
func TestEveryViewEqualsItsQueryOverTheTrackedTables(t *testing.T) {
	t.Parallel()
	r, err := runTracking(t.Context(), options{mode: onAFile, seed: 1, trackedRows: 300, faults: 12, over: time.Second, takeoverAfter: 2 * time.Second})
	testapp.Must(t, err)
	t.Log(r)
}

func TestTheAuditFindsAWrongHistory(t *testing.T) {
	committed := []WalletChange{{1, 1, 10}, {2, 1, 20}, {3, 1, deletionStamp}, {4, 1, 40}}
	check := func(stamps ...int64) error {
		return checkHistory(committed, map[int64][]int64{1: stamps}, func(c WalletChange, _ bool) bool { return c.Seq > 1 })
	}
	testapp.Must(t, errors.Join(check(10, 20, deletionStamp, 40), check(20, deletionStamp, 40)))
	for flaw, err := range map[string]error{
		"first lost": check(deletionStamp, 40),
		"last lost":  check(10, 20, deletionStamp),
		"repeated":   check(10, 10, 20, deletionStamp, 40),
		"swapped":    check(20, 10, deletionStamp, 40),
	} {
		if !errors.Is(err, errBroken) {
			t.Errorf("%s: got %v", flaw, err)
		}
	}
}
