package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/workset"
)

// Save writes the models that have changed, and the dead letters that have arisen. It follows Do, in the same
// transaction. The models are those after the position. backlog is set if further events are waiting.
func (p *Pipeline) Save(session host.Session, position int64, backlog bool) error {
	p.Host.Session, p.Host.Queried = session, true // so that a hook's SQL causes no flush
	p.models.Use(session.Ctx, session.Tx)
	return p.guard(func() error {
		if err := p.Finish(); err != nil {
			return err
		}
		if err := p.noteCured(); err != nil {
			return err
		}
		for i := range p.projection.Plan.Chain {
			if err := p.saveModels(i); err != nil {
				return unstorable(err)
			}
		}
		if err := p.models.SaveIndexes(session.Tx, backlog); err != nil {
			return err
		}
		if err := p.models.SaveRecords(session.Tx); err != nil {
			return err
		}
		if err := p.addOverrides(position); err != nil {
			return err
		}
		letters := p.Letters
		p.Letters = nil
		clear(p.retried)
		p.models.Trim(p.Host.MayHaveWritten())
		p.Host.Saved()
		return p.projection.Records.Record(session.Ctx, session.Tx, p.lane, letters...)
	})
}

// unstorable marks a failure that has come to light only as its model was saved.
func unstorable(err error) error {
	if failed, ok := errors.AsType[*failure.Failure](err); ok {
		failed.Unstorable = true
	}
	return err
}

// MergeIndexes leaves nothing in the indexes' journals. It must be called within Do.
func (p *Pipeline) MergeIndexes() error { return p.models.MergeIndexes(p.Host.Tx) }

// SpillIndexes saves the indexes whose changes take much memory. It must be called within Do.
func (p *Pipeline) SpillIndexes() error { return p.models.SpillIndexes(p.Host.Tx, true) }

// mustSave reports whether the Pipeline holds too much to take another batch.
func (p *Pipeline) mustSave() bool {
	return len(p.Letters) > workset.BatchKeys || p.Host.Full() || p.models.Full()
}

// spill saves, in the middle of an event, what is neither held open nor being read.
func (p *Pipeline) spill() error {
	if !p.models.Full() {
		return nil
	}
	for i := range p.projection.Plan.Chain {
		cache := p.models.Stage(i)
		if cache == nil || cache.Cached().Held {
			continue
		}
		if err := p.saveModels(i); err != nil {
			return err
		}
		cache.Evict()
	}
	if err := p.models.SpillRecords(p.Host.Tx); err != nil {
		return err
	}
	return p.models.SpillIndexes(p.Host.Tx, false)
}

// saveModels saves those of the stage with the index.
func (p *Pipeline) saveModels(index int) error {
	stage, cache := p.projection.Plan.Chain[index], p.models.Stage(index)
	if cache == nil {
		return nil
	}
	rows, written := cache.Changes()
	if p.Host.MayHaveWritten() { // the app's own SQL may have changed the children
		for i := range rows {
			rows[i].Stored = nil
		}
	}
	step := len(rows)
	if p.KeyByKey(stage) {
		step = 1
	}
	for i := 0; i < len(rows); i += step {
		if err := p.write(stage, cache.Store, rows[i:i+step], written[i].Cause); err != nil {
			return err
		}
	}
	if err := p.afterSave(index, written); err != nil {
		return err
	}
	if stage == p.projection.Plan && p.OnSaved != nil {
		for _, model := range cache.Cached().Changed() {
			p.OnSaved(model.Key)
		}
	}
	cache.Cached().MarkSaved()
	return nil
}

func (p *Pipeline) afterSave(index int, written []*fold.Model) error {
	folder := p.Folder(index)
	if folder.Plan.Shape.Hooks == nil {
		return nil
	}
	for _, model := range written {
		p.Host.Begin(folder.Plan, nil)
		if err := p.Host.End(folder.AfterSave(model)); err != nil {
			return err
		}
	}
	return nil
}

// write saves rows. If the Pipeline is isolated, cause is the work that changed the first.
func (p *Pipeline) write(stage *plan.Plan, to store.Store, rows []store.Row, cause *fold.Work) error {
	ctx, tx := p.Host.Ctx, p.Host.Tx
	var refusal error
	panicked := fold.Protect(func() error { // a Valuer or a marshaler is the app's code too
		refusal = to.Save(ctx, tx, rows)
		if refusal == nil && stage == p.projection.Plan && len(p.retried) > 0 {
			refusal = p.askLiveTable(rows)
		}
		return nil
	})
	err := errors.Join(failure.OfStore(ctx, tx.DB, refusal), panicked)
	switch {
	case panicked == nil && !tx.DB.Refused(err):
		return err
	case p.isolated:
		return p.Host.Blame(*cause, err)
	}
	return &failure.Failure{Err: err}
}

// askLiveTable tries the rows of the retried keys on the live table, which may still refuse them, as copies have no constraints.
func (p *Pipeline) askLiveTable(rows []store.Row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row store.Row) bool { return !p.retried[row.Key] })
	if len(rows) == 0 || p.projection.Table() == nil {
		return nil
	}
	return store.Accepts(p.Host.Ctx, p.Host.Tx, p.projection.Table(), rows)
}

// KeepOverride has Save keep the key's model for the replays of downstreams.
func (p *Pipeline) KeepOverride(key string) { p.overridden[key] = true }

func (p *Pipeline) addOverrides(position int64) error {
	defer clear(p.overridden)
	for key := range p.overridden {
		model, err := p.models.Get(p.projection.Plan, key)
		if err != nil {
			return err
		}
		override, err := deadletter.NewOverride(p.projection, key, model, position)
		if err != nil {
			return &failure.Failure{Err: err}
		}
		p.Letters = append(p.Letters, override)
	}
	return nil
}

// savesOnlyOwnRows reports whether Save would do nothing but write the rows of Unsaved.
func (p *Pipeline) savesOnlyOwnRows() bool {
	return len(p.projection.Plan.Chain) == 1 && len(p.Letters)+len(p.retried) == 0 && !p.isolated
}

// Unsaved returns the changed models of a projection without upstreams, in key order, for writing to another store.
func (p *Pipeline) Unsaved() []store.Row {
	rows, _ := p.models.Stage(0).Changes()
	for i := range rows {
		rows[i].New = false
	}
	return rows
}

// storesWork reports whether each store can still read and write some other model. It changes nothing.
func (p *Pipeline) storesWork(ctx context.Context, tx *database.Tx) bool {
	errUndo := errors.New("undo")
	works := true
	err := tx.Nested(func() error {
		for i := range p.projection.Plan.Chain {
			cache := p.models.Stage(i)
			works = works && (cache == nil || cache.Works(ctx, tx))
		}
		return errUndo
	})
	return works && !tx.DB.Transient(err)
}
