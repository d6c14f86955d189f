//go:build linux

package main

import (
	"sync"
	"testing"

	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTheRowsFollowTheCodeThroughDeploys(t *testing.T) {
	t.Parallel()
	// Both runs mostly wait for a killed process's heartbeat to lapse, so they share one of the -parallel slots.
	var runs sync.WaitGroup
	for _, m := range []mode{direct, onAFile} {
		runs.Go(func() {
			t.Run(string(m), func(t *testing.T) {
				r, err := runDeploys(t.Context(), options{mode: m, seed: 1, deploys: briefDeploys})
				skipIfMissing(t, err)
				testapp.Must(t, err)
				t.Log(r)
				testapp.Equal(t, len(r), len(deployPhases))
			})
		})
	}
	runs.Wait()
}
