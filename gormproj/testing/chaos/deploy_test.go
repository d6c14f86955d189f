//go:build linux

package main

import (
	"testing"

	"github.com/projections/projections/gormproj/testing/testapp"
)

// PostgreSQL is left to make chaos, to keep the tests short.
func TestTheRowsFollowTheCodeThroughDeploys(t *testing.T) {
	t.Parallel()
	r, err := runDeploys(t.Context(), options{mode: onAFile, seed: 1, deploys: briefDeploys})
	testapp.Must(t, err)
	t.Log(r)
	testapp.Equal(t, len(r), len(deployPhases))
}
