package apply

const (
	cacheBytes   = 40 << 20 // for the cached models of all of an engine's workers
	batchBytes   = 4 << 20  // for the models that one batch loads
	batchTargets = 8192
)

// targetsPerBatch is how many models a batch may load.
func (p *Pipeline) targetsPerBatch() int {
	modelBytes := 1
	for _, s := range p.stages {
		modelBytes = max(modelBytes, s.Models.AverageBytes())
	}
	return min(batchTargets, batchBytes/modelBytes)
}

// mustSave reports whether the Pipeline holds too much to take another batch.
func (p *Pipeline) mustSave() bool { return len(p.letters) > batchTargets || p.overBudget() }

// overBudget reports whether the engine's caches are too large, and this one is worth emptying.
func (p *Pipeline) overBudget() bool {
	var own int
	var total int64
	for _, s := range p.stages {
		total = p.charge(s)
		own += s.charged
	}
	return total > cacheBytes && own > cacheBytes/64
}

// charge brings the engine's total up to date with the stage's size, and returns it.
func (p *Pipeline) charge(s *stage) int64 {
	growth := s.Models.Bytes() - s.charged
	s.charged += growth
	return p.projection.Env.CachedBytes.Add(int64(growth))
}

func (p *Pipeline) evict(s *stage) {
	s.Models.Clear()
	s.complete = false
	p.charge(s)
}

// evictAfterSave empties the caches that are too large or may be wrong. Code that had
// the transaction may have changed the rows, and AfterFind must see each row afresh.
func (p *Pipeline) evictAfterSave() {
	all := p.overBudget() || p.lentTx
	for _, s := range p.stages {
		if all || s.store != nil && s.Plan.Shape.Hooks != nil {
			p.evict(s)
		}
	}
	p.lentTx = false
}

// assumeEmptyStores spares the Pipeline from looking for models that cannot exist yet.
func (p *Pipeline) assumeEmptyStores() {
	p.Reset()
	for _, s := range p.stages {
		s.complete = true
	}
}
