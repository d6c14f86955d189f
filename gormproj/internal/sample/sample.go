// Package sample tells what a build's functions do, so that another build can find out whether its own do the same.
//
// A sample has many cases. Each is some of the log's events that share keys, folded in memory from empty
// models. Most are small, and some have a model's whole history. Only the events' positions are kept,
// with short digests of the models after each.
package sample

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Sample is stored as JSON.
type Sample struct {
	// Through is the position up to which it covers the log. All its cases but the last Recent ones
	// were drawn up to Drawn, by the indexes of members that followed the rebuild with the ID Rebuilt.
	Through int64    `json:"through"`
	Drawn   int64    `json:"drawn,omitempty"`
	Rebuilt int64    `json:"rebuilt,omitempty"`
	Recent  int      `json:"recent,omitempty"`
	Columns []Column `json:"columns"`
	Cases   [][]Step `json:"cases"`
	// Impure has the columns in which the build has given two results, and Impurity says where it first did.
	Impure   []Column `json:"impure,omitempty"`
	Impurity string   `json:"impurity,omitempty"`
}

// Column is one thing that a Step has a digest of: a stored field of one stage's models, or else keysField or modelsField.
type Column struct {
	Stage string `json:"stage"`
	Field string `json:"field"`
}

// No stored field can have these names.
const (
	keysField   = `"keys"`   // the keys that the event was routed to
	modelsField = `"models"` // the keys that have a model
	// uncalledField is in no column, but in a mismatch of Listeners.
	uncalledField = `"uncalled"`
)

// Step is one event of a case.
type Step struct {
	Position int64 `json:"p"`
	// Input is a digest of the stored event, which a redaction changes.
	Input uint16 `json:"i"`
	Listeners
	// Digests has two bytes for each column. That is too few to tell anything of a value by.
	Digests []byte `json:"d"`
}

// Listeners counts those that a replay may run for an event. Uncalled are the ones that take a context or a *gorm.DB, which a sample leaves out.
type Listeners struct {
	Called   int `json:"c,omitempty"`
	Uncalled int `json:"u,omitempty"`
}

func (s Step) digest(column int) uint16 { return binary.BigEndian.Uint16(s.Digests[2*column:]) }

func (s *Sample) positions() (all []int64) {
	for _, steps := range s.Cases {
		for _, step := range steps {
			all = append(all, step.Position)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// isDamaged reports whether some of its events have been redacted or removed.
func (s *Sample) isDamaged(ctx context.Context, q dialect.Querier) (bool, error) {
	events, err := eventlog.Sampled(ctx, q, s.positions())
	if err != nil {
		return false, err
	}
	inputs := map[int64]uint16{}
	for i := range events {
		inputs[events[i].Position] = inputOf(&events[i])
	}
	return slices.ContainsFunc(slices.Concat(s.Cases...), func(step Step) bool {
		input, found := inputs[step.Position]
		return !found || input != step.Input
	}), nil
}

// load returns an empty Sample for a build that has none.
func load(ctx context.Context, q dialect.Querier, name, id string) (*Sample, error) {
	s := &Sample{}
	encoded, err := build.ReadSample(ctx, q, name, id)
	if len(encoded) > 0 {
		err = json.Unmarshal(encoded, s)
	}
	return s, err
}
