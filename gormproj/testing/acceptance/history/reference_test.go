package history_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj"
)

// reference is what the engine should do, one event at a time, over maps. It never lags: after each
// step, delivery goes as far as it can. Unlike in the engine, a downstream gets the very states that its upstream saved.
type reference struct {
	system
	log         []*event
	projections []*projection
	lateRetries int  // of skipped letters, so far
	redacted    bool // some event has been
}

type projection struct {
	spec
	position       int64
	paused, halted bool

	trails    map[string]string   // the models, by key
	effects   map[string][]string // the marks that an Effects projection's live-only listener saw, by source and key
	received  map[string]bool     // by the message's path
	published map[string]message  // by the path of the work that saved the state
	discarded map[string]bool     // by the path of the work
	letters   []letter            // oldest first

	uncertainty
}

// message is an event of the log, or a state that it caused in an upstream.
type message struct {
	*event
	// path is the way that the event took: its position, and each upstream and key that it went through.
	path string
	// due is the position at which it is delivered. That is the event's own, unless it was skipped
	// and retried. It then follows that position's other messages, in the order of lateRetry.
	due       int64
	lateRetry int

	// These describe a state. upstream is empty for the event itself.
	upstream, key, trail string
	deleted              bool
}

// letter is a message that waits to be applied to some keys.
type letter struct {
	message
	keys []string
	// failedKey is the key that failed, or that it is parked under.
	failedKey string
	tried     bool
}

func newReference(specs system) *reference {
	r := &reference{system: slices.Clone(specs)}
	for _, s := range specs {
		r.projections = append(r.projections, newProjection(s))
	}
	return r
}

func newProjection(s spec) *projection {
	return &projection{
		spec: s, trails: map[string]string{}, effects: map[string][]string{},
		received: map[string]bool{}, published: map[string]message{}, discarded: map[string]bool{},
	}
}

func (r *reference) named(name string) *projection { return r.projections[r.index(name)] }

func (r *reference) head() int64 { return int64(len(r.log)) }

// upstreamsOf and downstreamsOf go to any depth.
func (r *reference) upstreamsOf(p *projection) []*projection {
	return filter(r.projections, func(other *projection) bool { return r.feeds(other.Name, p.Name) })
}

func (r *reference) downstreamsOf(p *projection) []*projection {
	return filter(r.projections, func(other *projection) bool { return r.feeds(p.Name, other.Name) })
}

func (r *reference) withDownstreams(p *projection) []*projection {
	return append([]*projection{p}, r.downstreamsOf(p)...)
}

// inbox returns every message that there has been for a projection, in the order of delivery.
func (r *reference) inbox(p *projection) []message {
	messages := r.inboxBySource(p)
	slices.SortStableFunc(messages, func(a, b message) int {
		return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.lateRetry, b.lateRetry))
	})
	return messages
}

func (r *reference) inboxBySource(p *projection) (messages []message) {
	if p.ReadsLog {
		for _, e := range r.log {
			messages = append(messages, message{event: e, path: fmt.Sprint(e.Position), due: e.Position})
		}
	}
	for _, name := range p.Upstreams {
		upstream := r.named(name)
		for _, m := range r.inboxBySource(upstream) {
			for _, key := range upstream.keysOf(m) {
				if state, saved := upstream.published[upstream.pathOf(m, key)]; saved {
					messages = append(messages, state)
				}
			}
		}
	}
	return messages
}

// deliver takes every projection as far as it can go.
func (r *reference) deliver() {
	for _, p := range r.projections {
		r.deliverTo(p)
	}
}

func (r *reference) deliverTo(p *projection) {
	limit := r.head()
	for _, upstream := range r.upstreamsOf(p) {
		limit = min(limit, upstream.position)
	}
	if p.paused || p.halted {
		limit = p.position // it still gets what an upstream retries up to there
	} else {
		p.uneven = false
	}
	waiting := filter(r.inbox(p), func(m message) bool { return !p.received[m.path] && m.due <= limit })
	if i := slices.IndexFunc(waiting, p.haltsOn); i >= 0 {
		limit, p.halted, p.uneven = waiting[i].due-1, true, p.Partitioned
	}
	for _, m := range waiting {
		if m.due <= limit {
			p.receive(m)
		}
	}
	p.position = limit
}

