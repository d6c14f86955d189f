package event

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/keys"
)

// Form is how a type writes or reads the events of one stored name. The log has the ID of each event's.
type Form struct {
	ID     int64
	Name   string
	Layout *layout.Layout
	// Aggregate says where the aggregate id comes from: some fields, by their JSON names, or a method. It is empty if there is none.
	Aggregate string
	// Type is nil in a form that was read from the database.
	Type *Type
}

func (t *Type) newForm(name string, payload reflect.Type) Form {
	f := Form{Name: name, Layout: layout.Of(payload), Aggregate: aggregateSource(payload), Type: t}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s %q", f.Name, f.Layout, f.Aggregate))
	f.ID = 1 + int64(binary.BigEndian.Uint64(sum[:])>>16) // 0 stands for an unknown form
	return f
}

// describeForms must follow the checks of the type.
func (t *Type) describeForms() (problems []error) {
	t.Forms = []Form{t.newForm(t.Name, t.Go)}
	for _, former := range t.Formers {
		t.Forms = append(t.Forms, t.newForm(former.Name, cmp.Or(former.From, t.Go)))
	}
	for _, path := range t.Dropped {
		if path == "" || !slices.ContainsFunc(t.Forms, func(f Form) bool { return !f.Layout.Has(path) }) {
			problems = append(problems, fmt.Errorf("DroppedField(%q) names no field that has gone: pass the JSON name of one that the type no longer has", path))
		}
	}
	return problems
}

func aggregateSource(payload reflect.Type) string {
	if payload.Kind() != reflect.Struct {
		return ""
	}
	fields, byMethod := keys.AggregateFields(payload)
	if byMethod {
		return "AggregateID()"
	}
	paths := make([]string, len(fields))
	for i, index := range fields {
		paths[i] = jsonPath(payload, index)
	}
	slices.Sort(paths)
	return strings.ToLower(strings.Join(paths, ",")) // as JSON finds names in any case
}

// jsonPath returns the JSON names that lead to the field with the index.
func jsonPath(t reflect.Type, index []int) string {
	for name, member := range layout.Members(t) {
		depth := len(member.Index)
		switch {
		case depth > len(index) || !slices.Equal(member.Index, index[:depth]):
		case depth == len(index):
			return name
		case member.Type.Kind() == reflect.Pointer:
			return name + "." + jsonPath(member.Type.Elem(), index[depth:])
		default:
			return name + "." + jsonPath(member.Type, index[depth:])
		}
	}
	return t.FieldByIndex(index).Name // an embedded struct, whose fields JSON promotes
}

// Misfiles reports whether a decoded event has another aggregate id than the one that it was stored with.
func (t *Type) Misfiles(event any, stored string) (moved bool) {
	if t.aggregate == nil {
		return false
	}
	defer func() { _ = recover() }() // the app's method may panic, which delivery reports
	ids, err := t.aggregate(event, nil, nil)
	return err == nil && len(ids) > 0 && !slices.Contains(CandidatesOf(ids[0]).IDs, stored)
}

// Unread returns the paths of a stored payload's fields that the type has no place for. encodedAgain
// is the event as the type writes it, which shows the fields of a type that encodes itself.
func (t *Type) Unread(name, payload, encodedAgain string) []string {
	form := t.Forms[slices.IndexFunc(t.Forms, func(f Form) bool { return f.Name == name })]
	lost := layout.Compare(layout.Observe([]byte(payload)), form.Layout).Lost
	if len(lost) == 0 {
		return nil
	}
	return slices.DeleteFunc(lost, layout.Observe([]byte(encodedAgain)).Has)
}

// NotDropped leaves out the paths of the fields that the type has dropped, and of those within them.
func (t *Type) NotDropped(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(t.Dropped, func(dropped string) bool {
			return strings.HasPrefix(strings.ToLower(path)+".", strings.ToLower(dropped)+".")
		})
	})
}

// UpcastLoses reports whether the events of the stored name are upcast, and that has left out some text of the payload.
func (t *Type) UpcastLoses(name, payload, encodedAgain string) bool {
	if !slices.Contains(t.UpcastNames(), name) {
		return false
	}
	kept := strings.ToLower(strings.Join(slices.Collect(maps.Keys(layout.Values(encodedAgain))), "\n"))
	for value := range layout.Values(payload) {
		if _, err := strconv.ParseFloat(value, 64); err != nil && !strings.Contains(kept, strings.ToLower(value)) { // numbers are often converted
			return true
		}
	}
	return false
}

// StoredAs returns one of the type's events as it is to replace one with the stored name. It keeps a former
// name, which another log's readers may still go by, unless that is upcast, and then says so.
func (t *Type) StoredAs(name string, e Encoded) (_ Encoded, upcast bool) {
	i := slices.Index(t.Names(), name)
	if i > 0 && t.Formers[i-1].Upcast == nil {
		e.Name, e.Form = name, t.Forms[i].ID
	}
	return e, i > 0 && e.Name != name
}
