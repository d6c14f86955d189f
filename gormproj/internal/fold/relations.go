package fold

import (
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Relations is what the kernel needs of its caller for joins and groups.
type Relations interface {
	// Upstream returns an upstream's model as it stands after the present event, or nil. It must not be changed.
	Upstream(source *plan.Plan, key string) (any, error)
	// Refer notes that the model with the key now refers, or no longer refers, to an upstream's model through a join.
	Refer(join int, upstreamKey, key string, refers bool)
	// AddMembers changes the number of a group's members, and returns it.
	AddMembers(key string, change int64) (int64, error)
}

// EndEvent finishes the models that the event's messages have reached, if the plan HoldsModels. Its error is an *Error.
func (f *Folder) EndEvent() error {
	for i := range f.held {
		first := &f.held[i]
		f.message, f.target, f.site = &first.Message, first.Target, ""
		if err := f.finish(first.Message.Targets[first.Target]); err != nil {
			return f.Interrupt(err)
		}
	}
	f.Abandon()
	return nil
}

// Holding reports whether some models wait for EndEvent.
func (f *Folder) Holding() bool { return len(f.held) > 0 }

// Abandon forgets the event in progress.
func (f *Folder) Abandon() {
	clear(f.held)
	f.message, f.held = nil, f.held[:0]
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

// countMember notes that the message's state has left or entered its groups.
func countMember(m *Message) {
	for _, target := range m.Targets {
		switch m.Route.Role {
		case plan.Retract:
			target.Model.newMembers--
		case plan.Add:
			target.Model.newMembers++
		}
	}
}

// deleteIfGone marks a model for deletion if a condition says so, or if it is a group without members.
func (f *Folder) deleteIfGone(model *Model) error {
	for _, condition := range f.Plan.DeleteWhen {
		f.site = "DeleteWhen at " + condition.Site
		model.deleting = model.deleting || condition.Holds(model.Value)
	}
	f.site = ""
	change := int64(model.newMembers)
	model.newMembers = 0
	if !f.Plan.CountsMembers() || change == 0 && model.existed {
		return nil
	}
	members, err := f.Relations.AddMembers(model.Key, change)
	model.deleting = members == 0
	return err
}

// fill runs every join on the model.
func (f *Folder) fill(model *Model) error {
	if f.views == nil {
		f.views = make([]any, len(f.Plan.Joins))
	}
	for i, join := range f.Plan.Joins {
		f.site = join.Label
		key, refers, err := join.KeyIn(model.Value, f.key[:])
		var upstream any
		if refers {
			upstream, err = f.Relations.Upstream(join.Source, key)
		}
		if err != nil {
			return err
		}
		f.views[i] = join.ViewInto(upstream, f.views[i])
		join.Fill(f.views[i], model.Value)
		if err := f.Plan.CheckKey(model.Value, model.Key); err != nil {
			return err
		}
	}
	f.site, model.filledAt = "", f.message.Event.Position
	return nil
}

// refill runs the joins on a model whose upstream has changed. A model that they leave as it was counts as untouched.
func (f *Folder) refill(target Target) error {
	model := target.Model
	if model.Value == nil || model.filledAt == f.message.Event.Position {
		return nil
	}
	if err := f.open(model); err != nil {
		return err
	}
	model.open = false
	before := model.former
	if f.Plan.Shape.Hooks != nil { // AfterFind may have changed it
		before = deep.Copy(model.Value)
	}
	if err := f.fill(model); err != nil {
		return err
	}
	if err := f.Plan.Shape.SettleValues(model.Value, f.Evaluate); err != nil {
		return err
	}
	if deep.Equal(before, model.Value) {
		model.Value, model.former, model.unsettled = model.former, nil, false
		return nil
	}
	return f.conclude(target)
}

// moveReferences tells the joins' indexes what the model refers to now, where that has changed.
func (f *Folder) moveReferences(model *Model) error {
	for i, join := range f.Plan.Joins {
		var was, is string
		var referred, refers bool
		if model.former != nil {
			was, referred, _ = join.KeyIn(model.former, f.key[:]) // one that gives no key was never indexed
		}
		if !model.deleting {
			var err error
			is, refers, err = join.KeyIn(model.Value, f.key[:])
			if err != nil {
				f.site = join.Label
				return err
			}
		}
		if referred == refers && was == is {
			continue
		}
		if referred {
			f.Relations.Refer(i, was, model.Key, false)
		}
		if refers {
			f.Relations.Refer(i, is, model.Key, true)
		}
	}
	return nil
}
