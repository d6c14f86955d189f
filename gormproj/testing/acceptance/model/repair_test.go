package model_test

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (h *history) pause() {
	s := oneOf(h.dice, h.system...)
	h.step("pause %s", s.name)
	h.must(h.operator(s).Pause(h.context(), s.title))
	h.paused[s.name] = true
	h.notePause(s, true)
}

// resume heals about half of the faults, and lets every projection try again.
func (h *history) resume() {
	for _, e := range h.log {
		if h.oneIn(2) {
			h.heal(e)
		}
	}
	h.resumeAll()
}

// release heals all of them.
func (h *history) release() {
	for _, e := range h.log {
		h.heal(e)
	}
	h.resumeAll()
}

func (h *history) heal(e *event) {
	if _, found := h.faults.LoadAndDelete(e.N); found {
		h.step("heal %d", e.N)
		e.healed = true
	}
}

func (h *history) resumeAll() {
	if !h.troubled && len(h.paused) == 0 {
		return
	}
	for _, s := range h.system {
		for _, p := range h.running(s) {
			h.resumeIfStopped(p, s)
		}
		if h.paused[s.name] && !h.main.started && s.store != memoryStore { // a mirror's rebuild needs that, even while nothing runs it
			h.resumeIfStopped(h.main, s)
		}
	}
	clear(h.paused)
}

// resumeIfStopped leaves a running projection alone, as Resume would also accept its rows if they are outdated.
func (h *history) resumeIfStopped(p *process, s *spec) {
	status := p.StatusOf(s.title)
	halted := status.State == gormproj.StateHalted || status.Rebuild != nil && status.Rebuild.Error != ""
	if halted || status.State == gormproj.StatePaused {
		h.step("resume %s, from %s", s.name, p.name)
		h.notePause(s, false)
		h.must(p.Resume(h.context(), s.title))
	}
}

// keyOf decodes a letter's key.
func (h *history) keyOf(s *spec, l gormproj.DeadLetter) key {
	if !s.tenanted {
		return key{ID: l.Key}
	}
	var parts [2]string
	h.must(json.Unmarshal([]byte(l.Key), &parts))
	return key{parts[0], parts[1]}
}

// worksOf returns what a letter holds back. A skipped event is one letter for all of its keys.
func (h *history) worksOf(s *spec, l gormproj.DeadLetter) []work {
	own := work{s, l.Position, h.keyOf(s, l)}
	ofEvent := filter(h.works(s), func(w work) bool { return w.position == l.Position })
	if s.policy == gormproj.Skip && slices.Contains(ofEvent, own) {
		return ofEvent
	}
	return []work{own}
}

// pickLetter returns one of a projection's own letters, if any has one. Unless that is parked and
// mayLag is set, the projection has caught up, so that the letter stays as it is until it is resolved.
func (h *history) pickLetter(mayLag bool) (*spec, gormproj.DeadLetter, bool) {
	for _, s := range upTo(h.dice, len(h.system), h.system) {
		lags := mayLag && s.policy == gormproj.Park && (h.oneIn(2) || !h.main.started) && s.store != memoryStore
		if s.policy == gormproj.Halt || !lags && (!h.main.started || !h.caughtUp(h.main, s)) {
			continue
		}
		if own, _ := h.letters(h.main, s); len(own) > 0 {
			return s, oneOf(h.dice, own...), true
		}
	}
	return nil, gormproj.DeadLetter{}, false
}

func (h *history) retry() {
	s, l, found := h.pickLetter(true)
	if !found {
		return
	}
	if !h.oneIn(5) {
		h.heal(h.at(l.Position))
	}
	p := h.operator(s)
	h.step("retry %d for %s in %s, from %s", l.Position, l.Key, s.name, p.name)
	h.mayReplay(s)
	h.mayLoseHistory(s)
	err := p.Retry(withTenant(h.context(), h.keyOf(s, l).Tenant), s.title, l.ID)
	if errors.Is(err, gormproj.ErrNotFound) && s.policy == gormproj.Park && len(s.upstreams()) > 0 {
		return // following an upstream's repair has done away with it
	}
	if h.succeeded(err) && s.policy == gormproj.Skip {
		h.retried(s, h.worksOf(s, l))
	}
}

// mayLoseHistory notes that a retried key cannot be replayed over a fill that still fails, so its listeners keep what they saw.
func (h *history) mayLoseHistory(s *spec) {
	stillFails := slices.ContainsFunc(h.log, func(e *event) bool {
		_, unhealed := h.faults.Load(e.N)
		return unhealed && e.fault.in == s && e.fault.site == inFill
	})
	h.unspecified[s] = h.unspecified[s] || stillFails && s.policy == gormproj.Park && !s.derived()
}

