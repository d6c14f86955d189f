package model_test

import (
	"maps"
	"slices"

	"github.com/projections/projections/gormproj"
)

// passesOver reports whether it may leave out a change that fails, if a later one makes up for it.
// A collection without a limit may skip states at any time, so its refills count too, and a deploy may take a limit away.
func (s *spec) passesOver() bool { return s.derived() || len(s.collects) > 0 }

// showsPastOf reports whether its rows depend on more than the present models of an upstream at any depth.
func (s *spec) showsPastOf(up *spec) bool {
	if !s.hasModels() || s == up {
		return false
	}
	sources := slices.Concat(s.follows, s.looksUp)
	if !s.derived() && (s.readsFilled || s.deletesWhen) {
		sources = append(sources, s.fillsFrom()...)
	}
	if !s.goesWithMembers() { // a model outlasts the member that has brought it about
		sources = append(sources, s.totals...)
	}
	return len(sources.from(up)) > 0
}

func (f *fault) leavesGapsIn(s *spec) bool {
	return f.site != inListener && f.in.passesOver() && s.showsPastOf(f.in)
}

func (p *past) mayPassOver(f *fault) {
	for _, s := range filter(p.system, f.leavesGapsIn) {
		p.gapped[s] = true
	}
}

// mayRetryUnasked follows a commit, which may cure a parked key.
func (h *history) mayRetryUnasked() {
	for _, s := range h.system {
		if h.troubled && s.derived() && s.policy == gormproj.Park && h.hadFault(s, inFill, inTally) {
			h.mayReplay(s)
		}
	}
}

// faults gives the fault that goes with a model's Flaw, or nil.
type faults func(flaw int64) *fault

func (p past) presentFaults(flaw int64) *fault {
	if flaw == 0 || p.at(flaw).healed {
		return nil
	}
	return p.at(flaw).fault
}

// fails reports whether one of the fills or tallies that have made a model would have failed.
func (s *spec) fails(model row, in tables, of faults) bool {
	if of == nil {
		return false
	}
	k := model.Key
	var filled, tallied []row
	for _, up := range s.madeFrom {
		filled = append(filled, in.visible(up)[k])
	}
	if len(s.joins) > 0 {
		filled = append(filled, in.visible(s.joins[0])[s.joins[0].keyOf(k.Tenant, model.Ref)])
	}
	for i := range s.collects {
		filled = append(filled, in.members(s, i, k)...)
	}
	for _, up := range s.totals {
		tallied = slices.AppendSeq(tallied, maps.Values(in.visible(up)))
	}
	return slices.ContainsFunc(filled, func(r row) bool { return of(r.Flaw).strikes(s.name, inFill, k.ID) }) ||
		slices.ContainsFunc(tallied, func(r row) bool {
			return of(r.Flaw).strikes(s.name, inTally, k.ID) && slices.Contains(s.keysOfState(r), k)
		})
}

// commitFlaws aims its faults at a projection that may pass over them.
func (h *history) commitFlaws() {
	for _, s := range upTo(h.dice, 1, filter(h.system, (*spec).passesOver)) {
		h.commitFaultsIn(s)
	}
}

// correct gives a derived projection a fault, if it has none. It then writes over the flawed models, and heals nothing.
func (h *history) correct() {
	for _, s := range upTo(h.dice, 1, filter(h.system, (*spec).derived)) {
		isFlawed := func(e *event) bool { return e.fault != nil && e.fault.in == s && !e.healed && !e.erased }
		if !slices.ContainsFunc(h.log, isFlawed) {
			h.mend()
			h.commitFaultsIn(s)
		}
		before, known := h.failingKeys(s)
		h.step("correct what fails in %s", s.name)
		var corrections []*event
		for _, flawed := range filter(h.log, isFlawed) {
			e := h.randomEvent(h.head()+int64(len(corrections))+1, flawed.kind)
			e.ids, e.Tenant, e.cause, e.clerk = flawed.ids, flawed.Tenant, nil, marker("clerk", e.N)
			corrections = append(corrections, e)
		}
		h.append(corrections...)
		if known {
			h.checkCured(s, before)
		}
		oneOf(h.dice, h.check, h.rebuildAny, h.rebuildAnyKey, h.removeAny, h.restart, h.replacePeer, h.retry)()
	}
}

