package apply

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/store"
)

// load gives each of the messages' targets its model, from the cache or else, in bulk, from the store.
func (p *Pipeline) load(s *stage, messages []fold.Message) error {
	if s.store == nil || len(messages) == 0 {
		return nil
	}
	if err := p.bind(s); err != nil {
		return err
	}
	var missing []string
	for i := range messages {
		m := &messages[i]
		for j := 0; j < len(m.Targets) && m.Route.Folds; j++ {
			target := &m.Targets[j]
			target.Model = s.Models.Get(target.Key)
			if target.Model != nil {
				continue
			}
			if err := p.addModel(s, m, j); err != nil {
				return err
			}
			if s.mayBeStored(target.Key) && !p.keyByKey(s) {
				missing = append(missing, target.Key)
			}
		}
	}
	err := p.fetch(&s.cache, missing)
	switch {
	case !p.projection.Env.DB.Refused(err):
		return err
	case p.Isolated:
		return p.blame(fold.Work{Plan: s.Plan, Message: messages[0]}, err)
	}
	return &failure.Failure{Err: err}
}

// addModel caches a target that is new to the stage. It fetches the model too, if that must be done key by key.
func (p *Pipeline) addModel(s *stage, m *fold.Message, index int) error {
	target := &m.Targets[index]
	if err := s.checkKey(target.Key); err != nil {
		return p.blame(fold.Work{Plan: s.Plan, Message: *m, Target: index}, err)
	}
	target.Model = s.Models.Add(target.Key)
	if !p.keyByKey(s) || !s.mayBeStored(target.Key) {
		return nil
	}
	err := p.fetch(&s.cache, []string{target.Key})
	if p.projection.Env.DB.Refused(err) {
		return p.blame(fold.Work{Plan: s.Plan, Message: *m, Target: index}, err)
	}
	return err
}

// checkKey refuses a key that the models' key column would alter.
func (s *stage) checkKey(key string) error {
	return fold.Protect(func() error { return s.Plan.Shape.CheckKey(key, s.Evaluate) })
}

// loadOne returns a model that is only read, or that the kernel does not fold.
func (p *Pipeline) loadOne(c *cache, key string) (*fold.Model, error) {
	if model := c.models.Get(key); model != nil {
		return model, nil
	}
	model := c.models.Add(key)
	if !c.mayBeStored(key) {
		return model, nil
	}
	return model, p.fetch(c, []string{key})
}

// keyByKey reports whether to go to the store one key at a time. Under
// Halt any key will do for the blame, but a dead letter needs the right one.
func (p *Pipeline) keyByKey(s *stage) bool { return p.Isolated && s.Plan.Policy != plan.Halt }

// fetch fills the keys' cached models from the store, which refuses a key that its column cannot hold.
func (p *Pipeline) fetch(c *cache, modelKeys []string) error {
	if len(modelKeys) == 0 {
		return nil
	}
	rows, err := c.store.Load(p.session.Ctx, p.session.Tx, modelKeys)
	for _, row := range rows {
		model := c.models.Get(row.Key)
		if model == nil || model.Stored {
			return store.KeyMismatch(row.Key)
		}
		c.setLoaded(model, row.Model)
	}
	if err == nil {
		err = p.scanIfWorthwhile(c)
	}
	return failure.OfStore(p.session.Ctx, p.projection.Env.DB, err)
}

// bind tells the stage how the database stores values, and lets it ask within this transaction.
func (p *Pipeline) bind(s *stage) error {
	if s.bound {
		return nil
	}
	s.bound = true
	ctx, tx := p.session.Ctx, p.session.Tx
	evaluate := store.Evaluator(ctx, tx, tx.DB.Dialect)
	s.Evaluate = func(column dialect.Column, value any) (driver.Value, error) {
		result, err := evaluate(column, value)
		if tx.DB.Transient(err) || errors.Is(err, context.Canceled) {
			return nil, failure.Blameless(err)
		}
		return result, err
	}
	return store.Bind(ctx, tx, tx.DB.Dialect, s.Plan.Shape)
}
