package model_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (h *history) mendAndCheck() {
	h.mend()
	h.check()
	if h.oneIn(2) {
		h.checkLatestDuringDelivery()
	}
}

// check compares as much as is specified at the moment.
func (h *history) check() {
	h.step("check")
	for _, s := range h.system {
		h.cureIfOutdated(s)
	}
	for _, s := range h.system {
		caughtUp := h.caughtUp(h.main, s)
		h.checkParkedOnce(s)
		if !caughtUp {
			h.checkHaltIsJustified(s)
		}
		switch {
		case s.isMirror():
			h.checkMirror(s, caughtUp)
		case caughtUp && h.isWhole(s):
			h.checkWhole(s)
		case len(s.upstreams()) == 0 && s.hasModels() && h.specified(s):
			h.checkHeldBack(s, caughtUp)
		}
	}
	if h.hasRemoved && !h.troubled && len(h.paused) == 0 {
		h.checkNothingIsOwed()
	}
	h.checkForgottenUnlessOwed()
}

// isWhole reports whether the chain of a projection that has caught up has nothing left to repair.
func (h *history) isWhole(s *spec) bool {
	if h.troubled && h.hasLetters(s.chain()...) {
		return false
	}
	return s.chain().all(func(stage *spec) bool { return !h.isOutdated(stage) })
}

func (h *history) checkWhole(s *spec) {
	want := h.fold(s)
	if s.notifies {
		h.checkEffects(s, want[s].effects)
	}
	if !s.hasModels() {
		return
	}
	for _, p := range h.running(s) {
		if p != h.main && (s.store != memoryStore || !h.caughtUp(p, s)) {
			continue
		}
		if h.specified(s) {
			h.equal(h.rows(p, s), want.visible(s), "the rows of %s in %s", s.name, p.name)
		}
		h.checkRelations(p, s)
	}
	if h.specified(s) && !s.above().any(h.hasPublished) {
		h.checkReplays(s, want)
	}
}

func (h *history) rows(p *process, s *spec) map[key]row {
	rows, err := s.model.repository(p.Engine).rows(h.context())
	h.must(err)
	return rows
}

// checkRelations compares filled fields and totals with the upstreams' actual rows, which needs no reference.
func (h *history) checkRelations(p *process, s *spec) {
	if !s.oncePerEvent() || !h.hasTrueCopies(s) {
		return
	}
	in, got, want := h.actualTables(p, s), h.rows(p, s), map[key]row{}
	for k, model := range got {
		want[k] = s.filled(s.totalled(model, in), in)
		if len(s.madeFrom) > 0 || s.goesWithMembers() && want[k].Members == 0 {
			delete(want, k)
		}
	}
	for k, model := range s.derive(in) {
		if s.shows(model) {
			want[k] = model
		}
	}
	h.equal(got, want, "the rows of %s in %s, beside its upstreams' rows", s.name, p.name)
}

// hasTrueCopies is false if an upstream may differ between processes, or from a copy that was made after a fault was healed.
func (h *history) hasTrueCopies(s *spec) bool {
	return !s.above().any(func(up *spec) bool { return h.gapped[up] || up.store == memoryStore && !h.specified(up) })
}

// checkReplays is for the calls that fold the log themselves. They have the projection's late work in its place.
func (h *history) checkReplays(s *spec, live reference) {
	k, models := h.randomKey(s), s.model.repository(h.main.Engine)
	states, times, err := models.history(h.context(), k)
	if s.notifies {
		h.equal(errors.Is(err, errors.ErrUnsupported), true, "History of %s, which takes a *gorm.DB, is unsupported: %v", s.name, err)
		return
	}
	h.checkLatest(s, k, live)
	if !h.succeeded(err) {
		return
	}
	replay := h.replayed(s, everyKey)
	replay.failing = true
	want := filter(replay.fold(s)[s].states, func(st state) bool {
		owner := h.at(st.N).Tenant // a tenant is not shown another's events, which may reach it through a shared model
		return st.Row.Key == k && (!s.tenanted || owner == "" || owner == k.Tenant)
	})
	h.equal(states, want, "History of %v in %s", k, s.name)
	h.checkInspection(s, k, states)
	if len(states) > 0 && !s.above().any(h.hasLate) {
		h.checkAt(s, states, times)
	}
	if !h.hasLate(s) && !h.hasPublished(s) && h.oneIn(3) {
		h.checkVerify(s)
	}
}

func (h *history) checkAt(s *spec, states []state, times []time.Time) {
	last := h.IntN(len(states))
	at := times[last]
	for last+1 < len(times) && !times[last+1].After(at) {
		last++
	}
	want := states[last]
	got, err := s.model.repository(h.main.Engine).at(h.context(), want.Row.Key, at)
	h.checkRead(got, err, want.Row, !want.Deleted, fmt.Sprintf("At position %d of %v in %s", want.N, want.Row.Key, s.name))
}

