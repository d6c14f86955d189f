package erasure_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// crowd is ann, and then more events than a page has.
func crowd() []any {
	events := []any{ann}
	for i := range 1200 {
		events = append(events, Registered{ID: fmt.Sprint(i)})
	}
	return events
}

func TestARedactionOfManyEventsLocksAndReplaysOnlyWhatChanges(t *testing.T) {
	for name, q := range map[string]gormproj.EventQuery{"by name": {Names: []string{"Registered"}}, "all": {}} {
		t.Run(name, func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
				var othersApplied atomic.Int64
				p := start(t, d, gormproj.Entity[Person]("people", gormproj.On(func(e Registered, p *Person) {
					if e.ID != "ann" && !testapp.Sampling() {
						othersApplied.Add(1)
					}
					p.Name = e.Name
				})))
				events := crowd()
				p.Deliver(events...)
				othersApplied.Store(0)
				calls := 0
				count, err := p.RedactEvents(p.ctx, q, func(r *gormproj.Record) error {
					calls++
					if calls%500 == 0 { // this would wait for the write lock, or for that of any event
						testapp.Must(t, p.DB.Exec("UPDATE gormproj_events SET metadata = metadata").Error)
						p.Deliver(Visited{ID: "bob"})
					}
					return blank(r)
				})
				testapp.Must(t, err)
				p.wantTraces()
				testapp.Equal(t, []int{count, calls, int(othersApplied.Load())}, []int{len(events), len(events), 0})
			})
		})
	}
}

func TestAnErrorOnALaterPageLeavesEveryEventAsItWas(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d)
		p.Deliver(append(crowd(), bob)...)
		before := p.payloads()
		_, err := p.RedactEvents(p.ctx, gormproj.EventQuery{}, func(r *gormproj.Record) error {
			if r.Event == bob {
				return errors.ErrUnsupported
			}
			return blank(r)
		})
		testapp.Equal(t, errors.Is(err, errors.ErrUnsupported), true)
		testapp.Equal(t, p.payloads(), before)
	})
}

func TestTwoRedactionsOfOneEventBothHold(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people())
		p.Deliver(append(crowd()[1:], Registered{"ann", marker, "mail"})...)
		calls := map[string]int{}
		count, err := p.RedactEvents(p.ctx, gormproj.EventQuery{}, func(r *gormproj.Record) error {
			e := r.Event.(Registered)
			if e.Name == marker {
				testapp.Must(t, p.redact("ann"))
			}
			if e.ID == "0" || e.ID == "ann" {
				calls[e.ID]++
				r.Event = Registered{e.ID, e.Name, fmt.Sprint("attempt ", calls[e.ID])}
			}
			return nil
		})
		testapp.Must(t, err)
		p.wantTraces()
		payloads := p.payloads()
		testapp.Equal(t, count, len(payloads))
		testapp.Equal(t, []string{payloads[0], payloads[count-1]}, []string{`{"ID":"0","Name":"","Email":"attempt 1"}`, `{"ID":"ann","Name":"gone","Email":"attempt 2"}`})
	})
}

func TestAnEventThatIsErasedDuringARedactionStaysErased(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people())
		p.appendAs("acme", "", Registered{"ann", marker, "mail"})
		p.MustSync()
		_, err := p.Redact(p.ctx, "ann", func(r *gormproj.Record) error {
			p.erase("acme")
			r.Event = ann
			return nil
		})
		testapp.Must(t, err)
		p.wantTraces()
	})
}
