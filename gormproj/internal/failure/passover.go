package failure

import (
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Subject is what some work was to bring up to date: a stage's model or, if Source is set, the keys that one of that upstream's models has there.
type Subject struct {
	Stage, Source *plan.Plan
	Key           string
}

// subjectOf reports false for work that is never passed over.
func subjectOf(w fold.Work) (Subject, bool) {
	m := w.Message
	switch {
	case m.Replaceable:
		return Subject{Stage: w.Plan, Key: m.Event.Row.Key}, true
	case m.Origin == nil || m.Route.Role == "":
		return Subject{}, false
	case 0 <= w.Target && w.Target < len(m.Targets):
		return Subject{Stage: w.Plan, Key: m.Targets[w.Target].Key}, w.Plan.PassesOver(m.Route.Role)
	}
	return Subject{w.Plan, m.Origin.Source, m.Origin.Key}, w.Plan.PassesOver(m.Route.Role)
}

// PassOver says which failures an evaluator goes past, as later work on their Subject succeeds. Its zero value allows none.
type PassOver struct {
	// Rehearsing allows all of them, to find out which are cured.
	Rehearsing bool
	// Late, if set, is the position that counts for work that succeeds, as that is done after its turn.
	Late int64

	// cured has a position at which work on the subject succeeds, or its upstream model changes again.
	cured map[Subject]int64
	// open has the first failure of each subject that a rehearsal has yet to see succeed.
	open map[Subject]*fold.Error
	// unstorable has the work that fails only when its model is saved.
	unstorable map[subjectAt]bool
}

type subjectAt struct {
	Subject
	position int64
}

// Allows reports whether to go past the failure.
func (p *PassOver) Allows(failed *fold.Error) bool {
	subject, ok := subjectOf(failed.Work)
	if !ok || !p.Rehearsing {
		return ok && failed.Work.Message.Event.Position < p.cured[subject]
	}
	if p.open == nil {
		p.open = map[Subject]*fold.Error{}
	}
	m, earlier := &failed.Work.Message, p.open[subject]
	if earlier != nil && !supersedes(m, &earlier.Work.Message) {
		return true
	}
	if earlier != nil {
		p.cure(subject, m.Event.Position)
	}
	m.Targets = slices.Clone(m.Targets) // which last only for a batch
	p.open[subject] = failed
	return true
}

// supersedes reports whether a message comes of a later change to the same upstream model.
func supersedes(m, earlier *fold.Message) bool {
	sameModel := m.Replaceable || m.Origin.Source == earlier.Origin.Source && m.Origin.Key == earlier.Origin.Key
	return m.Event.Position > earlier.Event.Position && sameModel
}

// Withheld notes work that has a dead letter. It has failed in its turn, and so counts as a later change too.
func (p *PassOver) Withheld(subject Subject, m *fold.Message) {
	if failed := p.open[subject]; failed != nil && supersedes(m, &failed.Work.Message) {
		delete(p.open, subject)
		p.cure(subject, m.Event.Position)
	}
}

// Succeeded notes work on a subject that has not failed.
func (p *PassOver) Succeeded(subject Subject, position int64) {
	if len(p.open) == 0 {
		return
	}
	position = max(position, p.Late)
	if failed := p.open[subject]; failed != nil && failed.Work.Message.Event.Position <= position {
		delete(p.open, subject)
		p.cure(subject, position)
	}
}

func (p *PassOver) cure(subject Subject, position int64) {
	if p.cured == nil {
		p.cured = map[Subject]int64{}
	}
	p.cured[subject] = max(p.cured[subject], position)
}

// Open returns a rehearsal's failure of the subject, unless that has been cured.
func (p *PassOver) Open(subject Subject) *fold.Error { return p.open[subject] }

// FirstOpen returns the earliest of those, or nil.
func (p *PassOver) FirstOpen() (first *fold.Error) {
	for _, failed := range p.open {
		if first == nil || failed.Work.Message.Event.Position < first.Work.Message.Event.Position {
			first = failed
		}
	}
	return first
}

// Unstorable reports whether some work is to count as failed, and be passed over, as its store would refuse the result.
func (p *PassOver) Unstorable(subject Subject, position int64) bool {
	return len(p.unstorable) > 0 && p.unstorable[subjectAt{subject, position}] && (p.Rehearsing || position < p.cured[subject])
}

// Covers reports whether a Curable failure is passed over.
func (p *PassOver) Covers(f *Failure) bool {
	subject, _ := subjectOf(f.Curable.Work)
	return f.Event.Position < p.cured[subject] && (!f.Unstorable || p.unstorable[subjectAt{subject, f.Event.Position}])
}

// Rehearsal returns a PassOver that looks for the cure of a Curable failure, and of any others that it meets.
func (p *PassOver) Rehearsal(f *Failure) PassOver {
	rehearsal := PassOver{Rehearsing: true, unstorable: map[subjectAt]bool{}}
	maps.Copy(rehearsal.unstorable, p.unstorable)
	rehearsal.Allows(f.Curable)
	if subject, _ := subjectOf(f.Curable.Work); f.Unstorable {
		rehearsal.unstorable[subjectAt{subject, f.Event.Position}] = true
	}
	return rehearsal
}

// Learn takes over what a rehearsal has found, and returns for how many subjects that is a cure.
func (p *PassOver) Learn(rehearsal PassOver) int {
	for subject, position := range rehearsal.cured {
		p.cure(subject, position)
	}
	p.unstorable = rehearsal.unstorable
	return len(rehearsal.cured)
}

// Passed forgets what concerns only the positions up to this one.
func (p *PassOver) Passed(position int64) {
	maps.DeleteFunc(p.cured, func(_ Subject, cure int64) bool { return cure <= position })
	maps.DeleteFunc(p.unstorable, func(work subjectAt, _ bool) bool { return work.position <= position })
}
