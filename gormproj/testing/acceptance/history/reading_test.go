package history_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// These stand for a trail, or end a list of changes, where there is an error.
const (
	absent      = "(absent)"
	failed      = "(parked, or a listener fails)"
	unsupported = "(unsupported)"
)

func describeChange(position int64, trail string, deleted bool) string {
	return fmt.Sprintf("%d: %s, deleted: %t", position, trail, deleted)
}

// latest is the key's trail once the projection has caught up.
func (r *reference) latest(p *projection, key string) string {
	if len(p.Upstreams) > 0 {
		return unsupported
	}
	if p.Policy == gormproj.Park && p.firstLetterUnder(key) >= 0 {
		return failed
	}
	ahead := newProjection(p.spec)
	if trail, exists := p.trails[key]; exists {
		ahead.trails[key] = trail
	}
	for _, m := range r.inbox(p) {
		if m.due <= p.position || !slices.Contains(p.keysOf(m), key) {
			continue
		}
		if m.Fault.hits(p.Name, key) {
			return failed
		}
		ahead.foldModel(m, key)
	}
	if trail, exists := ahead.trails[key]; exists {
		return trail
	}
	return absent
}

// history is what a replay of the key gives, without the work that is skipped or discarded.
func (r *reference) history(p *projection, key string) (changes []string) {
	if len(p.Upstreams) > 0 {
		return []string{unsupported}
	}
	replay := newProjection(p.spec)
	for _, m := range r.inbox(p) {
		skipped := p.Policy == gormproj.Skip && slices.ContainsFunc(p.letters, func(l letter) bool { return l.path == m.path })
		if skipped || p.discarded[p.pathOf(m, key)] || !slices.Contains(p.keysOf(m), key) {
			continue
		}
		if m.Fault.hits(p.Name, key) {
			return append(changes, failed)
		}
		replay.foldModel(m, key)
		if state, changed := replay.published[p.pathOf(m, key)]; changed {
			changes = append(changes, describeChange(m.Position, state.trail, state.deleted))
		}
	}
	return changes
}

func withModels(r *reference) []*projection {
	return filter(r.projections, func(p *projection) bool { return p.Store != noStore })
}

// compareReading follows compare.
func (d *driver) compareReading(r *reference, key string) {
	for _, p := range withModels(r) {
		changes, err := typedByName[p.Name].history(d.context(), d.main.Engine, key)
		if err != nil {
			changes = append(changes, d.describeError(err))
		}
		if difference := cmp.Diff(r.history(p, key), changes); difference != "" {
			d.t.Fatalf("History of %q in %s, -want +got:\n%s", key, p.Name, difference)
		}
		// After History, every event has its position, even if no projection runs.
		d.compareLatest(r, p, key, func(trail string) string { return trail })
	}
}

// compareLatestDuringDelivery follows the commit of the events at once.
func (d *driver) compareLatestDuringDelivery(r *reference, events []event) {
	if len(events) == 0 || len(events[0].Accounts) == 0 {
		return
	}
	for _, p := range withModels(r) {
		// Until a failing event has been skipped, it makes Latest fail or is folded for its other keys.
		if p.Policy != gormproj.Skip || !p.hasLetters() {
			d.compareLatest(r, p, events[0].Accounts[0], withoutPositions)
		}
	}
}

var positionInMark = regexp.MustCompile(`\d+:`)

// withoutPositions is for events that may still be in the outbox, whose positions are provisional.
func withoutPositions(trail string) string { return positionInMark.ReplaceAllString(trail, "") }

func (d *driver) compareLatest(r *reference, p *projection, key string, compared func(trail string) string) {
	if p.uneven && r.redacted { // the result depends on whether the key's partition had passed the redacted events
		return
	}
	got, err := typedByName[p.Name].latest(d.context(), d.main.Engine, key)
	if err != nil {
		got = d.describeError(err)
	}
	if want := r.latest(p, key); compared(got) != compared(want) {
		d.t.Fatalf("Latest of %q in %s:\n got %s\nwant %s", key, p.Name, got, want)
	}
}

func (d *driver) describeError(err error) string {
	switch {
	case errors.Is(err, gormproj.ErrNotFound):
		return absent
	case errors.Is(err, errors.ErrUnsupported):
		return unsupported
	case !errors.Is(err, errFault) && !strings.Contains(err.Error(), "the key is parked"):
		testapp.Must(d.t, err)
	}
	return failed
}
