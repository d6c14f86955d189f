package sample

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
)

// These bound the work of drawing a sample, and so that of comparing with it. A window has about a fifth of each name's seeds.
const (
	windowEvents = 12
	// The small cases have about spanEvents for each span, and at most smallEvents.
	spanEvents, smallEvents = 128, 768
	// These are for the events since it was drawn.
	recentWindowEvents, recentEvents = 3, 128
)

// draw gives the sample new cases, from the spans' events up to a position.
func (l *lab) draw(s *Sample, spans eventlog.Catalog, through int64) error {
	p := l.newPool(through)
	seeds, err := p.addSeeds(spans, windowEvents)
	if err != nil {
		return err
	}
	wide, err := p.addWideSeeds(spans, seeds)
	if err != nil {
		return err
	}
	whole, err := p.wholeCases(max(wholeFolds/max(1, len(p.stages)), leastWhole))
	if err != nil {
		return err
	}
	s.Through, s.Drawn, s.Columns, s.Cases, s.Recent = through, through, l.columns, nil, 0
	p.allowance = newAllowance()
	if err := p.addSmallCases(s, append(wide, seeds...), min(len(spans)*spanEvents, smallEvents), whole); err != nil {
		return err
	}
	return p.addWholeCases(s, whole)
}

func (p *pool) addWholeCases(s *Sample, whole [][]int64) error {
	for _, positions := range whole {
		if p.allowance.spent() {
			break
		}
		if _, err := p.addCase(s, positions); err != nil {
			return err
		}
	}
	return nil
}

// extend replaces only the sample's recent cases, which is far less work. Only the largest model that they reach in each stage is taken whole.
func (l *lab) extend(s *Sample, spans eventlog.Catalog, through int64) error {
	spans = spans.Permanent(s.Drawn, through)
	for i := range spans {
		spans[i].First = max(spans[i].First, s.Drawn+1)
	}
	p := l.newPool(through)
	seeds, err := p.addSeeds(spans, recentWindowEvents)
	if err != nil {
		return err
	}
	whole, err := p.wholeCases(1)
	if err != nil {
		return err
	}
	kept := len(s.Cases) - s.Recent
	s.Cases, p.allowance = slices.Clone(s.Cases[:kept]), newAllowance()
	if err = p.addSmallCases(s, seeds, recentEvents, nil); err == nil {
		err = p.addWholeCases(s, whole)
	}
	s.Through, s.Recent = through, len(s.Cases)-kept
	return err
}

// addSmallCases goes on until they have about so many events. It keeps only the first
// few of those that are part of a whole one, as one redaction may spoil all of that.
func (p *pool) addSmallCases(s *Sample, seeds []int64, events int, whole [][]int64) error {
	const few = 8
	used := map[int64]bool{}
	for _, seed := range seeds {
		if used[seed] {
			continue
		}
		positions := p.caseOf(seed, len(s.Cases)%2 == 0)
		if len(s.Cases) >= few && slices.ContainsFunc(whole, func(all []int64) bool { return hasAll(all, positions) }) {
			continue
		}
		steps, err := p.addCase(s, positions)
		if err != nil {
			return err
		}
		for _, step := range steps {
			used[step.Position] = true
		}
		events -= len(steps)
		if events <= 0 || p.allowance.spent() {
			break
		}
	}
	return nil
}

func hasAll(all, some []int64) bool {
	return !slices.ContainsFunc(some, func(position int64) bool { return !slices.Contains(all, position) })
}

// addCase folds it twice, as a successor must not take an impure field for a change.
func (p *pool) addCase(s *Sample, positions []int64) ([]Step, error) {
	steps, err := p.foldCase(positions)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	var again repetition
	if err := p.repeatCase(s, steps, &again); err != nil {
		return nil, err
	}
	s.noteImpurity(p.lab, again.mismatches[0])
	s.Cases = append(s.Cases, steps)
	p.allowance.earn(2 * len(steps))
	return steps, nil
}

// foldCase leaves out the events that fail, which is usually for lack of the events before them. If those are many, it ends at one.
func (l *lab) foldCase(positions []int64) ([]Step, error) {
	events := make([]*event, len(positions))
	for i, position := range positions {
		events[i] = l.events[position]
	}
	for {
		steps, failure, err := l.foldAll(events)
		if failure == nil || len(positions)-len(events) == caseEvents {
			return steps, err
		}
		events = slices.Delete(events, len(steps), len(steps)+1)
	}
}
