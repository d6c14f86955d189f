package model_test

import (
	"maps"
	"slices"

	"github.com/projections/projections/gormproj"
)

// past is all that the rows depend on. It knows nothing of halts, parked keys or processes, as those must leave no trace.
type past struct {
	system system
	log    []*event
	// omitted is the work that was discarded, or that a published event did before it was lost.
	omitted map[work]bool
	late    []lateRetry

	// unspecified has the projections whose rows have no one right value, until they are rebuilt.
	unspecified map[*spec]bool
	// gapped has those whose rows depend on which states an upstream has passed over. Their downstreams' copies may differ from them.
	gapped map[*spec]bool
	// failing has the reference pass over what the present faults fail.
	failing bool
	// delivered is a position up to which every projection is known to have applied everything.
	delivered int64
}

// work is what the listeners of a projection do to one key for the event at a position.
type work struct {
	in       *spec
	position int64
	key      key
}

// lateRetry is skipped work, which was applied after a later position.
type lateRetry struct {
	event *event
	works []work
	after int64
}

func newPast(specs system) past {
	return past{system: specs, omitted: map[work]bool{}, unspecified: map[*spec]bool{}, gapped: map[*spec]bool{}}
}

func (p past) head() int64 { return int64(len(p.log)) }

func (p past) at(position int64) *event { return p.log[position-1] }

func (p past) isLate(w work) bool {
	return slices.ContainsFunc(p.late, func(l lateRetry) bool { return slices.Contains(l.works, w) })
}

func (p past) hasLate(s *spec) bool {
	return slices.ContainsFunc(p.late, func(l lateRetry) bool { return len(l.works) > 0 && l.works[0].in == s })
}

func (p past) specified(s *spec) bool {
	return s.chain().all(func(stage *spec) bool { return !p.unspecified[stage] && !p.gapped[stage] })
}

// works returns what a projection's listeners on events have to do, in the order of the log.
func (p past) works(s *spec) (works []work) {
	for _, e := range p.log {
		for _, k := range s.keysOfEvent(e) {
			works = append(works, work{s, e.N, k})
		}
	}
	return filter(works, func(w work) bool { return !p.omitted[w] })
}

func (p past) published(s *spec) []work {
	return filter(p.works(s), func(w work) bool { return p.at(w.position).kind == flashing })
}

func (p past) hasPublished(s *spec) bool { return len(p.published(s)) > 0 }

// hadFault reports whether some event was made to fail in the projection, at one of the sites.
func (p past) hadFault(s *spec, sites ...site) bool {
	return slices.ContainsFunc(p.log, func(e *event) bool {
		return e.fault != nil && e.fault.in == s && slices.Contains(sites, e.fault.site)
	})
}

// without returns a copy that leaves out more work.
func (p past) without(works []work) past {
	p.omitted = maps.Clone(p.omitted)
	for _, w := range works {
		p.omitted[w] = true
	}
	return p
}

// replayed returns a copy in which some keys of a projection have lost their published events, and have their late work in its place.
func (p past) replayed(s *spec, keys func(key) bool) past {
	chosen := func(w work) bool { return w.in == s && keys(w.key) }
	p.late = slices.Clone(p.late)
	for i, l := range p.late {
		p.late[i].works = slices.DeleteFunc(slices.Clone(l.works), chosen)
	}
	return p.without(filter(p.published(s), chosen))
}

func everyKey(key) bool { return true }

// replay is replayed for the past itself.
func (p *past) replay(s *spec, keys func(key) bool) {
	// Only a published event that had been applied is lost. One that is parked outlasts the next replay too.
	inDoubt := filter(p.published(s), func(w work) bool { return w.position > p.delivered })
	p.unspecified[s] = p.unspecified[s] || len(inDoubt) > 0
	*p = p.replayed(s, keys)
	for _, w := range inDoubt {
		delete(p.omitted, w)
	}
}

// mayReplay notes that a projection and its downstreams may fold their upstreams again.
// What listeners and lookups made of an upstream's published events is then unspecified.
func (p *past) mayReplay(top *spec) {
	for _, s := range p.system.from(top) {
		p.unspecified[s] = p.unspecified[s] || s.above().any(p.hasPublished)
	}
}

// mayRebuildBelow notes that a projection's downstreams may be rebuilt, which would lose their own published events too.
func (p *past) mayRebuildBelow(top *spec) {
	p.mayReplay(top)
	for _, s := range p.system.from(top)[1:] {
		p.unspecified[s] = p.unspecified[s] || p.hasPublished(s)
	}
}