func (h *history) commitFaultsIn(s *spec) {
	events := h.randomEvents()
	for _, e := range upTo(h.dice, 3, events) {
		h.addFault(e, system{s})
	}
	h.append(events...)
}

// failingKeys returns those whose models cannot be made of the upstreams' rows. It reports false unless those are settled.
func (h *history) failingKeys(s *spec) (failing map[key]bool, known bool) {
	settled := func(up *spec) bool { return h.caughtUp(h.main, up) && h.isWhole(up) }
	isPaused := func(down *spec) bool { return h.paused[down.name] } // which fails a Sync of its upstream
	if h.system.from(s).any(isPaused) || !s.above().all(settled) || !h.hasTrueCopies(s) {
		return nil, false
	}
	h.caughtUp(h.main, s) // so that it meets the failures before their cure
	in, failing := h.actualTables(h.main, s), map[key]bool{}
	made := s.derive(in)
	for _, up := range filter(s.fillsFrom(), func(*spec) bool { return s.onlyGroups() }) { // the fills run on a group that has lost its last member too
		for _, r := range in.visible(up) {
			for _, tenant := range h.tenants {
				for _, k := range s.keys(tenant, []string{r.Key.ID, r.Ref, "0"}) {
					made[k] = s.filled(s.totalled(s.newRow(k), in), in)
				}
			}
		}
	}
	for k, model := range made {
		if s.fails(model, in, h.presentFaults) {
			failing[k] = true
		}
	}
	return failing, !h.isOutdated(s)
}

// checkCured checks that the keys which failed before the last commit, and no longer do, have needed no operator.
func (h *history) checkCured(s *spec, before map[key]bool) {
	failing, known := h.failingKeys(s)
	otherFaults := slices.ContainsFunc(h.log, func(e *event) bool { return e.fault != nil && e.fault.in != s && !e.healed })
	if !known || len(before) == 0 || s.policy == gormproj.Halt && len(failing) > 0 {
		return
	}
	if !h.caughtUp(h.main, s) {
		if len(failing) == 0 && !otherFaults {
			h.t.Fatalf("%s has not gone past the failed changes of %v: %+v", s.name, before, h.main.StatusOf(s.title))
		}
		return
	}
	isCured := func(k key) bool { return before[k] && !failing[k] }
	own, _ := h.letters(h.main, s)
	for _, l := range own {
		if s.policy == gormproj.Park && isCured(h.keyOf(s, l)) {
			h.t.Fatalf("%s is still parked in %s, though its model can be made again: %s", l.Key, s.name, l.Error)
		}
	}
	got, want := h.rows(h.main, s), s.derive(h.actualTables(h.main, s))
	maps.DeleteFunc(got, func(k key, model row) bool { return !isCured(k) || s.keying == global && model.Members == 0 })
	maps.DeleteFunc(want, func(k key, model row) bool { return !isCured(k) || !s.shows(model) })
	h.equal(got, want, "the corrected rows of %s", s.name)
	if len(failing) == 0 && !otherFaults && len(h.paused) == 0 && !s.above().any(h.hasPublished) {
		h.checkPassedOverEverywhere(s)
	}
}

// checkPassedOverEverywhere allows no call to fail for the faults of a projection, all of which have been made up for.
func (h *history) checkPassedOverEverywhere(s *spec) {
	if !h.synced() || h.hasLetters(h.system...) {
		return
	}
	h.step("expect no failure")
	h.troubled = false
	h.check()
	h.rebuild(oneOf(h.dice, h.system.from(s)...))
	h.check()
	h.troubled = true
	h.noteFault(s)
}

// checkHaltIsJustified checks that a projection without faults of its own halts on none that an upstream has passed over.
func (h *history) checkHaltIsJustified(s *spec) {
	mayFail := h.hadFault(s, inListener, inFill, inTally) || len(s.looksUp) > 0
	if status := h.main.StatusOf(s.title); status.State == gormproj.StateHalted && !mayFail {
		h.t.Fatalf("%s has halted without a fault of its own: %s", s.name, status.Error)
	}
}
