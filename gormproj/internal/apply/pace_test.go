package apply

import (
	"testing"
	"time"
)

func TestBatchesGrowOnADistantDatabase(t *testing.T) {
	const perEvent = 100 * time.Microsecond
	for roundTrip, want := range map[time.Duration]int{0: 1000, 150 * time.Millisecond: 10_000} {
		p := newPace()
		for range 50 {
			p.adjustBatch(p.batchEvents, roundTrip+time.Duration(p.batchEvents)*perEvent, 2*roundTrip)
		}
		if p.batchEvents < want*9/10 || p.batchEvents > want*11/10 {
			t.Errorf("with round trips of %v, a batch has %d events, want about %d", roundTrip, p.batchEvents, want)
		}
	}
}
