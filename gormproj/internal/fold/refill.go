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
			return f.concludeIfChanged(target, model.former)
		}
		if err := f.open(model); err != nil {
			return err
		}
		model.open, model.deleting = false, true
		return f.conclude(target)
	}))
}

func (f *Folder) concludeIfChanged(target Target, before any) error {
	model := target.Model
	// Timestamps must not depend on which refills were postponed.
	if before == nil || f.Plan.MayPostpone && f.Plan.Shape.HasTimestamps() {
		return f.conclude(target)
	}
	f.site = ""
	if err := f.Plan.Shape.SettleValues(model.Value, f.Evaluate); err != nil {
		return err
	}
	if deep.Equal(before, model.Value) {
		model.restore()
		return nil
	}
	return f.conclude(target)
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
