package history_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
)

// replayed returns a projection as a replay up to its position would make it.
// Its dead letters are tried again, unless they are kept.
func (r *reference) replayed(p *projection, keepLetters bool) *projection {
	fresh := newProjection(p.spec)
	fresh.position, fresh.paused, fresh.uneven, fresh.discarded = p.position, p.paused, p.uneven, p.discarded
	for _, m := range r.inbox(p) {
		if m.due > p.position {
			break
		}
		fresh.received[m.path] = true
		for _, keys := range fresh.units(m, p.keysOf(m)) {
			i := slices.IndexFunc(p.letters, func(l letter) bool { return l.path == m.path && slices.Equal(l.keys, keys) })
			if i < 0 || !keepLetters {
				fresh.attempt(m, keys)
				continue
			}
			kept := p.letters[i]
			kept.message = m // the upstream's state in it is renewed
			fresh.letters = append(fresh.letters, kept)
		}
	}
	return fresh
}

func (r *reference) rebuild(p *projection) {
	r.rebuildChain(p, func(*projection) bool { return false })
}

// upgrade is the rebuild for a new version. The downstreams' own code is as it was, so their letters stay.
func (r *reference) upgrade(p *projection) {
	p.Version++
	r.rebuildChain(p, func(member *projection) bool { return member != p })
}

func (r *reference) rebuildChain(p *projection, keepsLetters func(*projection) bool) {
	var parked []string
	for _, member := range r.withDownstreams(p) {
		if member.Store == noStore {
			r.rebuildEffects(member, parked)
			continue
		}
		for _, l := range member.letters {
			parked = append(parked, member.pathOf(l.message, l.failedKey))
		}
		// Applied in its place, a skipped event would change states that an effect has seen.
		owed := member.Policy == gormproj.Skip && r.feedsStore(member.Name, noStore)
		*member = *r.replayed(member, owed || keepsLetters(member))
	}
}

// rebuildEffects runs no effect, as all are live-only. Of the states that are new after the
// upstreams' rebuild, it is still to get those that come of the work that was parked.
func (r *reference) rebuildEffects(p *projection, parked []string) {
	p.halted = false
	inbox := r.inbox(p)
	for _, m := range inbox {
		owed := slices.ContainsFunc(parked, func(path string) bool { return strings.HasPrefix(m.path, path) })
		if m.due <= p.position && !owed {
			p.received[m.path] = true
		}
	}
	for i, l := range p.letters {
		renewed := slices.IndexFunc(inbox, func(m message) bool { return m.path == l.path })
		if renewed < 0 {
			p.lostState = true
			continue
		}
		p.letters[i].message = inbox[renewed]
	}
}

// rebuildKey replaces one model, and downstream all that it may have fed. Dead letters stay.
func (r *reference) rebuildKey(p *projection, key string) {
	for _, member := range r.withDownstreams(p) {
		switch {
		case member.Store == noStore:
			r.rebuildEffects(member, nil)
		case member != p && r.rekeys(member.spec):
			*member = *r.replayed(member, true)
		default:
			member.takeKey(r.replayed(member, true), key)
		}
	}
}

func (p *projection) takeKey(from *projection, key string) {
	p.halted = false
	delete(p.trails, key)
	if trail, exists := from.trails[key]; exists {
		p.trails[key] = trail
	}
	maps.DeleteFunc(p.published, func(_ string, state message) bool { return state.key == key })
	for path, state := range from.published {
		if state.key == key {
			p.published[path] = state
		}
	}
	p.letters = slices.Concat(
		filter(p.letters, func(l letter) bool { return l.failedKey != key }),
		filter(from.letters, func(l letter) bool { return l.failedKey == key }),
	)
}

// verify returns the keys whose models a replay would change.
func (r *reference) verify(p *projection) (differing []string) {
	replayed := r.replayed(p, true).trails
	either := maps.Clone(p.trails)
	maps.Copy(either, replayed)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if p.trails[key] != replayed[key] {
			differing = append(differing, key)
		}
	}
	return differing
}
