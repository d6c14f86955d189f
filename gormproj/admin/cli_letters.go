package admin

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/projections/projections/gormproj"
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
	err := warnOfPartial(c.engine.Discard(ctx, c.name, c.id))
	return c.actionResult(ctx, "Discarded.", err)
}

func (c *invocation) retryAll(ctx context.Context) (result, error) {
	summary := func(p gormproj.RetryProgress) string {
		return fmt.Sprintf("Retried %d of %d. Failed again: %d.", p.Succeeded+p.Failed, p.Total, p.Failed)
	}
	var progress func(gormproj.RetryProgress)
	if c.onTerminal() {
		progress = func(p gormproj.RetryProgress) { fmt.Fprint(c.Stderr, "\r", summary(p)) }
		defer fmt.Fprint(c.Stderr, "\r\x1b[K")
	}
	done, err := c.engine.RetryAll(ctx, c.name, c.letterQuery(), progress)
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
