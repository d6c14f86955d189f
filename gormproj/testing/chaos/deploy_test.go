//go:build linux

package main

import (
	"errors"
	"testing"
	"time"

	"github.com/projections/projections/gormproj/testing/release"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARollingDeployFromFormat1LosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	o := options{mode: direct, release: release.Format1, seed: 1, events: 2000, faults: len(faults), over: 3 * time.Second, takeoverAfter: 2 * time.Second}
	r, err := run(t.Context(), o)
	if errors.Is(err, release.ErrNoCommit) {
		t.Skip(err)
	}
	skipIfMissing(t, err)
	testapp.Must(t, err)
	t.Log(r)
	testapp.Equal(t, r.formats, []int{1, 2, 2, 2, 2})
	if r.events < o.events || r.cutovers < len(rollout) {
		t.Errorf("the run had %d events and %d cutovers, want at least %d and %d", r.events, r.cutovers, o.events, len(rollout))
	}
}
