// Package relation keeps what joins and groups store beside the models: for a join, an index
// from each upstream model to the models that refer to it; for a group, its number of members.
// Both are kept as small models in an ordinary store, so they commit, and are rebuilt, with the rest.
package relation

import (
	"fmt"
	"reflect"

	gormschema "gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Members is the number of upstream models in a group. It is stored as JSON, under the group's key.
type Members struct {
	Count int64 `json:"count"`
}

// Storage names a store that a chain needs, and describes its models.
type Storage struct {
	// Name differs from every projection's. It is stored.
	Name  string
	Shape *shape.Shape
}

// IndexOf returns the storage of a projection's join.
func IndexOf(stage *plan.Plan, join int) Storage {
	return Storage{fmt.Sprintf("%s\x00join %d", stage.Name, join), nodeShape}
}

// MembersOf returns the storage of a projection's member counts.
func MembersOf(stage *plan.Plan) Storage { return Storage{stage.Name + "\x00members", membersShape} }

// StoragesOf returns all that the projection's chain needs.
func StoragesOf(p *plan.Plan) (all []Storage) {
	for _, stage := range p.Chain {
		for i := range stage.Joins {
			all = append(all, IndexOf(stage, i))
		}
		if stage.CountsMembers() {
			all = append(all, MembersOf(stage))
		}
	}
	return all
}

var nodeShape, membersShape = documentShape[node](), documentShape[Members]()

func documentShape[T any]() *shape.Shape {
	s, _ := shape.OfDocument(gormschema.NamingStrategy{}, reflect.TypeFor[T](), false, true) // these types have no problems
	return s
}
