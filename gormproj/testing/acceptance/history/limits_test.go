package history_test

import (
	"slices"

	"github.com/projections/projections/gormproj"
)

// Known faults of the engine, which the generator avoids. With one set to false, the long mode finds it.
const (
	// A downstream that folds its upstreams again does so in the log's order. If one of them
	// applied a retried event out of that order, the downstream gets states that were never saved.
	avoidRefoldingReorderedUpstreams = true
	// If a parked letter is discarded while an earlier one under its key stays, the downstreams go on listing their copies of it.
	avoidDiscardingBehindAFault = true
	// An in-memory downstream is not rebuilt when an upstream switches to a new version, so it keeps the old one's skips and retries.
	avoidDeployingAboveMemory = true
)

// uncertainty is what the reference notes only so that the generator can tell which steps have one right outcome.
type uncertainty struct {
	// uneven is set from a halt of one partition, which the others run past, until all are at the same position again.
	uneven bool
	// retriedLate is set once a skipped event has been retried, here or upstream.
	retriedLate bool
	// mergedLate is set once a parked event has been retried, and a model here or upstream may have had later ones first.
	mergedLate bool
	// lostState is set if a rebuild did away with the upstream's state in a dead letter, which then cannot be retried.
	lostState bool
}

// reordered reports whether the models may have had their events in another order than the log's.
func (p *projection) reordered() bool { return p.retriedLate || p.mergedLate }

func (p *projection) hasLetters() bool { return len(p.letters) > 0 }

// unsettled reports whether a rebuild may change the models, though the code and the log are the same.
func (p *projection) unsettled() bool { return p.reordered() || p.hasLetters() }

func (r *reference) noteRetry(p *projection) {
	for _, member := range r.withDownstreams(p) {
		member.retriedLate = member.retriedLate || p.Policy == gormproj.Skip
		member.mergedLate = member.mergedLate || p.Policy == gormproj.Park && r.mergesBetween(p, member)
	}
}

// mergesBetween reports whether a projection below top merges, down to and including bottom.
func (r *reference) mergesBetween(top, bottom *projection) bool {
	return slices.ContainsFunc(r.downstreamsOf(top), func(p *projection) bool {
		return p.merges() && (p == bottom || r.feeds(p.Name, bottom.Name))
	})
}

// failsDownstream reports whether a downstream would fail on the state of one of p's dead letters.
// Its own policy does not apply to that: it keeps its copy of the letter, which the reference does not model.
func (r *reference) failsDownstream(p *projection) bool {
	return slices.ContainsFunc(p.letters, func(l letter) bool { return l.Fault != nil && r.feeds(p.Name, l.Fault.Projection) })
}

func (r *reference) hasLaggingDownstream(p *projection) bool {
	return slices.ContainsFunc(r.downstreamsOf(p), func(down *projection) bool { return down.position < p.position || down.uneven })
}

func (r *reference) canResolve(p *projection) bool {
	if p.lostState || r.failsDownstream(p) {
		return false
	}
	for _, member := range r.withDownstreams(p) {
		mergesLate := p.Policy == gormproj.Park && r.mergesBetween(p, member)
		if mergesLate && member.uneven {
			return false // the order depends on how far each partition has come
		}
		if avoidRefoldingReorderedUpstreams && (mergesLate || p.Policy == gormproj.Park && member.reordered()) && r.hasLaggingDownstream(member) {
			return false
		}
	}
	return true
}

func (r *reference) canDiscard(p *projection, l letter) bool {
	behindAFault := p.Policy == gormproj.Park && slices.ContainsFunc(p.letters, func(earlier letter) bool {
		_, fails := p.failingKey(earlier.message, earlier.keys)
		return fails && earlier.failedKey == l.failedKey && earlier.Position < l.Position
	})
	return !avoidDiscardingBehindAFault || !behindAFault || !r.publishes(p.Name)
}

// refoldsReordered reports whether a replay of these projections would fold a reordered upstream that is not among them.
func (r *reference) refoldsReordered(replayed ...*projection) bool {
	return slices.ContainsFunc(replayed, func(p *projection) bool {
		return slices.ContainsFunc(r.upstreamsOf(p), func(up *projection) bool { return up.reordered() && !slices.Contains(replayed, up) })
	})
}

func (r *reference) canRebuild(p *projection) bool {
	chain := r.withDownstreams(p)
	if slices.ContainsFunc(chain, r.failsDownstream) {
		return false
	}
	return !avoidRefoldingReorderedUpstreams || !r.refoldsReordered(chain...) && !slices.ContainsFunc(chain, r.owesEffectsThroughMerge)
}

// owesEffectsThroughMerge reports whether parked events would reach an effect through a projection that merges.
// A rebuild puts them in their place in that projection, but late in the effect's copy of it.
func (r *reference) owesEffectsThroughMerge(p *projection) bool {
	return p.Policy == gormproj.Park && p.hasLetters() && slices.ContainsFunc(r.downstreamsOf(p), func(down *projection) bool {
		return down.merges() && r.feedsStore(down.Name, noStore)
	})
}

func (r *reference) canRebuildKey(p *projection) bool {
	refolds := slices.ContainsFunc(r.withDownstreams(p), func(member *projection) bool { return r.refoldsReordered(member) })
	return p.Store != noStore && (!avoidRefoldingReorderedUpstreams || !refolds)
}

// canVerify leaves out the cases in which the documentation allows differences, but does not say which.
func (r *reference) canVerify(p *projection) bool {
	return p.Store != noStore && !r.refoldsReordered(p) && (!p.uneven || !p.reordered())
}

func (r *reference) canRestart() bool {
	refolds := slices.ContainsFunc(r.projections, func(p *projection) bool {
		return p.mergedLate && (r.feedsStore(p.Name, memoryStore) || p.Store == memoryStore && r.publishes(p.Name))
	})
	return !avoidRefoldingReorderedUpstreams || !refolds
}

func (r *reference) canDeploy(p *projection) bool {
	changesMemory := slices.ContainsFunc(r.withDownstreams(p), func(member *projection) bool {
		return member.unsettled() && r.feedsStore(member.Name, memoryStore)
	})
	return r.canRestart() && r.canRebuild(p) && (!avoidDeployingAboveMemory || !changesMemory)
}

// canRunPeer reports whether a second process has one right outcome. An in-memory
// upstream is paused and halted in each process apart, while its stored downstreams are shared.
func (y system) canRunPeer() bool {
	return !slices.ContainsFunc(y, func(s spec) bool { return s.Store == memoryStore && y.publishes(s.Name) })
}

// canFail reports whether an event's fault has one right outcome. pending are the events that are committed with it.
func (r *reference) canFail(e event, pending []event) bool {
	s := r.named(e.Fault.Projection).spec
	switch {
	case e.Kind == closing && len(s.Upstreams) > 0:
		return false // whether it gets a state at all can change in a rebuild
	case s.Policy == gormproj.Skip && s.Partitioned && s.ReadsLog && len(e.Accounts) > 1:
		return false // each partition skips its own part of a fan-out
	case s.Policy == gormproj.Halt && s.Partitioned:
		// Status shows the first halt only, so that of a second partition could come after the Resume.
		atOtherKey := func(other *event) bool {
			return other.Fault != nil && other.Fault.Projection == s.Name && other.Fault.Key != e.Fault.Key
		}
		return !e.Fault.EveryKey && !slices.ContainsFunc(r.log, atOtherKey) &&
			!slices.ContainsFunc(pending, func(other event) bool { return atOtherKey(&other) })
	}
	return true
}
