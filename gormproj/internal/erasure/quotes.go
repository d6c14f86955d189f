package erasure

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/state"
)

// removedText has the values that a redaction has taken out of events. Any event's error may
// quote one, by way of a model, and no replay would repeat that error.
type removedText struct {
	values []string
	// tenants are those of the events.
	tenants map[string]bool
}

func (t *removedText) add(before, after eventlog.Entry) {
	t.tenants[before.Tenant()] = true
	kept := layout.Values(after.Payload, after.Metadata)
	for value := range layout.Values(before.Payload, before.Metadata) {
		if !kept[value] && pattern(value) != "" {
			t.values = append(t.values, value)
		}
	}
}

func (t *removedText) full() bool { return len(t.values) >= 10_000 }

// flush wipes the projections' errors that quote a value, unless the log still has that as an aggregate's id.
func (t *removedText) flush(ctx context.Context, tx *database.Tx, projections []string) error {
	values := t.values
	t.values = nil
	if len(values) == 0 || len(projections) == 0 {
		return nil
	}
	ids, err := eventlog.AggregatesAmong(ctx, tx, values)
	if err != nil {
		return err
	}
	var pairs []string
	for _, value := range slices.DeleteFunc(values, func(value string) bool { return ids[value] }) {
		pairs = append(pairs, pattern(value), "")
	}
	remover := strings.NewReplacer(pairs...)
	controls, err := state.Controls(ctx, tx)
	for name, control := range controls {
		for lane, of := range control.Lanes {
			if err != nil || !slices.Contains(projections, name) {
				continue
			}
			err = state.ForgetErrors(ctx, tx, name, lane, func(l state.Letter) bool {
				anothers := slices.Contains(of.Version.Tenanted, l.Stage) && !t.tenants[l.Tenant] && !t.tenants[""]
				plain := " " + words(l.Error) + " "
				return !anothers && remover.Replace(plain) != plain
			})
		}
	}
	return err
}

// pattern returns what to look for in the words of a text, or "" for a value that is too short to tell of anyone.
func pattern(value string) string {
	const shortest, distinctive, longest = 3, 8, 64
	switch plain := words(value); {
	case len(plain) < shortest:
		return ""
	case len(plain) < distinctive: // it must not be part of another word
		return " " + plain + " "
	default:
		return plain[:min(len(plain), longest)]
	}
}

// words leaves out what quoting, or a key's normal form, may change: punctuation and the letters' case.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}
