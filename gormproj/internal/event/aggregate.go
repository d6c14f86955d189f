package event

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/keys"
)

// idType describes the aggregate ids of one Go type.
type idType struct {
	Go     reflect.Type
	fields []string // the field names of a composite id, in encoded order; nil for a simple id
}

func describeID(t reflect.Type) idType {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return idType{t, keys.PartNames(t)}
}

// specific reports whether the type is the app's own, such as AccountID, and so identifies one kind of
// aggregate. A plain string, UUID or time does not.
func (t idType) specific() bool {
	return t.Go.PkgPath() != "" && t.Go.Kind() != reflect.Interface &&
		t.Go != reflect.TypeFor[uuid.UUID]() && t.Go != reflect.TypeFor[time.Time]()
}

// sameFields reports whether both have the same field names in any order, or neither has any.
func (t idType) sameFields(other idType) bool { return sameElements(t.fields, other.fields) }

func sameElements(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// byField splits an encoded composite id into its parts, by field name.
func (t idType) byField(encoded string) map[string]string {
	named := map[string]string{}
	for i, part := range parts(encoded) {
		named[t.fields[i]] = part
	}
	return named
}

// parts splits an encoded composite id into its JSON strings, without unquoting them.
func parts(encoded string) []string {
	var raw []json.RawMessage
	if json.Unmarshal([]byte(encoded), &raw) != nil {
		return nil
	}
	split := make([]string, len(raw))
	for i, part := range raw {
		split[i] = string(part)
	}
	return split
}

// Aggregate identifies the events of one aggregate. The log stores only an event's first aggregate id,
// without its type or field names, so SQL alone cannot find them. The caller selects candidates by
// CandidatesOfAny, decodes each, and asks Owns.
type Aggregate struct {
	id      idType
	encoded string
	types   []*Type // the event types that have an aggregate id
	// knownType and knownFields say that some event's id has the same Go type, or the same field names.
	knownType, knownFields bool
}

// maxReordered is the most fields for which Candidates list every order. Six fields have 720 orders.
const maxReordered = 6

// Aggregate returns the Aggregate for an id of any key type.
func (r *Registry) Aggregate(id any) (*Aggregate, error) {
	encoded, err := keys.Encode(id)
	if err != nil {
		return nil, err
	}
	return r.aggregate(describeID(reflect.TypeOf(id)), encoded), nil
}

// AggregatesEncodedAs returns each Aggregate that an id in its stored encoding may stand for.
// The encoding of a composite has no field names, so it may be that of several events' ids.
func (r *Registry) AggregatesEncodedAs(encoded string) []*Aggregate {
	text := reflect.TypeFor[string]()
	all, count := []*Aggregate{r.aggregate(idType{Go: text}, encoded)}, len(parts(encoded))
	for _, t := range slices.Concat(r.Types, r.rowTypes()) {
		listed := slices.ContainsFunc(all, func(a *Aggregate) bool { return slices.Equal(a.id.fields, t.id.fields) })
		if !listed && len(t.id.fields) == count {
			all = append(all, r.aggregate(idType{text, t.id.fields}, encoded))
		}
	}
	return all
}

func (r *Registry) aggregate(id idType, encoded string) *Aggregate {
	a := &Aggregate{id: id, encoded: encoded}
	for _, t := range slices.Concat(r.Types, r.rowTypes()) {
		if t.aggregate == nil {
			continue
		}
		a.types = append(a.types, t)
		a.knownType = a.knownType || t.id.Go == a.id.Go
		a.knownFields = a.knownFields || t.id.sameFields(a.id)
	}
	return a
}

// permutations returns the composite ids that begin with first, and go on with rest in any order.
func permutations(first, rest []string) (all []string) {
	if len(rest) == 0 {
		return []string{"[" + strings.Join(first, ",") + "]"}
	}
	for i := range rest {
		all = append(all, permutations(slices.Concat(first, rest[i:i+1]), slices.Concat(rest[:i], rest[i+1:]))...)
	}
	return all
}

// Owns reports whether a decoded event belongs to the aggregate. stored is the event's aggregate column in
// the log.
func (a *Aggregate) Owns(t *Type, event any, stored string) (bool, error) {
	if t.aggregate == nil { // the type has no id today, but may have had one when the event was stored
		return stored == a.encoded, nil
	}
	if a.knownType && a.id.specific() && t.id.specific() && t.id.Go != a.id.Go {
		return false, nil
	}
	ids, err := t.aggregate(event, nil, nil)
	if err != nil {
		return false, err
	}
	if a.id.fields == nil || t.id.fields == nil || !a.knownFields { // field names cannot be matched, so compare encodings
		return stored == a.encoded || slices.Contains(ids, a.encoded), nil
	}
	if !t.id.sameFields(a.id) {
		return false, nil
	}
	wanted := a.id.byField(a.encoded)
	if slices.ContainsFunc(ids, func(id string) bool { return maps.Equal(t.id.byField(id), wanted) }) {
		return true, nil
	}
	// An upcaster may have given the event another id than it was stored under.
	return stored == a.encoded && (len(ids) == 0 || !sameElements(parts(ids[0]), parts(stored))), nil
}

// CheckShape fails if no registered event has an aggregate id of this form. Use it to explain why no events
// were found.
func (a *Aggregate) CheckShape() error {
	if a.knownFields {
		return nil
	}
	var known []string
	for _, t := range a.types {
		if t.id.Go.Kind() == reflect.Interface && a.id.fields == nil {
			return nil
		}
		known = append(known, t.id.Go.String())
	}
	if known == nil {
		return fmt.Errorf("no registered event has an aggregate id: tag a field `proj:%q`", "aggregateId")
	}
	slices.Sort(known)
	return fmt.Errorf("no registered event has an aggregate id like %s: pass one of %s", a.id.Go, strings.Join(slices.Compact(known), ", "))
}
