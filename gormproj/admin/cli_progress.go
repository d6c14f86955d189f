package admin

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/projections/projections/gormproj"
)

// showProgress draws a rebuild's progress until stop is called, if Stderr is a terminal.
func (c *invocation) showProgress(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var drawing sync.WaitGroup
	if isTerminal(c.Stderr) {
		drawing.Go(func() { c.drawProgress(ctx) })
	}
	return func() {
		cancel()
		drawing.Wait()
	}
}

// drawProgress ignores errors, as the rebuild itself reports those that matter.
func (c *invocation) drawProgress(ctx context.Context) {
	bar := progressbar.NewOptions(100,
		progressbar.OptionSetWriter(c.Stderr),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetPredictTime(false), // it would misjudge a rebuild that was already under way
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionClearOnFinish(),
	)
	defer func() { _ = bar.Finish() }()
	for tick := time.Tick(200 * time.Millisecond); ; {
		all, _ := c.engine.Status(ctx)
		if percent, label := chainProgress(all, c.name); label != "" {
			bar.Describe(escape(label))
			_ = bar.Set(percent)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// chainProgress averages the progress of a projection and its stored downstreams, as the command waits for
// them all. The label describes the furthest upstream that is still rebuilding, or is empty.
func chainProgress(all []gormproj.Status, name string) (percent int, label string) {
	chain := slices.DeleteFunc(all, func(s gormproj.Status) bool {
		return isInMemory(s) || s.Name != name && !slices.Contains(s.Upstreams, name)
	})
	slices.SortStableFunc(chain, func(a, b gormproj.Status) int { return len(a.Upstreams) - len(b.Upstreams) })
	for _, s := range chain {
		p := viewOfStatus(s).Rebuild
		if p == nil {
			percent += 100
			continue
		}
		percent += min(99, int(100*p.Position/max(1, p.Target))) // 100 only after the cutover
		label = cmp.Or(label, s.Name+" "+progressText(p))
	}
	return percent / max(1, len(chain)), label
}
