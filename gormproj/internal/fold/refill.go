package fold

import "github.com/projections/projections/gormproj/internal/deep"

// A refill has one target, and finishes its model at once. If that stays as it was, it counts as untouched.

// Refresh passes the target's model, if it exists, to change.
func (f *Folder) Refresh(m *Message, change func(*Model) error) error {
	if m.Targets[0].Model.Value == nil {
		return nil
	}
	return f.end(f.attempt(f.begin(m).Targets[0], func(target Target) error {
		model := target.Model
		if err := f.open(model); err != nil {
			return err
		}
		model.open = false
		before := model.former
		if f.Plan.Shape.Hooks != nil { // AfterFind may have changed it
			before = deep.Copy(model.Value)
		}
		if err := change(model); err != nil {
			return err
		}
		return f.concludeIfChanged(target, before)
	}))
}

// Remake replaces the target's model by the one that build returns, or deletes it if that is nil.
func (f *Folder) Remake(m *Message, build func(key string, former any) (any, error)) error {
	return f.end(f.attempt(f.begin(m).Targets[0], func(target Target) error {
		model := target.Model
		fresh, err := build(model.Key, model.Value)
		switch {
		case err != nil || fresh == nil && model.Value == nil:
			return err
		case fresh != nil:
			model.unsettled, model.existed, model.deleting = true, model.Value != nil, false
			model.former, model.Value = model.Value, fresh
			return f.concludeFresh(target)
		}
		if err := f.open(model); err != nil {
			return err
		}
		model.open, model.deleting = false, true
		return f.conclude(target)
	}))
}

func (f *Folder) concludeIfChanged(target Target, before any) error {
	if f.countsAsChange() {
		return f.conclude(target)
	}
	f.site = ""
	if err := f.Plan.Shape.SettleValues(target.Model.Value, f.Evaluate); err != nil {
		return err
	}
	if deep.Equal(before, target.Model.Value) {
		target.Model.restore()
		return nil
	}
	return f.conclude(target)
}

// concludeFresh runs the hooks before it compares, as the former model has had them.
func (f *Folder) concludeFresh(target Target) error {
	model, of := target.Model, f.Plan.Shape
	if model.existed {
		of.InheritCreation(model.former, model.Value)
	}
	if err := f.beforeSave(model); err != nil {
		return err
	}
	f.site = ""
	if !model.existed || f.countsAsChange() {
		return f.settle(target)
	}
	if err := of.SettleValues(model.Value, f.Evaluate); err != nil {
		return err
	}
	stamped := model.Value
	if of.HasTimestamps() {
		stamped = deep.Copy(stamped)
		of.InheritTimestamps(model.former, stamped)
	}
	if deep.Equal(model.former, stamped) {
		model.restore()
		return nil
	}
	return f.settle(target)
}

// countsAsChange reports whether the refill moves UpdatedAt even if it changes nothing else, so that it
// does not matter which were postponed. A dead letter's never is, and would take UpdatedAt back.
func (f *Folder) countsAsChange() bool {
	return f.Plan.MayPostpone && f.Plan.Shape.HasTimestamps() && f.message.Origin.StoredPath == ""
}

// attempt does work that ends with the model finished. If that fails and is passed over, the model stays as it was before the event.
func (f *Folder) attempt(target Target, work func(Target) error) error {
	if !f.Plan.PassesOver(f.message.Route.Role) {
		return work(target)
	}
	err := Protect(func() error { return work(target) })
	if passOver := f.Relations.Attempted(f.work(), err); passOver {
		target.Model.restore()
		return nil
	}
	return err
}
