package build

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Declaration is what can be told of a build without running it. It has no Go names, and is stored as JSON.
type Declaration struct {
	// Stages has those of the chain that have models, by name.
	Stages map[string]Stage `json:"stages,omitempty"`
	// Mirrored is the upstream of a mirror.
	Mirrored string `json:"mirrored,omitempty"`
	// Heard has the events that reach any listener.
	Heard []string `json:"heard,omitempty"`
	// Known are the names that the build has a type for, or knows to be obsolete.
	Known []string `json:"known,omitempty"`
}

// Stage is what decides one projection's rows, apart from its functions.
type Stage struct {
	Model *layout.Layout `json:"model"`
	Key   []string       `json:"key,omitempty"`
	// Replayed has the events that a replay folds into the models. It is true for those that delete one.
	Replayed map[string]bool `json:"replayed,omitempty"`
	// Joins and Collections are in their order, on which the names of their indexes depend.
	Joins       []Use `json:"joins,omitempty"`
	Collections []Use `json:"collections,omitempty"`
	// Uses has the other ways in which it takes upstreams.
	Uses       []Use `json:"uses,omitempty"`
	DeleteWhen bool  `json:"deleteWhen,omitempty"`
}

// Use is one way in which a stage takes an upstream.
type Use struct {
	Verb     string `json:"verb"`
	Upstream string `json:"upstream"`
	Detail   string `json:"detail,omitempty"`
}

// The verbs of a Use.
const (
	joins    = "joins"
	totals   = "totals"
	collects = "collects"
	takes    = "takes"
	madeFrom = "is made from"
	looksUp  = "looks up"
	listens  = "listens to"
)

func declare(p *plan.Plan, registry *event.Registry) Declaration {
	d := Declaration{Stages: map[string]Stage{}, Heard: p.Chain.Names(), Known: registry.Names()}
	if p.Mirrored != nil {
		d.Mirrored = p.Mirrored.Name
	}
	for _, stage := range p.Chain {
		if stage.Shape != nil {
			d.Stages[stage.Name] = declareStage(stage)
		}
	}
	return d
}

func declareStage(p *plan.Plan) Stage {
	s := Stage{Model: layout.Of(p.Model), Replayed: map[string]bool{}, DeleteWhen: len(p.DeleteWhen) > 0}
	if p.HasColumns() {
		s.Model = columnsOf(p.Shape)
	}
	for _, f := range p.Shape.KeyFields {
		s.Key = append(s.Key, storedName(p, f.Name))
	}
	if p.Global {
		s.Key = append(s.Key, "only "+p.Title)
	}
	for t, route := range p.Events {
		for _, name := range t.Names() {
			if route.Replayed() {
				s.Replayed[name] = deletes(route)
			}
		}
	}
	for i, join := range p.Joins {
		s.Joins = append(s.Joins, Use{joins, join.Source.Name, "on " + storedExpression(p, p.JoinDeclarations[i].Expression)})
	}
	for i, c := range p.Collections {
		s.Collections = append(s.Collections, Use{collects, c.Source.Name, describeIndex(c)})
		s.Uses = append(s.Uses, Use{takes, c.Source.Name, fmt.Sprintf("with the Limit %d in Collect number %d, after %d joins", c.Query.Limit, i+1, c.AfterJoins)})
	}
	for _, upstream := range p.Chain.Upstreams() {
		s.Uses = append(s.Uses, usesOf(p, upstream)...)
	}
	return s
}

var identifier = regexp.MustCompile(`[\pL_][\pL\pN_.]*`)

// storedExpression spells an expression on the projection's model with its stored names.
func storedExpression(p *plan.Plan, expression string) string {
	stored := identifier.ReplaceAllStringFunc(expression, func(name string) string { return storedName(p, name) })
	return strings.Join(strings.Fields(stored), " ")
}

// describeIndex has all that decides a collection's index. The query is a digest, as its values may be many.
func describeIndex(c *plan.Collection) string {
	digest := sha256.Sum256([]byte(c.Query.Describe(func(f *shape.Field) string { return storedName(c.Source, f.Name) })))
	return fmt.Sprintf("on %s%s%x", storedExpression(c.Source, c.Reference), beforeDigest, digest[:6])
}

const beforeDigest = " with the condition and order "

// withoutDigest returns what is worth showing.
func (u Use) withoutDigest() Use {
	u.Detail, _, _ = strings.Cut(u.Detail, beforeDigest)
	return u
}

func deletes(r *plan.Route) bool {
	return slices.ContainsFunc(r.Steps, func(s plan.Step) bool { return s.Replayed() && (s.Delete || s.Cascade) })
}

func usesOf(p, upstream *plan.Plan) (uses []Use) {
	add := func(has bool, verb string, deleting bool) {
		if has && deleting {
			uses = append(uses, Use{verb, upstream.Name, "and deletes models with it"})
		} else if has {
			uses = append(uses, Use{verb, upstream.Name, ""})
		}
	}
	route := p.States[upstream]
	add(route.Replayed(), listens, route.Replayed() && deletes(route))
	add(p.TallyOf(upstream) != nil, totals, p.CountsMembers())
	add(p.IsFrom(upstream), madeFrom, false)
	add(p.LooksUpIn(upstream), looksUp, false)
	return uses
}

// storedName returns that of the model's field with the Go name, or else the name.
func storedName(p *plan.Plan, name string) string {
	if f := p.Shape.Field(name); f != nil && p.HasColumns() {
		return f.Column
	}
	for stored, member := range layout.Members(p.Model) {
		if member.Name == name {
			return stored
		}
	}
	return name
}

var kindsOfColumns = map[shape.Class]layout.Kind{
	shape.String: layout.String, shape.Int: layout.Integer, shape.Float: layout.Number, shape.Bool: layout.Boolean, shape.Time: "time", shape.Bytes: layout.Bytes,
}

// columnsOf describes an entity as an object of its written columns and its children's tables.
func columnsOf(s *shape.Shape) *layout.Layout {
	l := &layout.Layout{Kind: layout.Object, Fields: map[string]*layout.Layout{}}
	for _, f := range s.Fields {
		switch {
		case f.ReadOnly:
		case f.SerializesToJSON():
			l.Fields[f.Column] = layout.Of(f.Type)
		default:
			l.Fields[f.Column] = &layout.Layout{Kind: kindsOfColumns[f.Class]}
		}
	}
	for _, child := range s.Children {
		l.Fields[child.Table] = &layout.Layout{Kind: layout.Array, Element: columnsOf(child.Shape)}
	}
	return l
}

// Replayed returns the names of the events that a replay folds at any stage.
func (d Declaration) Replayed() (names []string) {
	for _, stage := range d.Stages {
		names = slices.AppendSeq(names, maps.Keys(stage.Replayed))
	}
	return names
}
