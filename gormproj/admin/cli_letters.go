package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/engine"
)

func (c *invocation) letterQuery() gormproj.DeadLetterQuery {
	return gormproj.DeadLetterQuery{After: c.after, Limit: c.limit, Key: *cmp.Or(c.key, new(string)), Cause: c.cause}
}

func (c *invocation) deadLetters(ctx context.Context) (result, error) {
	page, err := readLetters(ctx, c.engine, c.name, c.letterQuery(), math.MaxInt)
	return result{view: page, text: lettersText(page)}, err
}

func (c *invocation) causes(ctx context.Context) (result, error) {
	view, err := readCauses(ctx, c.engine, c.name)
	var text strings.Builder
	for _, cause := range view.Causes {
		fmt.Fprintf(&text, "%7d  %s\n", cause.Letters, escape(cause.Cause))
	}
	if view.Others > 0 {
		fmt.Fprintf(&text, "Rarer causes: %d.\n", view.Others)
	}
	return result{view: view, text: cmp.Or(text.String(), "No dead letters.\n")}, err
}

func (c *invocation) retry(ctx context.Context) (result, error) {
	err := warnOfPartial(c.engine.Retry(ctx, c.name, c.id))
	return c.actionResult(ctx, "Retried.", err)
}

func (c *invocation) discard(ctx context.Context) (result, error) {
	if !c.confirmed && isTerminal(c.Stdin) {
		if err := c.confirmDiscard(ctx); err != nil {
			return result{}, err
		}
	}
	err := warnOfPartial(c.engine.Discard(ctx, c.name, c.id))
	return c.actionResult(ctx, "Discarded.", err)
}

func (c *invocation) confirmDiscard(ctx context.Context) error {
	letter, err := deadletter.Find(ctx, core(c.engine).Find(c.name), c.id)
	if err != nil {
		return err
	}
	found, err := c.engine.DeadLetters(ctx, c.name, gormproj.DeadLetterQuery{After: letter.Seq - 1, Limit: 1})
	if err != nil {
		return err
	}
	for _, l := range found {
		l.Stack = ""
		fmt.Fprintln(c.Stderr, letterText(letterView(l)))
	}
	typed, err := c.ask(ctx, escape(c.name)+" will never apply this, not even in a rebuild. Discard it? [y/N] ")
	if answer := strings.ToLower(strings.TrimSpace(typed)); err == nil && answer != "y" && answer != "yes" {
		return errors.New("nothing was discarded")
	}
	return err
}

func (c *invocation) retryAll(ctx context.Context) (result, error) {
	summary := func(p engine.RetryProgress) string {
		return fmt.Sprintf("Applied %d of %d letters. Failed again: %d.", p.Applied, p.Letters, p.Failed)
	}
	progress := func(engine.RetryProgress) {}
	if isTerminal(c.Stderr) {
		progress = func(p engine.RetryProgress) { fmt.Fprint(c.Stderr, "\r", summary(p)) }
		defer fmt.Fprint(c.Stderr, "\r\x1b[K")
	}
	done, err := core(c.engine).RetryAll(ctx, c.name, selectionOf(c.letterQuery()), progress)
	if err != nil {
		return result{}, fmt.Errorf("%w\n%s", err, summary(done))
	}
	return result{retryView(done), summary(done) + "\n", done.Failed > 0}, nil
}

// warnOfPartial adds a note to err: earlier letters under the same key may have been applied before it.
func warnOfPartial(err error) error {
	if err == nil || isNotFound(err) {
		return err
	}
	return fmt.Errorf("%w\nLetters before the one that failed stay dealt with: dead-letters lists what is left", err)
}