// startAfresh is for a projection that is new or rebuilt, or in the memory of a new process.
func (p *past) startAfresh(s *spec) {
	p.unspecified[s] = s.above().any(p.hasPublished)
	p.gapped[s] = slices.ContainsFunc(p.log, func(e *event) bool {
		// A peer keeps what it has in memory.
		return e.fault != nil && (!e.healed || s.store == memoryStore) && e.fault.leavesGapsIn(s)
	})
	p.replay(s, everyKey)
}

func (p *past) rebuilt(top *spec) {
	for _, s := range p.system.from(top) {
		p.startAfresh(s)
	}
}

func (p *past) rebuiltKey(s *spec, rebuilt key) {
	p.mayRebuildBelow(s)
	p.replay(s, func(k key) bool { return k == rebuilt })
}

func (p *past) upgraded(s *spec) {
	p.rebuilt(s)
	p.mayRebuildBelow(s)
}

// followedCode notes a rebuild that a change of code has started.
func (p *past) followedCode(s *spec) {
	if !s.recordsLateWork() {
		p.replay(s, everyKey)
	}
}

// recordsLateWork reports whether it is in a chain. A quiet replay then keeps such work late.
func (s *spec) recordsLateWork() bool { return s.publishes || len(s.upstreams()) > 0 }

func (p *past) restarted() {
	for _, s := range filter(p.system, func(s *spec) bool { return s.store == memoryStore }) {
		maps.DeleteFunc(p.omitted, func(w work, _ bool) bool { return w.in == s }) // it forgets what it has discarded
		p.startAfresh(s)
	}
}

// retried notes that a projection, which stood at the head, has applied some skipped work.
func (p *past) retried(s *spec, works []work) {
	// The letter may be a fill's, or for a state that came late itself.
	disordered := s.above().any(func(up *spec) bool { return up.policy != gormproj.Halt && p.hadFault(up, inListener, inFill, inTally) })
	if disordered || p.hadFault(s, inFill) || !s.hearsOnce() {
		p.unspecified[s] = true
		return
	}
	p.late = append(p.late, lateRetry{p.at(works[0].position), works, p.head()})
}

// edit redacts some events and what others have inherited of them, and returns those that have changed.
func (p *past) edit(selected []*event, r redaction) (changed []*event) {
	for _, e := range p.log {
		facts, clerk := e.Facts, e.clerk
		isSelected := slices.Contains(selected, e)
		if isSelected {
			e.Facts = r.edited(e.Facts)
		}
		if isSelected && r.metadata || e.cause != nil && e.cause.clerk == "" {
			e.clerk = ""
		}
		if !e.erased && (e.Facts != facts || e.clerk != clerk) {
			changed = append(changed, e)
		}
	}
	return changed
}

// redacted notes what the replays for a redaction lose. byKey reports whether a projection is sure to replay only the events' keys.
func (p *past) redacted(changed []*event, byKey func(*spec) bool) {
	for _, s := range filter(p.system, func(s *spec) bool { return s.takesAny(changed) }) {
		p.mayRebuildBelow(s)
		// A key that has yet to get the event is not replayed.
		delivered := changed[len(changed)-1].N <= p.delivered
		if len(s.upstreams()) > 0 || !delivered || !byKey(s) {
			p.mayRebuild(s)
			continue
		}
		reached := func(k key) bool {
			return slices.ContainsFunc(changed, func(e *event) bool { return slices.Contains(s.keysOfEvent(e), k) })
		}
		late := p.late
		p.replay(s, reached)
		if s.recordsLateWork() {
			p.late = late
		}
	}
}

// mayRebuild notes a quiet rebuild for a removal, which may or may not come.
func (p *past) mayRebuild(s *spec) {
	p.unspecified[s] = p.unspecified[s] || p.hasPublished(s) || p.hasLate(s) && !s.recordsLateWork()
}

// erased returns the tenant's events. Only shared models are replayed.
func (p *past) erased(tenant string) []*event {
	gone := filter(p.log, func(e *event) bool { return e.Tenant == tenant && !e.erased })
	for _, s := range filter(p.system, func(s *spec) bool {
		return !s.tenanted && s.chain().any(func(stage *spec) bool { return stage.takesAny(gone) })
	}) {
		p.mayRebuildBelow(s)
		p.mayRebuild(s)
	}
	for _, e := range gone {
		e.erased = true
	}
	return gone
}
