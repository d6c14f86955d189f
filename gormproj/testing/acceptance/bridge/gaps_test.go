package bridge_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARelayWaitsAtAGapUntilTheLossIsAccepted(t *testing.T) {
	eachDatabase(t, func(w world) {
		ctx, events := testapp.Context(w), deposits(0, 3)
		source, reader := w.start(w.database(), w.relay(), accounts()), w.reader()
		testapp.Must(w, source.Pause(ctx, "out"))
		source.Append(events...)
		source.MustSync("accounts")
		testapp.Must(w, source.DB.Exec("DELETE FROM gormproj_events WHERE position = 2").Error)
		testapp.Must(w, source.Resume(ctx, "out"))
		testapp.Mentions(w, source.Sync(ctx), "positions 2 to 2", "accept-loss")
		testapp.Until(w.T, "the relay has come to the gap", func() bool { return source.StatusOf("out").Position == 1 })
		testapp.Equal(w, source.StatusOf("out").State, gormproj.StateHalted)

		testapp.Must(w, source.AcceptLoss(ctx))
		w.arrives(source, reader, events[0], events[2])
	})
}
