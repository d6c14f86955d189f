package model_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// removal is a redaction or an erasure.
type removal struct {
	what string
	// call returns an error for each projection that cannot follow.
	call func(context.Context, *process) error
	// hasCommitted reports whether a call that was cancelled has changed the log, or an engine has done so since.
	hasCommitted func() bool
	// apply tells the past, and returns the events that have changed.
	apply func(caller *process) []*event
}

func (h *history) removeAny() { oneOf(h.dice, h.redact, h.redactEvents, h.erase)() }

// mayRemoveBeside comes while processes with other code run beside the main one. Any of them may be the caller.
func (h *history) mayRemoveBeside(others ...*process) {
	if len(others) > 0 && h.oneIn(3) {
		h.others = others
		h.removeAny()
		h.others = nil
	}
}

// redact redacts an aggregate, with its published events.
func (h *history) redact() {
	k := h.randomAggregate()
	isOfAggregate := func(e *event) bool {
		return e.Tenant == k.Tenant && e.kind != spreading && e.kind != buying && e.ids[0] == k.ID
	}
	h.redactBy("redact "+k.String(), isOfAggregate, func(ctx context.Context, p *process, edit func(*gormproj.Record) error) (int, error) {
		return p.Redact(withTenant(ctx, k.Tenant), k.ID, edit)
	})
}

// redactEvents redacts a few neighbouring events of any kind, of one tenant or of all.
func (h *history) redactEvents() {
	after, count, tenant := h.Int64N(h.head()+1), 1+h.IntN(6), oneOf(h.dice, "", "", h.tenants[0])
	var chosen []*event
	for _, e := range h.log[after:] {
		counted := filter(chosen, func(e *event) bool { return e.kind != flashing }) // as Events would
		if len(counted) < count && !e.erased && (tenant == "" || e.Tenant == tenant) {
			chosen = append(chosen, e)
		}
	}
	what := fmt.Sprintf("redact %d events of %.5q after %d", count, tenant, after)
	h.redactBy(what, func(e *event) bool { return slices.Contains(chosen, e) }, func(ctx context.Context, p *process, edit func(*gormproj.Record) error) (int, error) {
		return p.RedactEvents(withTenant(ctx, tenant), gormproj.EventQuery{After: after, Limit: count}, edit)
	})
}

// redaction says what an edit changes.
type redaction struct {
	payload, metadata bool
	amount            int64
	ref               string
}

func (r redaction) edited(f Facts) Facts {
	if r.payload {
		f.Amount, f.Ref, f.Secret = r.amount, r.ref, ""
	}
	return f
}

func (r redaction) edit(record *gormproj.Record) error {
	payload := reflect.New(reflect.TypeOf(record.Event)).Elem()
	payload.Set(reflect.ValueOf(record.Event))
	facts := payload.FieldByName("Facts").Addr().Interface().(*Facts)
	*facts = r.edited(*facts)
	record.Event = payload.Interface()
	if r.metadata {
		delete(record.Metadata, "clerk")
	}
	return nil
}

func (h *history) redactBy(what string, selects func(*event) bool, call func(context.Context, *process, func(*gormproj.Record) error) (int, error)) {
	r := redaction{payload: !h.oneIn(5), amount: h.Int64N(100), ref: oneOf(h.dice, ids...)}
	r.metadata = !r.payload || !h.oneIn(4)
	selected := filter(h.log, func(e *event) bool { return !e.erased && selects(e) })
	var count int
	h.remove(removal{
		what: fmt.Sprintf("%s, to %+v", what, r),
		call: func(ctx context.Context, p *process) (err error) {
			count, err = call(ctx, p, r.edit)
			if !errors.Is(err, context.Canceled) && count != len(selected) {
				h.t.Fatalf("it has redacted %d events, want %d: %v", count, len(selected), err)
			}
			return err
		},
		hasCommitted: func() bool { return count > 0 },
		apply: func(caller *process) []*event {
			changed := h.edit(selected, r)
			// A process that lacks a projection may not know that the events have kept their keys. A fault may fail a key's replay.
			h.redacted(changed, func(s *spec) bool { return slices.Contains(caller.has, s) && !h.troubled && h.others == nil })
			return changed
		},
	})
}

func (h *history) erase() {
	tenant := oneOf(h.dice, h.tenants...)
	// Events numbers what was appended. An event that was erased before that would leave the later ones with other positions than their N.
	for _, err := range h.main.Events(gormproj.AllTenants(h.context()), gormproj.EventQuery{Limit: 1}) {
		h.must(err)
	}
	h.remove(removal{
		what: fmt.Sprintf("erase %.5q", tenant),
		call: func(ctx context.Context, p *process) error {
			stale, err := p.EraseTenant(ctx, tenant)
			return errors.Join(err, h.explain(p, stale))
		},
		hasCommitted: func() bool { return h.main.started && h.oneIn(2) && h.leaveErasureToTheEngine() },
		apply:        func(*process) []*event { return h.erased(tenant) },
	})
}

// explain returns an error for each stale projection, with the reason from its status.
func (h *history) explain(p *process, stale []string) (err error) {
	debts := h.debts(p, func(gormproj.Status) bool { return true })
	for _, title := range stale {
		if h.system.any(func(s *spec) bool { return s.title == title && s.tenanted && s.hasModels() }) {
			h.t.Fatalf("the tenanted %s is returned as stale", title)
		}
		err = errors.Join(err, fmt.Errorf("projection %q is stale: %s", title, debts[title]))
	}
	return err
}

