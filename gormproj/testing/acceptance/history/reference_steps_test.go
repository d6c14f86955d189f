package history_test

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj"
)

func (r *reference) apply(s step) (result outcome) {
	switch s := s.(type) {
	case commit:
		for _, e := range s.Events {
			r.log = append(r.log, &e)
		}
	case heal:
		r.log[s.Position-1].Fault = nil
	case pause:
		r.named(s.Name).paused = true
	case resume:
		p := r.named(s.Name)
		p.paused, p.halted = false, false
	case resolve:
		result.FailedAgain = !r.resolve(s)
	case rebuild:
		r.rebuild(r.named(s.Name))
	case rebuildKey:
		r.rebuildKey(r.named(s.Name), s.Key)
	case verify:
		result.Differing = r.verify(r.named(s.Name))
	case redact:
		result.Redacted = r.redact(s)
		r.redacted = r.redacted || result.Redacted > 0
	case start:
		r.restart()
	case startPeer:
		r.liftStoredHalts()
	case deploy:
		r.upgrade(r.named(s.Name))
		r.restart()
	case rollBack, reimport, check, stop, stopPeer:
	default:
		panic(fmt.Sprintf("the reference does not know the step %T", s))
	}
	r.deliver()
	return result
}

// restart loses all that is in memory.
func (r *reference) restart() {
	r.liftStoredHalts()
	for i, p := range r.projections {
		if p.Store == memoryStore {
			r.projections[i] = newProjection(p.spec)
			r.projections[i].retriedLate = slices.ContainsFunc(r.upstreamsOf(p), func(up *projection) bool { return up.retriedLate })
		}
	}
}

func (r *reference) liftStoredHalts() {
	for _, p := range r.projections {
		p.halted = p.halted && p.Store == memoryStore
	}
}

func (r *reference) redact(s redact) (events int) {
	for _, e := range r.log {
		if e.Kind == posting && e.Accounts[0] == s.Account {
			e.Amount = s.Amount
			events++
		}
	}
	return events
}

// resolve reports whether all that it retried succeeded.
func (r *reference) resolve(s resolve) bool {
	p := r.named(s.Name)
	i := slices.IndexFunc(p.letters, func(l letter) bool { return l.Position == s.Position && l.failedKey == s.Key })
	if s.Discard {
		for _, key := range p.letters[i].keys {
			p.discarded[p.pathOf(p.letters[i].message, key)] = true
		}
		p.letters = slices.Delete(p.letters, i, i+1)
	}
	if p.Policy == gormproj.Skip {
		return s.Discard || r.retry(p, i)
	}
	for p.firstLetterUnder(s.Key) >= 0 {
		if !r.retry(p, p.firstLetterUnder(s.Key)) {
			return false
		}
	}
	return true
}

// retry applies a projection's i-th letter, and reports whether it succeeded.
func (r *reference) retry(p *projection, i int) bool {
	l := p.letters[i]
	if _, fails := p.failingKey(l.message, l.keys); fails {
		p.letters[i].tried = true
		return false
	}
	p.letters = slices.Delete(p.letters, i, i+1)
	if p.Policy == gormproj.Skip {
		r.lateRetries++
		l.due, l.lateRetry = p.position, r.lateRetries
	}
	p.fold(l.message, l.keys)
	r.noteRetry(p)
	r.deliver()
	return true
}
