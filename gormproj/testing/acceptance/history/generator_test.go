package history_test

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/projections/projections/gormproj"
)

const movesPerHistory = 40

var accounts = []string{"", "a", "A", "b,c", "ü", "0"}

// generator makes a history. It plays each step on a reference, to know which can come next.
type generator struct {
	*reference
	random  *rand.Rand
	steps   []step
	hasPeer bool
}

// moves each add a few steps, or none if they are not possible now.
var moves = []struct {
	weight int
	add    func(*generator)
}{
	{8, (*generator).commit},
	{1, (*generator).rollBack},
	{1, (*generator).reimport},
	{2, (*generator).check},
	{2, (*generator).heal},
	{6, (*generator).resolve},
	{2, (*generator).pause},
	{3, (*generator).resume},
	{3, (*generator).rebuild},
	{1, (*generator).rebuildKey},
	{2, (*generator).verify},
	{1, (*generator).redact},
	{2, (*generator).restart},
	{1, (*generator).togglePeer},
	{1, (*generator).deploy},
}

// generate returns the same history for the same seed.
func generate(seed uint64) (system, []step) {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	specs := g.randomSystem()
	g.reference = newReference(specs)
	var weighted []func(*generator)
	for _, move := range moves {
		weighted = append(weighted, slices.Repeat([]func(*generator){move.add}, move.weight)...)
	}
	g.add(g.randomStart())
	for range movesPerHistory {
		oneOf(g, weighted...)(g)
	}
	g.finish()
	return specs, g.steps
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// pick returns a projection that fits, or nil.
func (g *generator) pick(fits func(*projection) bool) *projection {
	fitting := filter(g.projections, fits)
	if len(fitting) == 0 {
		return nil
	}
	return oneOf(g, fitting...)
}

func (g *generator) add(steps ...step) {
	for _, s := range steps {
		g.steps = append(g.steps, s)
		g.apply(s)
	}
}

func (g *generator) randomSystem() (specs system) {
	for _, name := range projectionNames[:2+g.random.IntN(len(projectionNames)-1)] {
		specs = append(specs, g.randomSpec(name, specs))
	}
	for i, s := range specs {
		// An in-memory upstream forgets its dead letters at a restart, and what its downstreams then get is not specified.
		if s.Store == memoryStore && specs.publishes(s.Name) {
			specs[i].Policy = gormproj.Halt
		}
	}
	return specs
}

func (g *generator) randomSpec(name string, earlier system) spec {
	s := spec{
		Name: name, Keying: sameKey, Version: 1,
		Store:  oneOf(g, entityStore, entityStore, jsonStore, jsonStore, memoryStore),
		Policy: oneOf(g, gormproj.Halt, gormproj.Skip, gormproj.Park),
	}
	if len(earlier) > 0 && g.oneIn(4) {
		s.Store = noStore
	}
	for _, upstream := range earlier {
		if upstream.Store != noStore && len(s.Upstreams) < 2 && !g.oneIn(len(earlier)/2+2) {
			s.Upstreams = append(s.Upstreams, upstream.Name)
		}
	}
	if len(s.Upstreams) == 2 && g.oneIn(2) {
		s.Upstreams = s.Upstreams[1:]
	}
	slices.SortStableFunc(s.Upstreams, func(a, b string) int { return cmp.Compare(earlier.depth(a), earlier.depth(b)) })
	if len(s.Upstreams) > 0 && s.Store != noStore {
		s.Keying = oneOf(g, sameKey, sameKey, sameKey, byGroup, twoGroups, global)
	}
	s.ReadsLog = len(s.Upstreams) == 0 || s.Keying != global && g.oneIn(5)
	s.Partitioned = s.Store != memoryStore && !append(slices.Clip(earlier), s).rekeys(s) && g.oneIn(2)
	return s
}

func (g *generator) randomStart() start {
	return start{BatchSize: oneOf(g, 0, 0, 1, 2, 5), Partitions: 1 + g.random.IntN(4)}
}

func (g *generator) randomEvents(withFaults bool) []event {
	events := make([]event, 1+g.random.IntN(6))
	for i := range events {
		e := event{Position: g.head() + int64(i) + 1, Amount: g.random.IntN(100), Imported: g.oneIn(8)}
		e.Kind = oneOf(g, posting, posting, posting, fanOut, fanOut, closing)
		for range g.randomAccountCount(e.Kind) {
			e.Accounts = append(e.Accounts, oneOf(g, accounts...))
		}
		if s := oneOf(g, g.system...); withFaults && g.oneIn(4) && len(e.Accounts) > 0 {
			e.Fault = &fault{Projection: s.Name, Key: oneOf(g, e.Accounts...), EveryKey: g.rekeys(s) || g.oneIn(4)}
			if !g.canFail(e, events[:i]) {
				e.Fault = nil
			}
		}
		events[i] = e
	}
	return events
}

func (g *generator) randomAccountCount(kind eventKind) int {
	switch kind {
	case posting:
		return 1
	case fanOut:
		return g.random.IntN(5)
	default:
		return g.random.IntN(3)
	}
}

func (g *generator) commit()   { g.add(commit{g.randomEvents(true)}) }
func (g *generator) rollBack() { g.add(rollBack{g.randomEvents(false)}) }
func (g *generator) reimport() { g.add(reimport{}) }

// check also comes before each step whose outcome depends on how far delivery has come.
func (g *generator) check() {
	if g.steps[len(g.steps)-1] != (check{}) {
		g.add(check{})
	}
}

// lag often commits events, so that the next step meets delivery under way.
func (g *generator) lag() {
	if g.oneIn(2) {
		g.add(commit{g.randomEvents(false)})
	}
}

func (g *generator) heal() { g.healWhere(func(*event) bool { return g.oneIn(2) }) }

func (g *generator) healWhere(chosen func(*event) bool) {
	faulty := filter(g.log, func(e *event) bool { return e.Fault != nil && chosen(e) })
	if len(faulty) > 0 {
		g.check()
	}
	for _, e := range faulty {
		g.add(heal{e.Position})
	}
}

func (g *generator) resolve() {
	p := g.pick(func(p *projection) bool { return p.hasLetters() && g.canResolve(p) })
	if p == nil {
		return
	}
	l := oneOf(g, p.letters...)
	g.check()
	if l.Fault != nil && !g.oneIn(4) {
		g.add(heal{l.Position})
	}
	// A parked key gets its events in order, whether they arrive before the retry or after it.
	if p.Policy == gormproj.Park && !slices.ContainsFunc(g.withDownstreams(p), (*projection).merges) {
		g.lag()
	}
	if g.canResolve(p) {
		g.add(resolve{Name: p.Name, Position: l.Position, Key: l.failedKey, Discard: g.oneIn(3) && g.canDiscard(p, l)})
	}
}

func (g *generator) pause() {
	name := oneOf(g, g.system...).Name
	if g.oneIn(2) { // where it stops does not matter if it goes on before the next check
		g.lag()
		g.add(pause{name})
		g.commit()
		g.add(resume{name})
		return
	}
	g.check()
	g.add(pause{name})
}

func (g *generator) resume() {
	p := g.pick(func(p *projection) bool { return p.paused || p.halted })
	if p == nil {
		return
	}
	if p.halted && !g.oneIn(4) {
		g.healWhere(func(e *event) bool { return e.Fault.Projection == p.Name })
	}
	g.add(resume{p.Name})
}

func (g *generator) rebuild() {
	g.lag()
	p := g.pick(g.canRebuild)
	if p == nil {
		return
	}
	g.checkIfEffectsCouldTell(p)
	g.add(rebuild{p.Name})
}

func (g *generator) rebuildKey() {
	g.lag()
	p := g.pick(g.canRebuildKey)
	if p == nil {
		return
	}
	g.checkIfEffectsCouldTell(p)
	g.add(rebuildKey{p.Name, oneOf(g, p.keysOfState(oneOf(g, accounts...))...)})
}

// checkIfEffectsCouldTell keeps an effect from seeing some states before a rebuild of p, or after it, by chance.
func (g *generator) checkIfEffectsCouldTell(p *projection) {
	if g.feedsStore(p.Name, noStore) && slices.ContainsFunc(g.withDownstreams(p), (*projection).unsettled) {
		g.check()
	}
}

func (g *generator) hasEffects() bool {
	return slices.ContainsFunc(g.system, func(s spec) bool { return s.Store == noStore })
}

func (g *generator) verify() {
	g.lag()
	p := g.pick(g.canVerify)
	if p == nil {
		return
	}
	if p.reordered() {
		g.check()
	}
	g.add(verify{p.Name})
}

// redact goes on to rebuild all that holds the data, as the documentation says to.
func (g *generator) redact() {
	g.lag()
	account := oneOf(g, accounts...)
	var rebuilds []step
	for _, p := range filter(g.projections, func(p *projection) bool { return p.ReadsLog && p.Store != noStore }) {
		switch {
		case g.canRebuildKey(p) && g.oneIn(2):
			rebuilds = append(rebuilds, rebuildKey{p.Name, account})
		case g.canRebuild(p):
			rebuilds = append(rebuilds, rebuild{p.Name})
		default:
			return
		}
	}
	// A rebuild lifts a halt, and an effect could then see states that the next rebuild has yet to change.
	if g.hasEffects() && g.anyHalted() {
		return
	}
	if g.hasEffects() {
		g.check()
	}
	g.add(redact{account, g.random.IntN(100)})
	g.add(rebuilds...)
}

func (g *generator) anyHalted() bool {
	return slices.ContainsFunc(g.projections, func(p *projection) bool { return p.halted })
}

func (g *generator) restart() {
	if !g.canRestart() {
		return
	}
	g.lag()
	g.add(stop{})
	g.lag()
	g.add(g.randomStart())
}

func (g *generator) togglePeer() {
	if !g.canRunPeer() {
		return
	}
	g.lag()
	if g.hasPeer {
		g.add(stopPeer{})
	} else {
		g.add(startPeer(g.randomStart()))
	}
	g.hasPeer = !g.hasPeer
}

func (g *generator) deploy() {
	g.lag()
	p := g.pick(g.canDeploy)
	if p == nil {
		return
	}
	if g.hasEffects() { // they show which version they saw
		g.check()
	}
	rolling := g.canRunPeer() && (!g.hasEffects() || !g.anyHalted()) && g.oneIn(2)
	g.add(deploy{Name: p.Name, Rolling: rolling}, check{})
	g.hasPeer = false
}

// finish lets every projection reach the end of the log, where all of it can be compared.
func (g *generator) finish() {
	g.healWhere(func(*event) bool { return true })
	for _, p := range filter(g.projections, func(p *projection) bool { return p.paused || p.halted }) {
		g.add(resume{p.Name})
	}
	g.add(commit{g.randomEvents(false)}, check{})
}
