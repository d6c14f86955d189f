package model_test

import (
	"slices"

	"github.com/projections/projections/gormproj"
)

// catchUp comes before a deploy. Dead letters may be pending afterwards.
func (h *history) catchUp() {
	h.release()
	if !h.sync() {
		h.mend()
	}
}

// redeploy stops all processes, and starts one with the present code.
func (h *history) redeploy() {
	h.stop(h.residents()...)
	h.main, h.peer = h.open("main", h.system), nil
	h.restarted()
	h.start(h.main)
}

// beginDeploy starts a main process with the present code. It returns the former processes if they still run, as in a rolling deploy.
func (h *history) beginDeploy() (old []*process) {
	old = h.residents()
	if h.oneIn(2) {
		h.stop(old...)
		old = nil
	}
	h.main, h.peer = h.open("main", h.system), nil
	return old
}

// raiseVersion deploys a projection's next version.
func (h *history) raiseVersion() {
	h.catchUp()
	s := oneOf(h.dice, h.system...)
	next := s.edition
	next.version++
	h.upgrade(s, next)
}

// upgrade deploys an edition with a higher Version, which takes over at once.
func (h *history) upgrade(s *spec, to edition) {
	s.edition = to
	h.step("deploy version %d of %s", s.version, s.name)
	h.allowReset(s)
	old := h.beginDeploy()
	h.startOrGiveUpPublished(s)
	if s.store != memoryStore {
		h.checkNothingIsLost(s, everyKey)
	}
	h.upgraded(s)
	h.restarted()
	h.noteRewrite(s)
	h.mayRemoveBeside(old...)
	cutOver := h.sync()
	h.stop(old...)
	if !cutOver {
		h.mend()
	}
	h.checkRebuiltOnly(h.system.from(s))
}

// startOrGiveUpPublished starts a main process that has a higher Version of the projection.
func (h *history) startOrGiveUpPublished(s *spec) {
	h.step("start main")
	err := h.main.Start(h.context())
	if !losesPublished(err) {
		h.must(err)
		h.main.started = true
		return
	}
	h.giveUpPublished(err, h.system.from(s))
	h.stop(h.main)
	h.main = h.open("main", h.system)
	h.startOrGiveUpPublished(s)
}

// pickChangeable returns a projection whose change the engine must notice, or nil. It may commit some events for that.
func (h *history) pickChangeable() *spec {
	changeable := func() system {
		return filter(h.system, func(s *spec) bool {
			isStored := h.system.from(s).any(func(down *spec) bool { return down.store != memoryStore })
			return isStored && h.isEditable(s) && h.showsChanges(s)
		})
	}
	if len(changeable()) == 0 {
		h.mend()
		h.append(h.randomEvents()...)
	}
	h.catchUp()
	for _, s := range upTo(h.dice, 1, changeable()) {
		return s
	}
	return nil
}

// changeCode deploys other behaviour, or another listener, under the same Version.
func (h *history) changeCode() {
	if h.oneIn(4) {
		h.addListener()
	} else if s := h.pickChangeable(); s != nil {
		h.step("change the code of %s", s.name)
		h.change(s, h.rewritten(s))
	}
}

// change deploys an edition that behaves otherwise, and whose Version is not higher. It reports whether the projection was rebuilt by itself.
func (h *history) change(s *spec, to edition) bool {
	s.edition = to
	repairsBefore := h.rebuilds.repairsOf(s.title)
	rebuilt := h.rollOut(s)
	// The rebuild for an unfinished removal serves for the change too.
	repaired := h.rebuilds.repairsOf(s.title) > repairsBefore
	if !rebuilt && !repaired && s.store != memoryStore && !h.isOutdated(s) && h.showsChanges(s) { // a removal may have taken what showed it
		h.t.Fatalf("the change of %s has gone unnoticed", s.name)
	}
	h.cure()
	return rebuilt
}

// rollOut deploys the present code, in which a projection has changed. No rebuild may start while an old process runs.
func (h *history) rollOut(s *spec) (rebuilt bool) {
	old, changed := h.beginDeploy(), h.system.from(s)
	h.restarted()
	h.start(h.main)
	if old != nil {
		h.commit()
		h.mayRemoveBeside(old...)
		h.sync()
		h.checkRebuiltOnly(nil)
		h.stop(old...)
	}
	h.noteRewrite(s)
	h.mayReplay(s)
	h.sync() // in which a rebuild may meet a fault
	h.release()
	h.succeeded(h.main.Sync(h.context(), s.title))
	found := h.checkRebuiltOnly(changed)
	rebuilt = slices.Contains(found, s)
	if rebuilt && !h.isOutdated(s) {
		h.followedCode(s)
	}
	if !h.sync() {
		h.mend()
	}
	for _, stage := range slices.Concat(found, h.checkRebuiltOnly(changed)) {
		if stage.staysAsItIs() {
			h.t.Fatalf("%s was rebuilt by itself", stage.name)
		}
	}
	return rebuilt
}

// cure rebuilds all that a change has left outdated.
func (h *history) cure() {
	for _, s := range h.system {
		h.cureIfOutdated(s)
	}
	h.checkRebuiltOnly(h.system)
}

