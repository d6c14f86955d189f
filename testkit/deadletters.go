package testkit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
)

// deadLetter is an event that failed under Skip or Park.
type deadLetter struct {
	projection string
	event      string
	position   int64
	key        string
	cause      string
}

// deadLetters is the error of a step that produced dead letters.
type deadLetters []deadLetter

func (letters deadLetters) Error() string {
	lines := make([]string, len(letters))
	for i, l := range letters {
		lines[i] = fmt.Sprintf("projection %q made a dead letter of event %s at position %d, key %q: %s",
			l.projection, l.event, l.position, l.key, l.cause)
	}
	return strings.Join(lines, "\n")
}

// without returns the letters that target did not cause. It matches by text, as a letter keeps only its
// error's message.
func (letters deadLetters) without(target error) deadLetters {
	return slices.DeleteFunc(slices.Clone(letters), func(l deadLetter) bool {
		return target != nil && strings.Contains(l.cause, target.Error())
	})
}

// checkDeadLetters returns, as an error, the dead letters that are new since its last call.
func (a *app) checkDeadLetters() error {
	projections, err := a.engine.Status(a.t.Context())
	if err != nil {
		return err
	}
	var fresh deadLetters
	for _, p := range projections {
		count := p.Skipped + p.Parked
		if count == 0 {
			continue
		}
		stored, err := a.engine.DeadLetters(gormproj.AllTenants(a.t.Context()), p.Name, gormproj.DeadLetterQuery{Limit: count})
		if err != nil {
			return err
		}
		for _, l := range stored {
			// A downstream projection copies its upstream's letters. Naming the upstream makes the copy a
			// duplicate, so that it is reported once.
			letter := deadLetter{cmp.Or(l.Upstream, p.Name), l.EventName, l.Position, l.Key, l.Error}
			queuedBehindFailure := l.Attempts == 0
			if queuedBehindFailure || slices.ContainsFunc(a.letters, letter.sameWork) {
				continue
			}
			a.letters, fresh = append(a.letters, letter), append(fresh, letter)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	return fresh
}

func (l deadLetter) sameWork(other deadLetter) bool {
	return l.projection == other.projection && l.position == other.position && l.key == other.key
}
