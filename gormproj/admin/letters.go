package admin

import (
	"context"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/projection"
)

// This file has the work on dead letters that the dashboard and the command line share.

// maxCauses are listed. Errors that differ in more than numbers and quotes may be as many as the letters.
const maxCauses = 50

func readCauses(ctx context.Context, e *gormproj.Engine, name string) (causesView, error) {
	causes, err := e.DeadLetterCauses(ctx, name)
	view := causesView{Causes: []causeView{}, Others: max(0, len(causes)-maxCauses)}
	for _, c := range causes[:len(causes)-view.Others] {
		view.Causes = append(view.Causes, causeView(c))
	}
	return view, err
}

// defaultLimit is the length of a page.
const defaultLimit = 20

// readLetters reads a page of at most limit letters, and stops early once they reach maxBytes. It reads one at
// a time, as their sizes are not known in advance.
func readLetters(ctx context.Context, e *gormproj.Engine, name string, q gormproj.DeadLetterQuery, maxBytes int) (lettersPage, error) {
	page, limit := lettersPage{Letters: []letterView{}}, q.Limit
	q.Limit = 1
	for size := 0; ; {
		found, err := e.DeadLetters(ctx, name, q)
		if err != nil || len(found) == 0 {
			return page, err
		}
		if len(page.Letters) == limit || size >= maxBytes {
			page.Next = q.After
			return page, nil
		}
		l := found[0]
		page.Letters, q.After = append(page.Letters, letterView(l)), l.Seq
		size += len(l.Payload) + len(l.Metadata) + len(l.Error) + len(l.Stack)
	}
}

func selectionOf(q gormproj.DeadLetterQuery) deadletter.Selection {
	return deadletter.Selection{Key: q.Key, Cause: q.Cause}
}

// countRetriable returns what RetryAll would begin with.
func countRetriable(ctx context.Context, e *gormproj.Engine, name string, q gormproj.DeadLetterQuery) (view retryView, err error) {
	err = core(e).Operate(ctx, "RetryAll", name, func(p *projection.Projection) error {
		first, all, err := deadletter.Retriable(ctx, p, selectionOf(q))
		view = retryView{Total: len(first), Letters: all}
		return err
	})
	return view, err
}
