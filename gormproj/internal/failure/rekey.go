package failure

import (
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// followKeys moves a message's verdict to its present keys, if a change of code or a redaction has left it none of those that its letters name.
// A retained copy of an upstream's letter comes before the upstream's own, as it knows which listeners are still owed.
func (v *Verdicts) followKeys(stage *plan.Plan, m *fold.Message) {
	at := v.byPosition[m.Event.Position]
	if at == nil || m.Route.Role != "" || len(m.Targets) == 0 {
		return
	}
	path := m.Path()
	present := at.byWork[workID{stage.Name, path, m.Targets[0].Key, true}]
	if present != nil && (present.retained || stage == v.Own) {
		return
	}
	keys, err := m.Route.Keys(m.Value, m.Event, nil) // the targets are only those in scope
	if err != nil || len(keys) == 0 {
		return
	}
	former := at.strayed(stage.Name, path, keys, true)
	if former == nil {
		former = at.strayed(stage.Name, path, keys, false)
	}
	if former == nil {
		return
	}
	moved := *former
	moved.Key, moved.Keys, moved.Tenant = keys[0], keys, m.Tenant(stage)
	for _, key := range keys {
		at.byWork[workID{stage.Name, path, key, true}] = &moved
	}
}

// strayed returns the first of a stage's verdicts on the message, or of its retained ones, unless one of those is for some of the keys.
// It leaves out late work, which is then applied in its place.
func (at *positionVerdicts) strayed(stage, path string, keys []string, onlyRetained bool) (first *verdict) {
	counts := func(known *verdict) bool { return known != nil && (known.retained || !onlyRetained) }
	for _, key := range keys {
		if counts(at.byWork[workID{stage, path, key, true}]) {
			return nil
		}
	}
	for id, known := range at.byWork {
		if id.stage == stage && id.path == path && id.keyed && counts(known) && !known.late && (first == nil || known.Seq < first.Seq) {
			first = known
		}
	}
	return first
}
