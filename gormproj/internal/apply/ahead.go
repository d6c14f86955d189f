package apply

import (
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
)

// foldAhead is the work of a rehearsal. It writes only if the models outgrow the cache, or for late work.
func (t *transaction) foldAhead() error {
	pipeline, end := t.Pipeline, t.limit
	t.Monitor.Busy()
	t.through = t.checkpoint.Position
	if err := pipeline.loadParked(t.Ctx, t.tx); err != nil {
		return err
	}
	if _, err := t.loadVerdicts(0); err != nil {
		return err
	}
	late, err := t.lateAhead()
	if err != nil {
		return err
	}
	began := time.Now()
	for _, letter := range late {
		if letter.Due > end {
			break
		}
		if enough, err := t.foldThrough(letter.Due, began); enough || err != nil {
			return err
		}
		if err := t.applyLate(letter); err != nil {
			return err
		}
	}
	if enough, err := t.foldThrough(end, began); enough || err != nil {
		return err
	}
	return pipeline.Do(t.session(), false, pipeline.Finish)
}

// foldThrough reports whether the rehearsal has gone far enough.
func (t *transaction) foldThrough(position int64, began time.Time) (enough bool, err error) {
	pipeline := t.Pipeline
	for t.limit = position; t.through < t.limit && t.Stopping.Err() == nil; {
		r := &run{through: t.through}
		if err := t.foldBatch(r); err != nil {
			return false, err
		}
		if t.through = r.through; r.unknown != nil {
			return true, pipeline.Do(t.session(), false, pipeline.Finish)
		}
		if pipeline.mustSave() {
			if err := t.saveAhead(); err != nil {
				return false, err
			}
		}
		if time.Since(began) > rehearsalTime && pipeline.PassOver.FirstOpen() == nil {
			return true, nil
		}
	}
	return false, t.Stopping.Err()
}

func (t *transaction) saveAhead() error {
	if err := t.Pipeline.Save(t.session(), t.through, true); err != nil {
		return err
	}
	t.Pipeline.Host.Committed(t.through)
	return nil
}

// lateAhead returns the upstreams' skipped letters that were retried after the checkpoint, in that order. Such a retry may be a cure.
func (t *transaction) lateAhead() (late []state.Letter, err error) {
	for _, upstream := range t.Projection.Upstreams {
		letters, err := upstream.Records.Letters(t.Ctx, t.tx, state.Live, state.Filter{Verdict: state.Late, DueFrom: t.through + 1})
		if err != nil {
			return nil, err
		}
		late = append(late, letters...)
	}
	slices.SortFunc(late, failure.ByDue)
	return late, nil
}

// applyLate folds the work of the lane's copy of such a letter.
func (t *transaction) applyLate(late state.Letter) error {
	if err := t.saveAhead(); err != nil {
		return err
	}
	copies, err := deadletter.SkippedCopies(t.Ctx, t.tx, t.Projection, t.Lane, late)
	if len(copies) == 0 || err != nil {
		return err
	}
	e, err := eventlog.At(t.Ctx, t.tx, late.Position)
	if e == nil || err != nil {
		return err
	}
	e.Decode(t.Projection.Env.Registry)
	return t.Pipeline.Do(t.session(), false, func() error { return t.Pipeline.RedoLate(late, copies[0], e) })
}