func (h *history) discard() {
	s, l, found := h.pickLetter(false)
	if !found {
		return
	}
	h.discardCopy(s)
	if !s.hearsOnce() {
		return // the past could not tell its work from that of the event's other letters
	}
	works := h.worksOf(s, l)
	ofRelation := len(s.follows) == 0 && !slices.Contains(h.works(s), works[0]) // a fill's or a tally's
	p := h.operator(s)
	h.step("discard %d for %s in %s, from %s", l.Position, l.Key, s.name, p.name)
	h.mayReplay(s)
	err := p.Discard(gormproj.AllTenants(h.context()), s.title, l.ID)
	own, _ := h.letters(p, s)
	refused := slices.ContainsFunc(own, func(left gormproj.DeadLetter) bool { return left.ID == l.ID })
	switch {
	case !refused && ofRelation:
		h.t.Fatalf("the letter of a fill or a tally was discarded: %v", err)
	case !refused:
		h.succeeded(err) // what was parked behind it may have failed
		h.past = h.without(works)
	case err == nil || !s.oncePerEvent():
		h.t.Fatalf("the letter was not discarded: %v", err)
	}
}

// discardCopy tries to discard a downstream's copy of a letter.
func (h *history) discardCopy(up *spec) {
	s := oneOf(h.dice, h.system.from(up)...)
	if _, copies := h.letters(h.main, s); len(copies) > 0 {
		h.step("discard a copy in %s", s.name)
		if h.main.Discard(gormproj.AllTenants(h.context()), s.title, copies[0].ID) == nil {
			h.t.Fatal("a copy of an upstream's letter was discarded")
		}
	}
}

// mend heals every fault, and retries until no letter is left. A repair may bring new ones, or a halt.
func (h *history) mend() {
	const mostRounds = 20
	h.start(h.main)
	for range mostRounds {
		h.release()
		for _, s := range h.system {
			h.retryAll(s)
		}
		if h.synced() && !h.hasLetters(h.system...) {
			h.troubled, h.delivered = false, h.head()
			return
		}
	}
	for _, s := range h.system {
		own, copies := h.letters(h.main, s)
		for _, l := range slices.Concat(own, copies) {
			h.step("  %s still has %d for %s, from %q: %.200s", s.name, l.Position, l.Key, l.Upstream, l.Error)
		}
	}
	statuses, err := h.main.Status(h.context())
	h.t.Fatalf("halts or dead letters are left: %+v, %v", statuses, err)
}

// synced is sync in every process.
func (h *history) synced() bool {
	return h.sync() && (h.peer == nil || h.succeeded(h.peer.Sync(h.context())))
}

func (h *history) retryAll(s *spec) {
	if !h.caughtUp(h.main, s) && s.policy == gormproj.Skip {
		return
	}
	own, copies := h.letters(h.main, s)
	// Copies go by themselves, but for one whose state has failed here under Halt.
	keepsCopies := s.policy == gormproj.Halt && (h.hadFault(s, inListener, inFill, inTally) || len(s.looksUp) > 0)
	if len(own) == 0 && (len(copies) == 0 || !keepsCopies) {
		return
	}
	p := h.operator(s)
	h.step("retry all %d letters and %d copies in %s, from %s", len(own), len(copies), s.name, p.name)
	h.mayReplay(s)
	progress, err := p.RetryAll(gormproj.AllTenants(h.context()), s.title, gormproj.DeadLetterQuery{}, nil)
	if lacksState(err) {
		h.resolveStateless(s, own)
		return
	}
	h.succeeded(err)
	if s.policy == gormproj.Skip {
		testapp.Equal(h.t, progress.Failed, 0)
		for _, l := range own {
			h.retried(s, h.worksOf(s, l))
		}
	}
}

// lacksState reports whether a retry was refused as the letter has lost its upstream's state.
func lacksState(err error) bool { return mentions(err, "if the letter is still there, discard it") }

// resolveStateless does as that error says. The reference has no such state either, so the past stays as it is.
func (h *history) resolveStateless(s *spec, letters []gormproj.DeadLetter) {
	h.noteRewrite(s)
	if s.hasModels() {
		h.rebuild(s)
	}
	ctx := gormproj.AllTenants(h.context())
	for _, l := range letters {
		if lacksState(h.main.Retry(ctx, s.title, l.ID)) {
			h.step("discard %d for %s in %s, which has lost its state", l.Position, l.Key, s.name)
			h.succeeded(h.main.Discard(ctx, s.title, l.ID))
		}
	}
	h.unspecified[s] = h.unspecified[s] || s.policy == gormproj.Skip // the other letters have come late
}

