package fold

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// visit is one message's passage through the app's code.
type visit struct {
	*Folder
	stage   *stage
	message *message
	tx      *database.Tx
	// listening becomes the event's own context, with a deadline, when a listener first asks for it.
	listening context.Context
	began     time.Time
	cancel    context.CancelFunc

	// The unit and the code that are running, for blame.
	at   int
	site string
}

// fold runs a message's listeners on each of its models.
func (f *Folder) fold(listening context.Context, tx *database.Tx, s *stage, m *message) error {
	v := &f.visit
	*v = visit{Folder: f, stage: s, message: m, tx: tx, listening: listening}
	if err := v.conclude(v.run()); err != nil {
		return err
	}
	if m.route.Folds && !s.own {
		return f.publish(s, m)
	}
	if (f.Careful || f.lent) && (m.lead || len(m.units) > 0) {
		s.last = blame{s, *m, 0}
	}
	return nil
}

// conclude ends the visit, and makes a Failure of its error.
func (v *visit) conclude(err error) error {
	m := v.message
	v.message = nil
	if v.cancel != nil {
		v.cancel()
		if took := time.Since(v.began); took > v.Overrun {
			if err == nil {
				v.at = 0
			}
			err = overrun{took.Round(time.Millisecond), err}
		}
	}
	if err == nil {
		return nil
	}
	if v.site != "" {
		err = fmt.Errorf("%s: %w", v.site, err)
	}
	return v.failure(blame{v.stage, *m, v.at}, err)
}

// guard runs work that calls the app's code, and blames a panic on the message that it was at.
func (f *Folder) guard(work func() error) error {
	var err error
	crash := isolate(func() error { err = work(); return nil })
	f.running.Store(nil)
	switch {
	case crash == nil:
		return err
	case f.visit.message != nil:
		err = f.visit.conclude(crash)
	case f.Careful && f.own.last.stage != nil:
		err = f.BlameLatest(crash)
	default:
		err = &Failure{Err: crash}
	}
	f.endSpan(err)
	return err
}

// RunningListener returns the place of the listener that is running, or "". Any goroutine may call it.
func (f *Folder) RunningListener() string {
	if l := f.running.Load(); l != nil {
		return l.Site
	}
	return ""
}

func (v *visit) run() error {
	m := v.message
	v.call = listener.Call{Event: m.event, Value: m.value, Deleted: m.from != nil && m.from.deleted}
	for _, step := range m.route.Steps {
		if step.Model == nil {
			if v.at = 0; m.lead && v.runs(v.stage, step.Listener, m.mode) {
				v.call.Model, v.call.Mode = nil, m.mode
				if err := v.invoke(step); err != nil {
					return err
				}
			}
			continue
		}
		for v.at = 0; v.at < len(m.units); v.at++ {
			if u := &m.units[v.at]; v.runs(v.stage, step.Listener, u.mode) {
				if err := v.change(step, u); err != nil {
					return err
				}
			}
		}
	}
	v.site = ""
	for v.at = 0; v.at < len(m.units) && m.route.Folds; v.at++ {
		if err := v.finish(&m.units[v.at]); err != nil {
			return err
		}
	}
	return nil
}

// change runs one listener on one model.
func (v *visit) change(step plan.Step, u *unit) (err error) {
	e := u.entry
	if !e.open {
		e.open, e.existed, e.doomed = true, e.model != nil, false
		if !e.existed {
			v.site = v.stage.InitLabel
			e.model, err = v.stage.NewModel(e.key)
		} else if hooks := v.stage.Shape.Hooks; hooks != nil {
			err = v.hook(func(tx *gorm.DB) error { return hooks.Found(tx, e.model) })
		}
		if err != nil {
			return err
		}
	}
	e.doomed = e.doomed || step.Delete
	v.call.Model, v.call.Mode = e.model, u.mode
	if err := v.invoke(step); err != nil {
		return err
	}
	return v.stage.CheckKey(e.model, e.key)
}

func (v *visit) invoke(step plan.Step) (err error) {
	v.site, v.call.Keys, v.call.Key = step.Label, v.stage.Plan, nil
	if v.running.Load() != step.Listener {
		v.running.Store(step.Listener)
	}
	if v.at < len(v.message.units) && (step.Model != nil || v.stage.Shape == nil) {
		v.call.Key = &v.message.units[v.at].key
	}
	if step.Context || step.Gorm || step.Model == nil {
		inside := v.enter(step.LiveOnly())
		defer inside.leave()
		if v.call.Context = inside; step.Gorm {
			v.lent = true
			if v.call.Tx, err = v.tx.Gorm(inside); err != nil {
				return internal{err}
			}
		}
	}
	if step.LiveOnly() {
		return callLiveOnly(step, &v.call)
	}
	return step.Call(&v.call)
}

// finish ends the event's work on a model, which is then saved or deleted.
func (v *visit) finish(u *unit) error {
	e, s := u.entry, v.stage
	if !e.open { // every listener was skipped
		u.entry = nil
		return nil
	}
	e.open = false
	if e.doomed && !e.existed {
		e.model, u.entry = nil, nil
		return nil
	}
	micros := v.message.event.Micros
	if hooks := s.Shape.Hooks; hooks != nil {
		if err := v.hook(func(tx *gorm.DB) error { return hooks.Before(tx, e.model, e.change()) }); err != nil {
			return err
		}
		if err := s.CheckKey(e.model, u.key); err != nil {
			return err
		}
	}
	if err := s.Shape.Settle(e.model, micros, s.evaluate); err != nil {
		return err
	}
	if e.doomed {
		e.final, e.model = e.model, nil
	}
	s.touch(e, v.message.event.Size)
	if v.Careful || s.Shape.Hooks != nil {
		e.blame = &blame{s, *v.message, v.at}
	}
	return nil
}

func (e *entry) change() shape.Change {
	switch {
	case e.doomed:
		return shape.Deleted
	case e.existed:
		return shape.Updated
	}
	return shape.Created
}

// hook calls a GORM hook. Only for the live rows may it reach the database,
// or its writes would be repeated by every copy.
func (v *visit) hook(call func(*gorm.DB) error) error {
	v.site = "GORM hook"
	inside := v.enter(false)
	defer inside.leave()
	if !v.stage.own || v.Name != book.Live {
		return call(v.tx.DB.Gorm(inside).Session(&gorm.Session{DryRun: true, SkipDefaultTransaction: true}))
	}
	tx, err := v.tx.Gorm(inside)
	if err != nil {
		return internal{err}
	}
	return call(tx)
}

// publish hands the models that a message has changed to the stages downstream.
func (f *Folder) publish(s *stage, m *message) error {
	for _, u := range m.units {
		if u.entry == nil {
			continue
		}
		state := u.entry.final
		if !u.entry.doomed {
			state = deep.Copy(u.entry.model)
		}
		from := &origin{s.Plan, m.path() + "/" + strconv.Quote(s.Name) + ":" + strconv.Quote(u.key), u.entry.doomed}
		for _, next := range f.stages {
			if route := next.States[s.Plan]; route != nil && (next.own || route.Folds) {
				if err := f.deliver(next, message{event: m.event, route: route, value: state, mode: u.mode, from: from}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
