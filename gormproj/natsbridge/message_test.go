package natsbridge

import (
	"strings"
	"testing"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/rig"
)

// Streams hold messages of this form.
const sample = `{"format":1,"position":7,"after":5,"id":"e-1","name":"bank.Deposited","aggregate":"a-1","kind":"appended",` +
	`"timeMicros":1700000000000001,"trace":"t","metadata":{"tenant":"<acme>"},"payload":{"Amount":500}}` + "\n"

func TestTheFormatNeverChanges(t *testing.T) {
	m, err := decode([]byte(sample))
	rig.Must(t, err)
	entry, _ := m.entry(false)
	body, err := encode(&eventlog.Event{Entry: entry, Position: 7}, 5, 0)
	rig.Must(t, err)
	rig.Equal(t, string(body), sample)
}

func TestWhatTheLogCouldNotHoldIsMalformed(t *testing.T) {
	for _, c := range []struct{ good, bad, says string }{
		{`"format":1`, `"format":2`, "format is 2"},
		{`"after":5`, `"after":7`, "cannot follow"},
		{`"e-1"`, `""`, "its id"},
		{`bank.Deposited`, `\u0000`, "its name"},
		{`a-1`, `\u0000`, "not text"},
		{`acme`, "\xff", "not text"},
		{`appended`, `other`, "kind"},
		{`"payload"`, `"body"`, "no payload"},
		{`{"tenant":"<acme>"}`, `[]`, "no object"},
		{`}}`, `}`, "unexpected end"},
	} {
		_, err := decode([]byte(strings.Replace(sample, c.good, c.bad, 1)))
		rig.Mentions(t, err, c.says)
	}
}