// leaveErasureToTheEngine reports whether one is unfinished. If so, it ends the lease, which would take seconds, and waits.
func (h *history) leaveErasureToTheEngine() bool {
	expired := h.main.DB.Exec("UPDATE gormproj_erasures SET renewed_us = 1")
	h.must(expired.Error)
	if expired.RowsAffected == 0 {
		return false
	}
	h.step("leave the erasure to the engine")
	h.await(func() string { return strings.Join(h.dump(h.main.DB, "gormproj_erasures"), "\n") })
	return true
}

// remove is one call from any process, which nothing follows up unless it was cancelled.
func (h *history) remove(r removal) {
	p := h.remover()
	letters := h.settledLetters()
	ctx, cancel := context.WithCancel(h.context())
	defer cancel()
	if h.oneIn(3) {
		uses := 1 + h.Int64N(4<<h.IntN(8))
		h.step("cancel the next call after %d uses of its context", uses)
		ctx = testapp.AfterUses(ctx, uses, cancel)
	}
	h.step("%s, from %s", r.what, p.name)
	err := r.call(ctx, p)
	cancelled := err != nil && errors.Is(ctx.Err(), context.Canceled)
	if cancelled && (h.oneIn(3) || !r.hasCommitted()) {
		h.step("call again, after: %v", err)
		err, cancelled = r.call(h.context(), p), false
	}
	changed := r.apply(p)
	h.hasRemoved = true
	for _, s := range h.system {
		if s.takesAny(changed) {
			h.noteRewrite(s)
		}
	}

	if err != nil {
		h.step("  %v", err)
	}
	switch {
	case err == nil && !h.mayOwe:
		h.checkTablesHaveForgotten()
	case err != nil && !cancelled:
		h.checkRefusals(err)
	}
	h.mayOwe = len(h.debts(h.main, isStored)) > 0 && (h.mayOwe || err != nil)
	h.checkForgottenUnlessOwed()
	h.checkLettersStay(letters, changed)
	if h.main.started && h.others == nil && h.oneIn(3) {
		h.check()
	}
}

// remover returns the main process, even if it is down, or another that runs, or a visitor with a part of the system.
func (h *history) remover() *process {
	if h.oneIn(2) {
		return oneOf(h.dice, slices.Concat(h.others, []*process{h.main})...)
	}
	return h.operator(oneOf(h.dice, h.system...))
}

// checkRefusals checks that each line of an error names a projection, and gives a reason that the history bears out.
func (h *history) checkRefusals(err error) {
	for line := range strings.Lines(err.Error()) {
		named := filter(h.system, func(s *spec) bool { return strings.Contains(line, fmt.Sprintf("projection %q", s.title)) })
		if !named.any(func(s *spec) bool { return h.justifiesDebt(s, line) }) {
			h.t.Fatalf("nothing justifies the error: %s", line)
		}
	}
}

// justifiesDebt reports whether the history bears out the reason why a projection does not follow a removal now.
func (h *history) justifiesDebt(s *spec, reason string) bool {
	hadFault := func(stage *spec) bool { return h.hadFault(stage, inListener, inFill, inTally) }
	for phrase, holds := range map[string]bool{
		"published events":   s.chain().any(h.mayHavePublished),
		"rebuild has failed": s.chain().any(hadFault),
		"no process runs it": len(h.running(s)) == 0,
		"it is paused":       s.isMirror() && h.paused[s.name],
	} {
		if holds && strings.Contains(reason, phrase) {
			return true
		}
	}
	return false
}

// settledLetters returns the own letters of the stored projections without upstreams, which only a retry, a discard or a rebuild removes.
func (h *history) settledLetters() map[*spec][]gormproj.DeadLetter {
	letters := map[*spec][]gormproj.DeadLetter{}
	for _, s := range h.system {
		if h.troubled && h.others == nil && len(s.upstreams()) == 0 && s.store != memoryStore {
			letters[s], _ = h.letters(h.main, s)
		}
	}
	return letters
}

// checkLettersStay checks that a removal has dropped only the letters of erased events, and left other keys' errors alone.
func (h *history) checkLettersStay(before map[*spec][]gormproj.DeadLetter, changed []*event) {
	for s, letters := range before {
		now, _ := h.letters(h.main, s)
		for _, l := range filter(letters, func(l gormproj.DeadLetter) bool { return !h.at(l.Position).erased }) {
			i := slices.IndexFunc(now, func(left gormproj.DeadLetter) bool { return left.ID == l.ID })
			if i < 0 && l.Attempts == 0 && !s.tenanted { // it may have waited only behind an erased tenant's
				continue
			}
			if i < 0 {
				h.t.Fatalf("%s has lost its letter of %d for %s", s.name, l.Position, l.Key)
			}
			ofOtherTenant := s.tenanted && !slices.ContainsFunc(changed, func(e *event) bool { return e.Tenant == h.keyOf(s, l).Tenant })
			if ofOtherTenant && !h.mayOwe {
				h.equal(now[i].Error, l.Error, "the error of %d for %s in %s", l.Position, l.Key, s.name)
			}
		}
	}
}