// insist repeats a replay that has met a fault, as the engine may have done any part of its work on the downstreams.
func (h *history) insist(s *spec, what string, replay func(*process) error) {
	h.noteRewrite(s)
	attempt := func() bool {
		return !slices.ContainsFunc(h.rebuilders(s), func(p *process) bool {
			h.step("%s, from %s", what, p.name)
			return !h.succeeded(replay(p))
		})
	}
	for _, remedy := range []func(){func() {}, h.release, h.mend} {
		remedy()
		if attempt() {
			return
		}
	}
	h.t.Fatal("it fails though all is mended")
}

func (h *history) rebuild(s *spec) {
	if s.store == noStore {
		h.rebuildEffects(s)
		return
	}
	if s.isMirror() {
		h.damageOutside(s)
	}
	var refusal error
	h.insist(s, "rebuild "+s.name, func(p *process) error {
		err := p.Rebuild(h.context(), s.title)
		if losesPublished(err) {
			refusal = err
			return nil
		}
		return err
	})
	if refusal != nil {
		h.giveUpPublished(refusal, h.system.from(s))
		h.redeploy()
		h.rebuild(s)
		return
	}
	h.checkNothingIsLost(s, everyKey)
	h.rebuilt(s)
}

// rebuildEffects rebuilds an upstream instead, which gives the projection new copies and repeats no effect.
func (h *history) rebuildEffects(s *spec) {
	p := h.operator(s)
	h.step("rebuild %s in vain, from %s", s.name, p.name)
	err := p.Rebuild(h.context(), s.title)
	if !errors.Is(err, errors.ErrUnsupported) || !mentions(err, "OnReset") {
		h.t.Fatalf("the rebuild of an Effects projection was not refused: %v", err)
	}
	h.equal(mentions(err, "Rebuild of an upstream"), len(s.above()) > 0, "whether the refusal points to an upstream")
	for _, up := range upTo(h.dice, 1, filter(s.follows, h.isRebuildable)) {
		h.rebuild(up)
	}
}

func (h *history) rebuildKey(s *spec, k key) {
	var refusal error
	h.insist(s, "rebuild "+k.String()+" in "+s.name, func(p *process) error {
		err := p.RebuildKey(withTenant(h.context(), k.Tenant), s.title, k.ID)
		if errors.Is(err, errors.ErrUnsupported) {
			refusal = err
			return nil
		}
		if mentions(err, "downstream") && mentions(err, "is outdated") { // the next check asks whether it may be
			return nil
		}
		return err
	})
	switch {
	case refusal == nil:
		h.checkNothingIsLost(s, func(other key) bool { return other == k })
		h.rebuiltKey(s, k)
	case losesPublished(refusal):
		h.giveUpPublished(refusal, system{s})
		h.redeploy()
		h.rebuildKey(s, k)
	case len(s.upstreams()) > 0 && h.justifies(s, refusal.Error()): // it would disturb other keys
		h.rebuild(s)
	default:
		h.must(refusal)
	}
}

// isRebuildable is false for what is in the memory of a process that is down.
func (h *history) isRebuildable(s *spec) bool { return s.store != memoryStore || h.main.started }

func (h *history) rebuildable() system { return filter(h.system, h.isRebuildable) }

func (h *history) rebuildAny() {
	for _, s := range upTo(h.dice, 1, h.rebuildable()) {
		healed := h.main.started && h.oneIn(2)
		if healed {
			h.release()
			h.caughtUp(h.main, s) // or a failure from before might still become a letter
		}
		h.rebuild(s)
		if healed && s.hasModels() && h.caughtUp(h.main, s) {
			h.checkRebuilt(s)
		}
	}
}

func (h *history) rebuildAnyKey() {
	for _, s := range upTo(h.dice, 1, filter(h.rebuildable(), (*spec).hasModels)) {
		if k := h.randomKey(s); k.Tenant != markedTenant || h.markers()[markedTenant] { // or else the call itself would store that name
			h.rebuildKey(s, k)
		}
	}
}

func (h *history) randomKey(s *spec) key {
	k := h.randomAggregate()
	return s.keyOf(k.Tenant, k.ID)
}

// randomAggregate prefers one whose event has a fault, so that repairs meet dead letters.
func (h *history) randomAggregate() key {
	failing := filter(h.log, func(e *event) bool {
		_, unhealed := h.faults.Load(e.N)
		return unhealed && e.Tenant != "" && len(e.ids) > 0
	})
	if len(failing) > 0 && !h.oneIn(4) {
		e := oneOf(h.dice, failing...)
		return key{e.Tenant, e.ids[0]}
	}
	return key{oneOf(h.dice, h.tenants...), oneOf(h.dice, ids...)}
}