// addListener has a projection hear another kind of event, which the log may lack.
func (h *history) addListener() {
	h.catchUp()
	// The effects since the last comparison would lack those of the kind.
	listeners := filter(h.system, func(s *spec) bool {
		return len(s.hears) > 0 && len(s.follows)+len(s.totals) == 0 && !h.planned.from(s).any(func(down *spec) bool { return down.notifies })
	})
	for _, s := range upTo(h.dice, 1, listeners) {
		unheard := filter(append(s.settingKinds(), closing), func(k kind) bool {
			return k != spreading && !slices.Contains(s.hears, k) && h.planned.mayHear(s, k)
		})
		for _, k := range upTo(h.dice, 1, unheard) {
			h.step("add a listener for %s to %s", k, s.name)
			s.hears = slices.Concat(s.hears, []kind{k})
			rebuilt := h.rollOut(s)
			affected := rebuilt || h.main.StatusOf(s.title).Change != ""
			if affected && !slices.ContainsFunc(h.log, func(e *event) bool { return e.kind == k }) {
				h.t.Fatalf("%s counts as changed, though the log has no such event", s.name)
			}
			h.cure()
		}
	}
}

// changeNothing deploys a refactoring or a new name. It may meet halts, pauses and a backlog.
func (h *history) changeNothing() {
	s := oneOf(h.dice, h.system...)
	switch {
	case h.oneIn(3) && s.keying != global: // whose name is its key
		h.step("rename %s", s.name)
		s.title = s.name + "-renamed"
	case h.isEditable(s):
		h.step("refactor %s", s.name)
		s.edition = h.refactored(s)
	}
	old := h.beginDeploy()
	h.restarted()
	h.start(h.main)
	if old != nil {
		h.commit()
		h.mayRemoveBeside(old...)
		h.stop(old...)
	}
	h.sync()
	h.checkUnchanged()
}

// checkUnchanged checks that the main process takes all rows for its own.
func (h *history) checkUnchanged() {
	statuses, err := h.main.Status(h.context())
	h.must(err)
	h.equal(filter(statuses, func(status gormproj.Status) bool { return status.Change != "" }), []gormproj.Status(nil), "what counts as changed")
}

// tryCanary runs other code beside the main process, and withdraws it. The past knows nothing of that.
func (h *history) tryCanary() {
	s := h.pickChangeable()
	if s == nil {
		return
	}
	h.step("try a canary of %s", s.name)
	kept, sampled := s.edition, h.head()
	s.edition = h.rewritten(s)
	canary := h.open("canary", h.system)
	s.edition = kept
	h.start(canary)
	h.commitFrom(canary) // which wakes it first
	h.mayRemoveBeside(canary)
	h.succeeded(canary.Sync(h.context()))
	h.sync()
	h.stop(canary)
	h.sync()
	if before := (past{log: h.log[:sampled]}); !before.showsChanges(s) { // after a removal, so the canary may have delivered
		h.noteRewrite(s)
		h.mayRebuildBelow(s)
		h.mayRebuild(s)
		h.mend()
		h.cure()
	}
	h.checkUnchanged()
}

// revert deploys a change, with or without a higher Version, and rolls it back. Sometimes it does both again.
func (h *history) revert() {
	if mirrors := filter(h.system, (*spec).isMirror); len(mirrors) > 0 && h.oneIn(3) {
		h.revertMirror(oneOf(h.dice, mirrors...))
		return
	}
	s := h.pickChangeable()
	if s == nil {
		return
	}
	good, bad := s.edition, h.rewritten(s)
	if h.oneIn(2) {
		bad.version++
	}
	thereAndBack := func() bool {
		lost := true // unless a removal has taken all that showed the change
		if bad.version > good.version {
			h.upgrade(s, bad)
		} else {
			h.step("change the code of %s", s.name)
			lost = h.change(s, bad)
		}
		regained := h.returnTo(s, good)
		return lost && regained
	}
	regained := thereAndBack()
	h.catchUp()
	if !h.oneIn(4) {
		return
	}
	if again := thereAndBack(); regained && again {
		h.t.Fatalf("a build has regained the rows of %s twice", s.name)
	}
}

// revertMirror deploys a higher Version that spoils the outside, and rolls it back.
func (h *history) revertMirror(s *spec) {
	h.catchUp()
	good, bad := s.edition, s.edition
	bad.version++
	h.upgrade(s, bad)
	h.returnTo(s, good)
	h.check()
}

// returnTo lets the present edition do some harm, and then deploys a former one. It reports what change does.
func (h *history) returnTo(s *spec, to edition) bool {
	h.commit()
	h.catchUp()
	h.step("roll %s back to version %d", s.name, to.version)
	for _, stage := range h.system.from(s) {
		h.rollbacks[stage]++
	}
	if s.isMirror() {
		h.damageOutside(s)
	}
	return h.change(s, to)
}

// introduce deploys a projection that has not run before.
func (h *history) introduce() {
	if len(h.system) == len(h.planned) {
		return
	}
	h.mend()
	s := h.planned[len(h.system)]
	h.step("introduce %s", s.name)
	h.system = h.planned[:len(h.system)+1]
	h.startAfresh(s)
	h.windowOf(s).after = h.head()
	h.stop(h.main)
	h.main = h.open("main", h.system)
	h.restarted()
	h.start(h.main)
}
