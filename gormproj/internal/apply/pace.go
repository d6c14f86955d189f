package apply

import (
	"math"
	"time"
)

const (
	// A transaction commits by time, as each commit writes every model that it touched.
	commitAfter     = 2 * time.Second
	commitAfterRow  = 50 * time.Microsecond  // more for each row to write, which is several times its cost
	commitAfterLock = 100 * time.Millisecond // when it holds the database's only write lock
	// An upstream commits sooner, so that its downstreams work beside it, on events that are still in the feed.
	commitAfterUpstream = 100 * time.Millisecond
	// maxWritingRuns stays within the 64 subtransactions that PostgreSQL tracks cheaply.
	maxWritingRuns = 32
	batchTime      = 100 * time.Millisecond
	// minSavedRows are written within a few tens of milliseconds on any machine, even with their indexes of members.
	minSavedRows = 1024
)

// pace keeps batches, writes and transactions short in time, whatever an event costs.
type pace struct {
	batchEvents int // folded between two looks at the clock
	savedRows   int // written at once, where that takes the only write lock
	// budget is how long a transaction may fold, in case the database limits a transaction's length.
	budget time.Duration
}

func newPace() pace { return pace{batchEvents: 1, savedRows: minSavedRows, budget: math.MaxInt64 / 2} }

func (p *pace) startSlow() { p.batchEvents, p.savedRows = 1, minSavedRows }

// letters is how many dead letters of one projection a transaction reads ahead. It is few while events keep failing.
func (p *pace) letters() int { return min(10_000, 32+4*p.batchEvents) }

// adjustBatch takes the time of the transaction's claim, too. On a distant database even one event's loads take that
// long, so a smaller batch would only be slower.
func (p *pace) adjustBatch(events int, took, claim time.Duration) {
	if target := min(max(batchTime, min(4*claim, commitAfter)), p.budget); events >= p.batchEvents || took > target {
		p.batchEvents = scale(events, took, target)
	}
}

func (p *pace) adjustRows(rows int, took time.Duration) {
	if rows >= minSavedRows {
		p.savedRows = max(minSavedRows, scale(rows, took, commitAfterLock))
	}
}

// adjustBudget makes transactions shorter after one was lost, which may have been for its length, and slowly longer again.
func (p *pace) adjustBudget(took time.Duration, lost bool) {
	if lost {
		p.budget = max(min(p.budget, took)/4, time.Microsecond)
	} else if p.budget < time.Minute {
		p.budget += p.budget / 8
	}
}

// scale returns the size that would take about target, given the time that size took.
func scale(size int, took, target time.Duration) int {
	return int(max(1, min(4*int64(size), int64(size)*int64(target)/int64(took+1), 1<<20)))
}
