package event

import (
	"slices"
	"strings"
)

// Candidates describes to SQL the events that may concern one aggregate or key: those
// that meet any of its tests. The caller decodes each to find out whether it does.
type Candidates struct {
	// IDs are stored aggregate ids.
	IDs []string
	// WithoutID are names whose events count if they were stored without an aggregate id.
	WithoutID []string
	// Whole are names whose events all count. Finding them takes a scan of the log.
	Whole []string
	// ByID are the forms that the IDs rely on. An event with such a name counts if its own form may have given it another id.
	ByID []Form
}

// CandidatesOf returns Candidates for an encoded id, to which the event types have yet to be added.
func CandidatesOf(encoded string) Candidates {
	c := Candidates{IDs: []string{encoded}}
	if split := parts(encoded); 1 < len(split) && len(split) <= maxReordered { // an event may have its fields in another order
		c.IDs = append(c.IDs, permutations(nil, split)...)
	}
	if strings.Contains(encoded, `\u000`) {
		for _, id := range c.IDs {
			c.IDs = append(c.IDs, asInTriggers.Replace(id))
		}
	}
	return c
}

// asInTriggers spells a composite key's control characters as the databases' JSON functions do.
var asInTriggers = strings.NewReplacer(`\\`, `\\`, `\u0008`, `\b`, `\u0009`, `\t`, `\u000a`, `\n`, `\u000c`, `\f`, `\u000d`, `\r`)

// AddByID adds a type whose events are wanted if their aggregate id is among the IDs.
func (c *Candidates) AddByID(t *Type) {
	if t.severalIDs || t.Moved || len(t.id.fields) > maxReordered || t.Rows != nil && !t.Rows.Indexed {
		c.AddWhole(t)
		return
	}
	if t.Rows != nil { // each has its id, and no form
		return
	}
	c.WithoutID, c.ByID = append(c.WithoutID, t.Name), append(c.ByID, t.Forms[0])
	c.Whole = append(c.Whole, t.Names()[1:]...) // a former type may have had another id
}

// AddWhole adds a type whose events may all be wanted.
func (c *Candidates) AddWhole(t *Type) { c.Whole = append(c.Whole, t.Names()...) }

// CandidatesOfAny returns the events that may belong to one of the aggregates, whose ids have
// one encoding, as the registered types define their ids today.
func CandidatesOfAny(aggregates []*Aggregate) Candidates {
	c := CandidatesOf(aggregates[0].encoded)
	for _, t := range aggregates[0].types {
		if slices.ContainsFunc(aggregates, func(a *Aggregate) bool { return t.id.sameFields(a.id) }) {
			c.AddByID(t)
		}
	}
	return c
}
