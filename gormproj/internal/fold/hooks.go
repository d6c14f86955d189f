package fold

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/shape"
)

const hookSite = "GORM hook"

func (f *Folder) hook(call func(*gorm.DB) error) error {
	f.site = hookSite
	return f.Host.Hook(f.Plan, f.message, call)
}

func (f *Folder) beforeSave(model *Model) error {
	hooks := f.Plan.Shape.Hooks
	if hooks == nil {
		return nil
	}
	if err := f.hook(func(tx *gorm.DB) error { return hooks.Before(tx, model.Value, model.change()) }); err != nil {
		return err
	}
	return f.Plan.CheckKey(model.Value, model.Key)
}

// AfterSave calls the hooks that follow the write of a changed model. Its error is an *Error.
func (f *Folder) AfterSave(model *Model) error {
	hooks := f.Plan.Shape.Hooks
	if hooks == nil {
		return nil
	}
	value, change := model.Settled(), model.lastChange
	switch {
	case value == nil:
		value = model.final
	case !model.Stored: // later events may have updated it since
		change = shape.Created
	}
	value = deep.Copy(value) // what the hook changes is not stored, so the next event must not see it
	err := Protect(func() error {
		return f.Host.Hook(f.Plan, &model.Cause.Message, func(tx *gorm.DB) error { return hooks.After(tx, value, change) })
	})
	if err != nil {
		return &Error{*model.Cause, fmt.Errorf("%s: %w", hookSite, err)}
	}
	return nil
}
