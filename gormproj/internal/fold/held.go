package fold

import (
	"cmp"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// A projection with relations holds its models open until the event ends, and so publishes each once.

// EndEvent finishes the models that the event's messages have reached. Its error is an *Error.
func (f *Folder) EndEvent() error {
	for i := range f.held {
		first := &f.held[i]
		f.begin(&first.Message)
		f.target = first.Target
		if err := f.attempt(first.Message.Targets[first.Target], f.finish); err != nil {
			return f.Interrupt(err)
		}
	}
	f.Abandon()
	return nil
}

// Abandon forgets the event in progress.
func (f *Folder) Abandon() {
	for _, first := range f.held {
		first.Message.Targets[first.Target].Model.open = false
	}
	clear(f.held)
	f.message, f.held, f.Models.Held = nil, f.held[:0], false
}

// beginHeld readies the targets that an earlier message of the same event has left open.
func (f *Folder) beginHeld(m *Message) (err error) {
	for i, target := range m.Targets {
		if model := target.Model; model != nil && model.open && model.deleting {
			f.target, f.site, model.deleting = i, f.Plan.InitLabel, false
			model.Value, err = f.Plan.NewModel(model.Key) // as it would be if the deletion had been saved
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Edit opens each target's model, which it creates if need be, and passes it to change.
func (f *Folder) Edit(m *Message, change func(*Model) error) error {
	return f.end(f.eachTarget(f.begin(m), func(target Target) error {
		if err := f.ensureOpen(target.Model); err != nil {
			return err
		}
		return change(target.Model)
	}))
}

// Tally calls the steps of a group's route on a model, which need not be one of the Models.
func (f *Folder) Tally(route *plan.Route, member, model any) error {
	f.call = listener.Call{Value: member, Model: model}
	for _, step := range route.Steps {
		if err := f.invoke(step); err != nil {
			return err
		}
	}
	return nil
}

// Replace gives the message's one target a settled value that was made elsewhere, or none.
func (f *Folder) Replace(m *Message, value any) error {
	if value != nil {
		value = deep.Copy(value)
	}
	return f.Put(m, value)
}

// Put is Replace for a value that nobody changes, as no listener works on the models.
func (f *Folder) Put(m *Message, value any) error {
	model := m.Targets[0].Model
	if deep.Equal(model.Value, value) {
		return nil
	}
	return f.Restate(m, cmp.Or(value, model.Value), value == nil)
}

// Restate is Put, and publishes the value even if the model stays as it was. That of a deletion is the last.
func (f *Folder) Restate(m *Message, value any, deleted bool) error {
	model := m.Targets[0].Model
	model.former, model.existed, model.deleting = model.Value, model.Value != nil, deleted
	model.Value = value
	return f.end(f.keep(f.begin(m).Targets[0]))
}
