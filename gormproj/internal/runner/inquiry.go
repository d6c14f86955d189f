package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/fold"
)

// inquiry is a worker's search for the work that is to blame for a failure. A run that
// fails is rolled back and split until the culprit stands alone. That is tried a few
// times, and then the projection's policy decides.
type inquiry struct {
	// Up to narrowTo, runs have at most narrow events.
	narrow   int
	narrowTo int64
	// suspect is the position of an event that must run alone, with care.
	suspect  int64
	attempts map[string]int // by letter
	// verdicts and halt are decided, but not yet stored.
	verdicts []book.Letter
	halt     *fold.Failure
	// unhurried is set once a switch has failed on an open run, whose rows no one could be blamed for.
	unhurried bool
}

func (q *inquiry) narrowed(position int64) bool {
	return position <= q.narrowTo || position == q.suspect && position > 0
}

// most is how many events a run that follows the position may have.
func (w *worker) most(position int64) int {
	most := math.MaxInt
	if w.env.BatchSize > 0 {
		most = w.env.BatchSize
	}
	if position < w.narrowTo {
		most = min(most, w.narrow)
	}
	return most
}

// passed closes the cases up to the position.
func (q *inquiry) passed(position int64) {
	q.verdicts = slices.DeleteFunc(q.verdicts, func(l book.Letter) bool { return l.Position <= position })
	if q.suspect <= position {
		q.attempts = nil
	}
	if q.halt != nil && q.halt.Event.Position <= position {
		q.halt = nil
	}
}

// blame decides what follows a transaction that ended with err, or with a failed run.
func (w *worker) blame(done outcome, err error) (wait, error) {
	failure, failed := done.failure, done.failed
	if failure == nil && w.env.DB.Refused(err) && done.all.count > 0 { // a constraint that waited for the commit
		failure, failed = &fold.Failure{Err: err}, done.all
		if failed.count == 1 && failed.last == w.suspect {
			errors.As(w.folder.BlameLatest(err), &failure)
		}
	}
	if failure == nil || errors.Is(err, book.ErrOvertaken) {
		return again, err
	}
	w.distrust()
	switch {
	case failure.Event == nil && failed.count > 1:
		w.narrow, w.narrowTo = failed.count/2, failed.last
		return again, nil
	case failure.Event == nil && failed.last == w.suspect:
		return again, failure // nothing that the event did can be blamed
	case failure.Event == nil:
		w.suspect = failed.last
		return again, nil
	}
	if w.suspect = failure.Event.Position; failed.count > 1 && !failure.Final {
		return again, nil
	}
	return w.judge(failure), nil
}

// judge counts an attempt, and after the last one applies the policy.
func (w *worker) judge(failure *fold.Failure) wait {
	letter := failure.Letter
	if w.attempts == nil {
		w.attempts = map[string]int{}
	}
	w.attempts[letter.ID()]++
	letter.Attempts = w.attempts[letter.ID()]
	w.meterFailed(w.lane, failure)
	attributes := []any{"lane", w.lane, "position", letter.Position, "attempt", letter.Attempts, "error", failure}
	switch {
	case letter.Attempts < w.env.Attempts && !failure.Final:
		w.logger.Warn("event failed; retrying", attributes...)
		w.monitor.wait(failure)
		return wait{delay: w.env.Backoff << min(letter.Attempts-1, 10)}
	case letter.Verdict == "" || slices.ContainsFunc(w.verdicts, func(l book.Letter) bool { return l.ID() == letter.ID() }):
		w.logger.Error("event failed; halting", append(attributes, "stack", letter.Stack)...)
		w.halt = failure
	default:
		w.logger.Error("event failed; "+string(letter.Verdict), append(attributes, "letter", letter.ID())...)
		w.verdicts = append(w.verdicts, letter)
	}
	return again
}

// stopFor says why the checkpoint stops where the transaction ended, if it does.
func (w *worker) stopFor(done outcome) (book.Stop, string) {
	switch {
	case w.halt != nil && done.failure == nil && done.through == w.halt.Event.Position-1:
		w.mu.Lock()
		defer w.mu.Unlock()
		w.causes[book.Text(w.halt.Error())] = w.halt
		return book.Halted, w.halt.Error()
	case done.unknown != nil:
		return book.Blocked, fmt.Sprintf("event %s at position %d is one that it listens to, but a process that runs it has no type by that name: deploy the code that has, register a FormerName, or raise Version to do without it",
			done.unknown.Name, done.unknown.Position)
	}
	return "", ""
}

// consult gives the folder the verdicts that bind it in a range: its upstreams' and,
// in a replay, those of the projection's own live lane. It may lower the range's end.
func (p *Projection) consult(ctx context.Context, tx *database.Tx, folder *fold.Folder, replay bool, after, through int64) (int64, error) {
	read := func(from *Projection, take func(book.Letter)) error {
		filter := book.Filter{After: after, Through: through, Limit: maxLetters}
		letters, err := from.book.Letters(ctx, tx, book.Live, filter)
		if len(letters) == maxLetters { // end at the last position seen, and see all of that one
			through = letters[maxLetters-1].Position
			letters, err = from.book.Letters(ctx, tx, book.Live, book.Filter{After: after, Through: through})
		}
		for _, l := range letters {
			take(l)
		}
		return err
	}
	if replay { // first, as a letter that stands comes before the upstream's
		if err := read(p, folder.Review); err != nil {
			return 0, err
		}
	}
	for _, upstream := range p.upstreams() {
		err := read(upstream, func(l book.Letter) {
			if l.Stage == upstream.Name {
				folder.Accept(l)
			}
		})
		if err != nil {
			return 0, err
		}
	}
	return through, nil
}
