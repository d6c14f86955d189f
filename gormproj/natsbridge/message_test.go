package natsbridge

import (
	"strings"
	"testing"

	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Streams hold messages of this form.
const sample = `{"format":1,"after":5,"source":"log-1","events":[{"position":7,"history":true,"id":"e-1","name":"bank.Deposited","aggregate":"a-1","kind":"appended",` +
	`"timeMicros":1700000000000001,"trace":"t","metadata":{"tenant":"<acme>"},"payload":{"Amount":500}}
,{"position":8,"id":"e-2","name":"n","kind":"published","timeMicros":2,"payload":{},"source":"log-0","fingerprint":"f"}
]}`

func sampleEvents(t *testing.T) (events []eventlog.Event) {
	m, err := unpack([]byte(sample))
	must(t, err)
	for _, r := range m.Events {
		r.History = false
		arrival, _ := r.arrival(nil, false)
		events = append(events, eventlog.Event{Entry: arrival.Entry, Position: r.Position})
	}
	return events
}

func TestTheFormatNeverChanges(t *testing.T) {
	body, _, err := pack(sampleEvents(t), "log-1", 5, 7, len(sample))
	must(t, err)
	if string(body) != sample {
		t.Errorf("got %s\nwant %s", body, sample)
	}
}

func TestAMessageEndsBeforeAnEventThatDoesNotFitOrIsBroken(t *testing.T) {
	events, broken := sampleEvents(t), sampleEvents(t)
	broken[1].Payload = "{"
	for size, events := range map[int][]eventlog.Event{0: events, len(sample) - 1: events, 1 << 20: broken} {
		body, count, err := pack(events, "log-1", 5, 7, size)
		must(t, err)
		m, err := unpack(body)
		must(t, err)
		if count != 1 || len(m.Events) != 1 {
			t.Errorf("size %d: packed %d events and unpacked %d; want 1", size, count, len(m.Events))
		}
	}
	_, _, err := pack(broken[1:], "log-1", 7, 7, 1<<20)
	wantError(t, err, "unexpected end")
}

func TestWhatTheLogCouldNotHoldIsMalformed(t *testing.T) {
	for _, c := range []struct{ good, bad, says string }{
		{`"format":1`, `"format":2`, "format is 2"},
		{`"after":5`, `"after":7`, "cannot follow"},
		{`"e-1"`, `""`, "its id"},
		{`bank.Deposited`, `\u0000`, "its name"},
		{`a-1`, `\u0000`, "not text"},
		{`log-1`, `\u0000`, "not text"},
		{`acme`, "\xff", "not text"},
		{`appended`, `other`, "kind"},
		{`"payload"`, `"body"`, "no payload"},
		{`{"tenant":"<acme>"}`, `[]`, "no object"},
		{`"position":8`, `"position":7`, "event 2 of 2"},
		{`"events"`, `"others"`, "no events"},
		{`]}`, `]`, "unexpected end"},
	} {
		_, err := unpack([]byte(strings.Replace(sample, c.good, c.bad, 1)))
		wantError(t, err, c.says)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want an error that mentions %q", err, text)
	}
}
