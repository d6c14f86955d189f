package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Save writes the models that have changed, and the dead letters that have arisen.
func (p *Pipeline) Save(session Session) error {
	p.session, p.queried = session, true // so that a hook's SQL causes no flush
	return p.guard(func() error {
		for _, s := range p.stages {
			if err := p.saveModels(s); err != nil {
				return err
			}
			if err := p.saveRelations(s); err != nil {
				return err
			}
		}
		letters := p.letters
		p.letters = nil
		if err := p.projection.Records.Record(session.Ctx, session.Tx, p.lane, letters...); err != nil {
			return err
		}
		clear(p.retried)
		p.evictAfterSave()
		return nil
	})
}

// saveRelations writes the stage's indexes and member counts.
func (p *Pipeline) saveRelations(s *stage) error {
	ctx, tx := p.session.Ctx, p.session.Tx
	for _, join := range s.joins {
		save := join.index.Save
		if p.session.Backlog && !isLarge(join.index) && !p.projection.InMemory() {
			save = join.index.SaveToJournal
		}
		if err := save(ctx, tx); err != nil {
			return err
		}
	}
	if s.members == nil {
		return nil
	}
	rows, _ := rowsOf(s.members.models.Changed())
	s.members.models.MarkSaved()
	if len(rows) == 0 {
		return nil
	}
	err := failure.OfStore(ctx, tx.DB, s.members.store.Save(ctx, tx, rows))
	if tx.DB.Refused(err) {
		return &failure.Failure{Err: err}
	}
	return err
}

func (p *Pipeline) saveModels(s *stage) error {
	changed := s.Models.Changed()
	rows, written := rowsOf(changed)
	for i := 0; i < len(rows) && p.lentTx.Load(); i++ {
		rows[i].Stored = nil // the app's own SQL may have changed the children
	}
	step := len(rows)
	if p.keyByKey(s) {
		step = 1
	}
	for i := 0; i < len(rows); i += step {
		if err := p.write(s, rows[i:i+step], written[i].Cause); err != nil {
			return err
		}
	}
	for i := 0; i < len(written) && s.Plan.Shape.Hooks != nil; i++ {
		p.call = call{ctx: p.session.ListenerCtx}
		if err := p.endCall(s.AfterSave(written[i])); err != nil {
			return err
		}
	}
	for i := 0; i < len(changed) && s == p.own && p.OnSaved != nil; i++ {
		p.OnSaved(changed[i].Key)
	}
	s.Models.MarkSaved()
	return nil
}

// rowsOf returns the rows to write, and their models. A model that came and went since the last save needs none.
func rowsOf(changed []*fold.Model) (rows []store.Row, written []*fold.Model) {
	rows, written = make([]store.Row, 0, len(changed)), make([]*fold.Model, 0, len(changed))
	for _, model := range changed {
		if value := model.Settled(); value != nil || model.Stored {
			rows = append(rows, store.Row{Key: model.Key, Model: value, New: !model.Stored, Stored: model.StoredValue})
			written = append(written, model)
		}
	}
	return rows, written
}

// write saves rows. If the Pipeline is isolated, cause is the work that changed the first.
func (p *Pipeline) write(s *stage, rows []store.Row, cause *fold.Work) error {
	ctx, tx := p.session.Ctx, p.session.Tx
	var refusal error
	panicked := fold.Protect(func() error { // a Valuer or a marshaler is the app's code too
		refusal = s.store.Save(ctx, tx, rows)
		if refusal == nil && s == p.own && len(p.retried) > 0 {
			refusal = p.askLiveStore(rows)
		}
		return nil
	})
	err := errors.Join(failure.OfStore(ctx, tx.DB, refusal), panicked)
	switch {
	case panicked == nil && !tx.DB.Refused(err):
		return err
	case p.Isolated:
		return p.blame(*cause, err)
	}
	return &failure.Failure{Err: err}
}

// noteRetried notes the keys of a dead letter that a rebuild has tried again.
func (p *Pipeline) noteRetried(m *fold.Message) {
	if p.lane != state.Rebuild || p.projection.InMemory() || !m.Route.Folds || !p.Verdicts.FailedBefore(m.Event.Position) {
		return
	}
	for _, target := range m.Targets {
		p.retried[target.Key] = true
	}
}

// askLiveStore tries the rows of such keys on the live table, which may still refuse them, as copies have no constraints.
func (p *Pipeline) askLiveStore(rows []store.Row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row store.Row) bool { return !p.retried[row.Key] })
	if len(rows) == 0 {
		return nil
	}
	return store.Accepts(p.session.Ctx, p.session.Tx, p.projection.Store(state.Live), rows)
}

// unsavedRows returns the number of rows that Save would write.
func (p *Pipeline) unsavedRows() int {
	rows := len(p.letters)
	for _, c := range p.caches {
		rows += c.models.CountChanged()
	}
	return rows
}

// unsavedRewrites returns how many of those it has written before.
func (p *Pipeline) unsavedRewrites() (rows int) {
	for _, c := range p.caches {
		rows += c.models.CountRewrites()
	}
	return rows
}

// savesOnlyOwnRows reports whether Save would do nothing but write the rows of Unsaved.
func (p *Pipeline) savesOnlyOwnRows() bool {
	return len(p.stages) == 1 && len(p.letters)+len(p.retried) == 0 && !p.Isolated
}

// Unsaved returns the projection's own changed models, in key order, for writing to another store.
func (p *Pipeline) Unsaved() []store.Row {
	rows, _ := rowsOf(p.own.Models.Changed())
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
		for _, s := range p.stages {
			works = works && (s.store == nil || s.storeWorks(ctx, tx))
		}
		return errUndo
	})
	return works && !tx.DB.Transient(err)
}

// storeWorks saves the store's first model again or, if it has none, a zero one.
func (s *stage) storeWorks(ctx context.Context, tx *database.Tx) bool {
	errEnough := errors.New("enough")
	sample := store.Row{Model: s.Plan.Shape.New()}
	err := fold.Protect(func() error {
		err := s.store.Pages(ctx, tx, func(rows []store.Row) error {
			if rows[0].Model != nil {
				sample = rows[0]
			}
			return errEnough
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
		return s.store.Save(ctx, tx, []store.Row{sample})
	})
	return err == nil || tx.DB.Refused(err) && tx.DB.Doubt(err) == dialect.NoDoubt
}
