package model_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/testing/testapp"
)

// outside is what a mirror writes to, from any process.
type outside struct {
	mutex sync.Mutex
	dice
	rows map[key]row
	// failures counts the calls that have just failed. They stay too few for a stall.
	failures int
	// paused is set once Pause has returned, and mayReset from a rebuild of the mirror itself until the next comparison.
	paused, mayReset bool
	complaints       []string
}

func newOutsides(specs system, seed uint64) map[string]*outside {
	outsides := map[string]*outside{}
	for _, s := range filter(specs, (*spec).isMirror) {
		outsides[s.name] = &outside{dice: newDice(seed, movesPerHistory+1), rows: map[key]row{}}
	}
	return outsides
}

var errOutside = errors.New("the outside has refused")

func (o *outside) locked(do func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	do()
}

func (o *outside) complainIf(wrong bool, format string, args ...any) {
	if wrong {
		o.complaints = append(o.complaints, fmt.Sprintf(format, args...))
	}
}

// attempt does all of the changes, or fails after any number of them.
func (o *outside) attempt(changes []func()) error {
	o.complainIf(o.paused, "it was called during a pause")
	var err error
	if o.failures++; o.failures < 3 && o.oneIn(4) {
		changes, err = upTo(o.dice, o.IntN(len(changes)+1), changes), errOutside
	} else {
		o.failures = 0
	}
	for _, change := range changes {
		change()
	}
	return err
}

func (o *outside) write(ctx context.Context, put, deleted []row) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var changes []func()
	sent := map[key]bool{}
	for _, r := range slices.Concat(put, deleted) {
		o.complainIf(sent[r.Key], "%v is twice in a batch", r.Key)
		sent[r.Key] = true
	}
	for _, r := range put {
		o.complainIf(r.DeletedAt.Valid, "the soft-deleted %v was put", r.Key)
		changes = append(changes, func() { o.rows[r.Key] = r })
	}
	for _, r := range deleted {
		o.complainIf(r != row{Key: r.Key}, "a deleted model has more than its key: %+v", r)
		changes = append(changes, func() { delete(o.rows, r.Key) })
	}
	o.complainIf(len(changes) == 0, "a batch is empty")
	if err := o.attempt(changes); err != nil {
		return fmt.Errorf("%w %v", err, put)
	}
	return nil
}

func (o *outside) reset(context.Context, *gorm.DB) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.complainIf(!o.mayReset, "OnReset was called, though nobody has rebuilt the mirror")
	return o.attempt([]func(){func() { clear(o.rows) }})
}

func (o *outside) snapshot() (rows map[key]row) {
	o.locked(func() { rows = maps.Clone(o.rows) })
	return rows
}

// notePause does nothing unless the projection is a mirror. Nor does allowReset.
func (h *history) notePause(s *spec, paused bool) {
	if o := h.outsides[s.name]; o != nil {
		o.locked(func() { o.paused = paused })
	}
}

func (h *history) allowReset(s *spec) {
	if o := h.outsides[s.name]; o != nil {
		o.locked(func() { o.mayReset = true })
	}
}

// damageOutside comes before a rebuild of the mirror, which must mend it. Only OnReset removes a row that was never sent.
func (h *history) damageOutside(s *spec) {
	h.allowReset(s)
	o := h.outsides[s.name]
	o.locked(func() {
		for k := range o.rows {
			o.rows[k] = row{}
		}
		if s.resets {
			o.rows[key{ID: "stray"}] = row{}
		}
	})
}

// checkMirror allows for dead letters, as the mirror lacks the same work as its upstream.
func (h *history) checkMirror(s *spec, caughtUp bool) {
	o := h.outsides[s.name]
	var complaints []string
	o.locked(func() { complaints, o.mayReset = o.complaints, o.mayReset && !caughtUp })
	h.equal(complaints, []string(nil), "the calls of %s", s.name)
	if !caughtUp || s.chain().any(h.isOutdated) {
		return
	}
	if h.hasTrueCopies(s) {
		h.equal(o.snapshot(), h.rows(h.main, s.mirrors[0]), "what %s has written", s.name)
	}
	if !h.isWhole(s) {
		return
	}
	if h.specified(s) {
		h.equal(o.snapshot(), h.fold(s).visible(s.mirrors[0]), "what %s has written, beside the reference", s.name)
	}
	h.equal(h.main.StatusOf(s.title).Unsent, int64(0), "the unsent keys of %s", s.name)
	_, err := h.main.Verify(h.context(), s.title)
	testapp.Equal(h.t, errors.Is(err, errors.ErrUnsupported), true)
}