func (p *projection) pathOf(m message, key string) string {
	return m.path + "/" + p.Name + "(" + key + ")"
}

// keysOf returns a message's distinct keys, in order. An effect runs once, under the first.
func (p *projection) keysOf(m message) (keys []string) {
	if m.upstream != "" {
		return p.keysOfState(m.key)
	}
	if p.Store == noStore {
		return m.Accounts[:min(1, len(m.Accounts))]
	}
	for _, account := range m.Accounts {
		if !slices.Contains(keys, account) {
			keys = append(keys, account)
		}
	}
	return keys
}

// failingKey returns the first of the keys on which the listener fails.
func (p *projection) failingKey(m message, keys []string) (key string, fails bool) {
	i := slices.IndexFunc(keys, func(key string) bool { return m.Fault.hits(p.Name, key) })
	if i < 0 || p.Store == noStore && m.Imported {
		return "", false
	}
	return keys[i], true
}

func (p *projection) haltsOn(m message) bool {
	_, fails := p.failingKey(m, p.keysOf(m))
	return fails && p.Policy == gormproj.Halt
}

func (p *projection) receive(m message) {
	p.received[m.path] = true
	keys := p.keysOf(m)
	if len(keys) == 0 && p.Store == noStore {
		p.runEffect(m, noKey)
	}
	for _, unit := range p.units(m, keys) {
		p.attempt(m, unit)
	}
}

// units groups the keys that succeed or fail together, and leaves out those that were discarded.
func (p *projection) units(m message, keys []string) [][]string {
	keys = filter(keys, func(key string) bool { return !p.discarded[p.pathOf(m, key)] })
	if p.Policy == gormproj.Park || len(keys) == 0 {
		return slices.Collect(slices.Chunk(keys, 1))
	}
	return [][]string{keys}
}

// attempt applies a message to the keys, or makes a dead letter of it.
func (p *projection) attempt(m message, keys []string) {
	if p.Policy == gormproj.Park && p.firstLetterUnder(keys[0]) >= 0 {
		p.letters = append(p.letters, letter{message: m, keys: keys, failedKey: keys[0]})
		return
	}
	if key, fails := p.failingKey(m, keys); fails {
		p.letters = append(p.letters, letter{message: m, keys: keys, failedKey: key, tried: true})
		return
	}
	p.fold(m, keys)
}

func (p *projection) firstLetterUnder(key string) int {
	return slices.IndexFunc(p.letters, func(l letter) bool { return l.failedKey == key })
}

func (p *projection) fold(m message, keys []string) {
	for _, key := range keys {
		if p.Store == noStore {
			p.runEffect(m, key)
		} else {
			p.foldModel(m, key)
		}
	}
}

func (p *projection) foldModel(m message, key string) {
	trail, exists := p.trails[key]
	deletes := m.upstream == "" && m.Kind == closing
	if deletes && !exists {
		return
	}
	if !exists {
		trail = firstTrail(key)
	}
	p.trails[key] = trail + p.mark(m)

	state := m
	state.path, state.upstream, state.key, state.trail, state.deleted = p.pathOf(m, key), p.Name, key, p.trails[key], deletes
	p.published[state.path] = state
	if deletes {
		delete(p.trails, key)
	}
}

func (p *projection) runEffect(m message, key string) {
	if !m.Imported {
		queue := effectQueue(m.upstream, key)
		p.effects[queue] = append(p.effects[queue], p.mark(m))
	}
}

func (p *projection) mark(m message) string {
	if m.upstream == "" {
		return p.eventMark(m.Position, m.Amount)
	}
	return p.stateMark(m.Position, m.upstream, m.key, m.trail, m.deleted)
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
