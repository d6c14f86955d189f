package erasure

import (
	"context"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// removedText has the values that a redaction has taken out of events. Any event's error may
// quote one, by way of a model, and no replay would repeat that error.
type removedText struct{ values []string }

func (t *removedText) add(before, after eventlog.Entry) {
	kept := valuesOf(after)
	for value := range valuesOf(before) {
		if !kept[value] && pattern(value) != "" {
			t.values = append(t.values, value)
		}
	}
}

// valuesOf returns the strings, numbers and members' names in an event's payload and metadata.
func valuesOf(e eventlog.Entry) map[string]bool {
	values := map[string]bool{}
	decoder := json.NewDecoder(strings.NewReader(e.Payload + e.Metadata))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return values
		}
		switch value := token.(type) {
		case string:
			values[value] = true
		case json.Number:
			values[string(value)] = true
		}
	}
}

func (t *removedText) full() bool { return len(t.values) >= 10_000 }

// flush removes the values from the dead letters, but for those that the log still has as an aggregate's id.
func (t *removedText) flush(ctx context.Context, tx *database.Tx) error {
	ids, err := eventlog.AggregatesAmong(ctx, tx, t.values)
	var pairs []string
	for _, value := range t.values {
		if !ids[value] {
			pairs = append(pairs, pattern(value), "")
		}
	}
	t.values = nil
	if err != nil || len(pairs) == 0 {
		return err
	}
	remover := strings.NewReplacer(pairs...)
	return state.RedactQuotes(ctx, tx, func(text string) bool {
		plain := " " + words(text) + " "
		return remover.Replace(plain) != plain
	})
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
