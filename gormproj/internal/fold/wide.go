package fold

import "github.com/projections/projections/gormproj/internal/deep"

// wideFanOut is the number of keys from which copying the event for each of them costs more than runWide does.
const wideFanOut = 16

// runWide gives all the targets one copy of the event, and then detaches each model from it.
// If the listener turns out to have changed the event, it starts again with a copy for each.
func (f *Folder) runWide(index int, m *Message) error {
	step := m.Route.Steps[index]
	before := make([]any, len(m.Targets))
	for i, target := range m.Targets {
		if !f.runs(step.Listener, target.Mode) {
			continue
		}
		f.target = i
		if err := f.ensureOpen(target.Model); err != nil {
			return err
		}
		before[i] = deep.Copy(target.Model.Value)
	}
	sharing := step
	sharing.Call, f.call.Value = step.Shared, deep.Copy(m.Value)
	err := f.runOnTargets(sharing, index, m)
	changedEvent := !deep.Equal(f.call.Value, m.Value)
	f.call.Value = m.Value
	for i, target := range m.Targets {
		switch {
		case before[i] == nil:
		case changedEvent:
			target.Model.Value = before[i]
		default:
			target.Model.Value = deep.Copy(target.Model.Value)
		}
	}
	if changedEvent {
		return f.runOnTargets(step, index, m)
	}
	return err
}