func (h *history) checkLatest(s *spec, k key, want reference) {
	got, err := s.model.repository(h.main.Engine).latest(h.context(), k)
	model, exists := want.visible(s)[k]
	h.checkRead(got, err, model, exists, fmt.Sprintf("Latest of %v in %s", k, s.name))
}

func (h *history) checkRead(got row, err error, want row, exists bool, what string) {
	h.t.Helper()
	found := !errors.Is(err, gormproj.ErrNotFound)
	if found && !h.succeeded(err) {
		return
	}
	h.equal(found, exists, "%s finds a model", what)
	if found {
		h.equal(got, want, "%s", what)
	}
}

// checkLatestDuringDelivery follows a mend.
func (h *history) checkLatestDuringDelivery() {
	events := h.randomEvents()
	h.append(events...)
	for _, s := range h.system {
		if s.hasModels() && !s.notifies && h.specified(s) && !s.above().any(h.hasPublished) {
			h.checkLatest(s, h.randomKey(s), h.fold(s))
		}
	}
}

func (h *history) checkVerify(s *spec) {
	p := h.operator(s)
	h.step("verify %s, from %s", s.name, p.name)
	verification, err := p.Verify(h.context(), s.title)
	if h.succeeded(err) {
		h.equal(verification.Differences, []gormproj.Difference(nil), "Verify of %s", s.name)
	}
}

// checkRebuilt follows a rebuild that met no fault.
func (h *history) checkRebuilt(s *spec) {
	owesEffects := s.notifies || s.policy == gormproj.Skip && h.planned.from(s).any(func(down *spec) bool { return down.notifies })
	if len(s.upstreams()) == 0 && !owesEffects && !slices.Contains(s.hears, flashing) && h.hasLetters(s) {
		h.t.Fatalf("the rebuild has not applied the dead letters of %s", s.name)
	}
	// Whatever late or published work the upstreams have, another replay must agree.
	if s.hasModels() && h.head() == h.delivered && h.isWhole(s) {
		h.checkVerify(s)
	}
}

// checkHeldBack compares a projection without upstreams that has dead letters, or has stopped short of the head.
func (h *history) checkHeldBack(s *spec, caughtUp bool) {
	if !caughtUp && (s.partitioned || s.store == memoryStore) {
		return // its partitions stand at different positions, or its reads wait for its first catch-up
	}
	status, applied := h.main.StatusOf(s.title), h.past
	if !caughtUp {
		applied.log = h.log[:status.Position]
	}
	if !caughtUp && !h.paused[s.name] && !h.failsIn(s, status.Position+1) {
		h.t.Fatalf("%s has halted before an event without a fault: %+v", s.name, status)
	}

	var pending, want []work
	own, _ := h.letters(h.main, s)
	for _, l := range own {
		pending = append(pending, h.worksOf(s, l)...)
	}
	parked := map[key]bool{}
	for _, w := range applied.works(s) {
		if parked[w.key] || slices.Contains(pending, w) && h.failsIn(s, w.position) {
			want, parked[w.key] = append(want, w), s.policy == gormproj.Park
		}
	}
	if !slices.Contains(s.hears, flashing) { // a published event's letter may outlast a rebuild
		h.equal(describe(pending), describe(want), "the letters of %s", s.name)
	}
	h.equal(h.rows(h.main, s), applied.without(pending).fold(s).visible(s), "the rows of %s without its letters", s.name)

	if k := h.randomKey(s); parked[k] && !s.notifies {
		_, err := s.model.repository(h.main.Engine).latest(h.context(), k)
		testapp.Mentions(h.t, err, "parked")
	}
}

func (h *history) failsIn(s *spec, position int64) bool {
	f := h.at(position).fault
	return f != nil && f.in == s
}

func describe(works []work) (texts []string) {
	for _, w := range works {
		texts = append(texts, fmt.Sprint(w.position, " for ", w.key))
	}
	slices.Sort(texts)
	return texts
}

// checkParkedOnce checks that a parked key gets no further letter from a fill, or from a group without listeners.
func (h *history) checkParkedOnce(s *spec) {
	if !h.troubled || s.policy != gormproj.Park || len(s.follows) > 0 || len(s.totals) > 0 && !s.onlyGroups() {
		return
	}
	own, _ := h.letters(h.main, s)
	parked := map[string]bool{}
	for _, l := range own {
		if parked[l.Key] && !slices.Contains(s.keysOfEvent(h.at(l.Position)), h.keyOf(s, l)) {
			h.t.Fatalf("%s has another letter for the parked key %s, at position %d", s.name, l.Key, l.Position)
		}
		parked[l.Key] = true
	}
}

func (h *history) checkThatLockableIsRefused() {
	downstreams := filter(h.system, func(s *spec) bool { return len(s.upstreams()) > 0 && s.hasModels() })
	for _, s := range upTo(h.dice, 1, downstreams) {
		p := h.open("visitor", s.above())
		testapp.Mentions(h.t, p.Register(h.define(s, gormproj.Lockable())), "Lockable")
		h.stop(p)
	}
}
