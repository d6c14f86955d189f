package history_test

import (
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var patience = flag.Duration("model.patience", 30*time.Second, "how long the engine may take to come to where the reference is")

// progress is the part of a projection's state that shows whether delivery has gone as far as it can.
type progress struct {
	Position           int64
	Version            int
	Halted, Rebuilding bool
	// Letters are its own dead letters, and Copies the events of those that it keeps for its upstreams. Both are sorted.
	Letters, Copies []string
}

// compare waits for the engine to come to where the reference is, and then compares models and effects.
func (d *driver) compare(r *reference) {
	if !slices.ContainsFunc(r.projections, func(p *projection) bool { return p.position < r.head() }) {
		testapp.Must(d.t, d.main.Sync(d.context()))
	}
	var difference string
	deadline := time.Now().Add(*patience)
	testapp.Until(d.t, "delivery has gone as far as it can", func() bool {
		difference = d.progressDifference(r)
		return difference == "" || time.Now().After(deadline)
	})
	if difference != "" {
		d.t.Fatal(difference)
	}
	for _, p := range r.projections {
		if difference := d.contentDifference(r, p); difference != "" {
			d.t.Fatalf("%s, -want +got:\n%s", p.Name, difference)
		}
	}
}

func (d *driver) progressDifference(r *reference) string {
	statuses, err := d.main.Status(d.context())
	testapp.Must(d.t, err)
	for _, status := range statuses {
		p := r.named(status.Name)
		got, want := d.progress(status), r.progress(p)
		// One that lags also has copies of the letters that were retried further on.
		if p.uneven || slices.ContainsFunc(r.upstreamsOf(p), func(up *projection) bool { return up.position > p.position }) {
			got.Copies, want.Copies = nil, nil
		}
		if difference := cmp.Diff(want, got); difference != "" {
			return fmt.Sprintf("%s is %s %s, -want +got:\n%s", p.Name, status.State, status.Error, difference)
		}
	}
	return ""
}

func (d *driver) progress(status gormproj.Status) progress {
	got := progress{Position: status.Position, Version: status.Version, Halted: status.State == gormproj.StateHalted, Rebuilding: status.Rebuild != nil}
	if status.Skipped+status.Parked == 0 {
		return got
	}
	for _, l := range d.deadLetters(status.Name) {
		if l.Upstream == "" {
			got.Letters = append(got.Letters, describeLetter(l.Position, l.Key, l.Parked, l.Attempts > 0))
		} else {
			got.Copies = append(got.Copies, describeCopy(l.Upstream, l.Position))
		}
	}
	return got.sorted()
}

func (r *reference) progress(p *projection) progress {
	want := progress{Position: p.position, Version: p.Version, Halted: p.halted}
	for _, l := range p.letters {
		want.Letters = append(want.Letters, describeLetter(l.Position, l.failedKey, p.Policy == gormproj.Park, l.tried))
	}
	for _, upstream := range r.upstreamsOf(p) {
		for _, l := range upstream.letters {
			want.Copies = append(want.Copies, describeCopy(upstream.Name, l.Position))
		}
	}
	return want.sorted()
}

func describeLetter(position int64, key string, parked, tried bool) string {
	return fmt.Sprintf("event %d, key %q, parked: %t, tried: %t", position, key, parked, tried)
}

func describeCopy(upstream string, position int64) string {
	return fmt.Sprintf("event %d in %s", position, upstream)
}

// sorted also drops repeated copies, as each partition keeps one for its part of a skipped fan-out.
func (p progress) sorted() progress {
	slices.Sort(p.Letters)
	slices.Sort(p.Copies)
	p.Copies = slices.Compact(p.Copies)
	return p
}

func (d *driver) contentDifference(r *reference, p *projection) string {
	switch {
	case p.uneven:
		return ""
	case p.Store == memoryStore && p.position < r.head():
		return "" // a read may wait for its first catch-up
	case p.Store == noStore:
		return cmp.Diff(p.effects, d.effects(p.Name))
	}
	trails, err := typedByName[p.Name].trails(d.context(), d.main.Engine)
	testapp.Must(d.t, err)
	return cmp.Diff(p.trails, trails)
}

func (d *driver) effects(name string) map[string][]string {
	var rows []effect
	testapp.Must(d.t, d.main.DB.Where(&effect{Projection: name}).Order("id").Find(&rows).Error)
	marks := map[string][]string{}
	for _, row := range rows {
		marks[row.Queue] = append(marks[row.Queue], row.Mark)
	}
	return marks
}
