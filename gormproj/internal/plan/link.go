package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/keys"
)

// Link leads from a model or an event to the upstream's model that it refers to.
type Link struct {
	Source *Plan
	// Label names the Join or the Lookup in errors.
	Label string
	// Optional is set if the app takes the view by pointer, which is nil where there is no model.
	Optional bool

	key      keys.Extractor
	view     reflect.Type
	flatView bool
	// fields is nil if the view is the model's own type.
	fields []viewField
}

// viewField has a field's index in the view and in the model.
type viewField struct{ to, from []int }

// Key returns the key that root, a pointer to a model or an event, refers to. ok is false if the reference is nil.
// tenant is root's. scratch may be nil, and otherwise spares an allocation.
func (l *Link) Key(root any, tenant string, scratch []string) (key string, ok bool, err error) {
	found, err := l.key(root, nil, scratch[:0])
	switch {
	case err != nil || len(found) == 0:
		return "", false, err
	case len(found) > 1:
		return "", false, fmt.Errorf("the reference gives %d keys, but must give one", len(found))
	case l.Source.Tenanted():
		key, err = l.Source.Shape.Key.JoinTenant(tenant, found[0])
		return key, err == nil, err
	}
	return found[0], true, nil
}

// View returns a pointer to the app's view of the model, which shares nothing with it. The model may be nil.
func (l *Link) View(model any) any { return l.ViewInto(model, nil) }

// ViewInto is View, but may overwrite an earlier result, unless the app may have kept that.
func (l *Link) ViewInto(model, earlier any) any {
	switch {
	case model == nil && l.Optional:
		return nil
	case model == nil:
		return reflect.New(l.view).Interface()
	case l.view == l.Source.Model:
		return deep.Copy(model)
	}
	view, source := reflect.ValueOf(earlier), reflect.ValueOf(model).Elem()
	if earlier == nil || l.Optional {
		view = reflect.New(l.view)
	} else {
		view.Elem().SetZero()
	}
	for _, field := range l.fields {
		if value, err := source.FieldByIndexErr(field.from); err == nil { // or else it is inside a nil embedded pointer
			view.Elem().FieldByIndex(field.to).Set(value)
		}
	}
	if l.flatView {
		return view.Interface()
	}
	return deep.Copy(view.Interface())
}

// newLink returns nil after reporting a problem. kind is "Join" or "Lookup", and root the type that the reference is on.
func (c *compiler) newLink(kind string, reference listener.Reference, root reflect.Type, plans []*Plan) *Link {
	l := &Link{Label: kind + " at " + reference.Site, view: reference.View}
	l.Source = c.publisherOf(l.Label, reference.Upstream, plans)
	if l.Source == nil {
		return nil
	}
	if l.Source.Tenanted() && !c.Tenanted() {
		c.problem(`%s reads %s, which is kept per tenant, into a model that all tenants share: give that a field tagged proj:"tenant" too`, l.Label, l.Source.Model)
		return nil
	}
	if l.view.Kind() == reflect.Pointer && l.view.Name() == "" {
		l.Optional, l.view = true, l.view.Elem()
	}
	l.flatView = deep.Flat(l.view)
	var keyProblem error
	l.key, keyProblem = keys.Reference(root, reference.Expression, l.Source.Shape.OwnKey)
	if err := errors.Join(keyProblem, l.matchView()); err != nil {
		c.report(l.Label+": ", err)
		return nil
	}
	c.related, c.read = append(c.related, l.Source), append(c.read, l.Source)
	return l
}

// publisherOf returns the projection that publishes the model, or nil after reporting a problem.
func (c *compiler) publisherOf(label string, model reflect.Type, plans []*Plan) *Plan {
	i := slices.IndexFunc(plans, func(other *Plan) bool { return other.Model == model })
	switch {
	case i < 0:
		c.problem("%s reads %s, which is no projection's model: name a model's struct type, and register its projection or, "+
			"if it is one of the app's own tables, register gormproj.Track[%[2]s](name)", label, model)
	case plans[i] == c.Plan:
		c.problem("%s reads the projection's own model, which is a cycle: keep what it reads in a second projection", label)
	case !plans[i].Publish:
		c.problem("%s reads %s, but projection %q does not publish its model: add gormproj.PublishState() there", label, model, plans[i].Title)
	case plans[i].Shape != nil: // or else that projection has reported its problem
		return plans[i]
	}
	return nil
}

func (l *Link) matchView() error {
	switch {
	case l.view == l.Source.Model:
		return nil
	case l.view.Kind() != reflect.Struct:
		return fmt.Errorf("it takes %s: take %s, a struct with some of its fields, or a pointer to either", l.view, l.Source.Model)
	}
	return errors.Join(l.matchFields(l.view, nil)...)
}

// matchFields pairs the fields of the view, or of a struct that it embeds, with the model's of the same name.
func (l *Link) matchFields(t reflect.Type, parent []int) (problems []error) {
	model := l.Source.Model
	for field := range t.Fields() {
		index := slices.Concat(parent, field.Index)
		theirs, found := model.FieldByName(field.Name)
		stored := l.Source.Shape.Field(field.Name)
		switch {
		case field.Anonymous && field.Type.Kind() == reflect.Struct && (!found || !field.IsExported()):
			problems = append(problems, l.matchFields(field.Type, index)...)
		case !field.IsExported():
			problems = append(problems, fmt.Errorf("field %s would never be set: export it", field.Name))
		case !found:
			problems = append(problems, fmt.Errorf("%s has no field %s: rename or remove it", model, field.Name))
		case !theirs.Type.AssignableTo(field.Type):
			problems = append(problems, fmt.Errorf("field %s is a %s, but %s has a %s: use that type", field.Name, field.Type, model, theirs.Type))
		case stored != nil && stored.ReadOnly:
			problems = append(problems, fmt.Errorf("the database computes %s.%s, so it would always be zero here: take the fields that it is computed from", model, field.Name))
		default:
			l.fields = append(l.fields, viewField{to: index, from: theirs.Index})
		}
	}
	return problems
}
