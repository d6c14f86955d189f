// Package sample tells what a build's functions do, so that another build can find out whether its own do the same.
//
// A sample has many small cases. Each is some of the log's events that share keys, folded in memory from
// empty models. Only the events' positions are kept, with short digests of the models after each.
package sample

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Sample is stored as JSON.
type Sample struct {
	// Through is the position up to which it was drawn.
	Through int64    `json:"through"`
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

// load returns an empty Sample for a build that has none.
func load(ctx context.Context, q dialect.Querier, name, id string) (*Sample, error) {
	s := &Sample{}
	encoded, err := build.ReadSample(ctx, q, name, id)
	if len(encoded) > 0 {
		err = json.Unmarshal(encoded, s)
	}
	return s, err
}

// Renew draws the build's sample from the events that the live lane has applied, unless the stored one covers those and has
// not been redacted. It first folds the stored one again, which shows whether the build still gives the same results.
func Renew(ctx context.Context, p *projection.Projection) error {
	if !p.HasAuthors() || len(p.Code.Declaration.Stages) == 0 {
		return nil
	}
	if err := p.Code.Sampling.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.Code.Sampling.Release(1)
	db := p.Env.DB
	s, err := p.Records.Read(ctx, db)
	if err != nil || s.Revision == 0 {
		return err
	}
	stored, err := load(ctx, db, p.Name, p.Code.ID)
	if err != nil {
		return err
	}
	renewed, err := renew(ctx, p, stored, s.Applied(state.Live).End())
	if err == nil && renewed != stored {
		err = save(ctx, p, renewed)
	}
	if err != nil {
		return err
	}
	p.Code.Sampled.Store(renewed.Through)
	isNew := p.Code.Impurity.Set(renewed.Impurity)
	if isNew {
		p.Logger.Warn("impure", "reason", renewed.Impurity)
	}
	return nil
}

// renew returns stored itself if nothing has changed.
func renew(ctx context.Context, p *projection.Projection, stored *Sample, through int64) (*Sample, error) {
	l, err := newLab(ctx, p, p.Env.DB)
	if err != nil {
		return nil, err
	}
	renewed := *stored
	again, err := l.repeat(stored)
	if err != nil {
		return nil, err
	}
	renewed.noteImpurity(l, slices.Concat(again.mismatches...))
	catalog, err := eventlog.ReadCatalog(ctx, p.Env.DB)
	if err != nil {
		return nil, err
	}
	heard := catalog.Named(p.Code.Declaration.Replayed()...)
	if again.damaged || through < stored.Through || len(heard.Permanent(stored.Through, through)) > 0 {
		return &renewed, l.draw(&renewed, heard.Permanent(0, through), through)
	}
	renewed.Through = through
	if through == stored.Through && len(renewed.Impure) == len(stored.Impure) {
		return stored, nil
	}
	return &renewed, nil
}

// noteImpurity takes the mismatches between two runs of one build.
func (s *Sample) noteImpurity(l *lab, mismatches []mismatch) {
	for _, m := range mismatches {
		if m.failure != nil || slices.Contains(s.Impure, m.Column) { // a failure is delivery's to report
			continue
		}
		s.Impure = append(slices.Clip(s.Impure), m.Column)
		s.Impurity = cmp.Or(s.Impurity, l.describe(m, "gives two results for the same events").Reason)
	}
}

func save(ctx context.Context, p *projection.Projection, sample *Sample) error {
	encoded, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	return p.Env.DB.Atomically(ctx, func(tx *database.Tx) error {
		s, err := p.Records.Lock(ctx, tx) // so that no build becomes an author meanwhile
		if err != nil || s.Revision == 0 {
			return cmp.Or(err, p.NeverStarted())
		}
		peers, err := p.Peers(ctx, tx)
		if err != nil {
			return err
		}
		wanted := s.Builds()
		for _, peer := range peers.Present {
			wanted = append(wanted, peer.Build)
		}
		return p.Code.WriteSample(ctx, tx, p.Name, sample.Through, encoded, wanted)
	})
}
