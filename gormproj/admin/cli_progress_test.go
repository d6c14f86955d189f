package admin

import (
	"testing"

	"github.com/projections/projections/gormproj"
)

func TestCLIProgressCoversTheChain(t *testing.T) {
	at := func(position int64) *gormproj.RebuildProgress {
		return &gormproj.RebuildProgress{Position: position, Target: 10}
	}
	for _, c := range []struct {
		up, down *gormproj.RebuildProgress
		percent  int
		label    string
	}{
		{at(0), at(0), 0, "up at 0 of 10"},
		{at(0), at(4), 20, "up at 0 of 10"},
		{nil, at(0), 50, "down at 0 of 10"},
		{nil, nil, 100, ""},
	} {
		percent, label := chainProgress([]gormproj.Status{
			{Name: "down", Upstreams: []string{"up"}, Rebuild: c.down},
			{Name: "other", Rebuild: at(0)},
			{Name: "up", Rebuild: c.up},
			{Name: "volatile", Store: "memory", Upstreams: []string{"up"}},
		}, "up")
		if percent != c.percent || label != c.label {
			t.Errorf("got %d%% %q, want %d%% %q", percent, label, c.percent, c.label)
		}
	}
}
