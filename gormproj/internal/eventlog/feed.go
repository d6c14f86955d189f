package eventlog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

const (
	feedBytes  = 16 << 20 // the most memory that cached pages may take
	feedPages  = 64       // the most pages that are cached
	eventBytes = 384      // what a decoded Event costs beyond its payload
	// shareDistance is how many positions another reader may lag behind a new page, and still have its
	// event names included in the page's query.
	shareDistance = 16 * pageRows
)

// Feed is a cache of pages of the log, shared by a process's projections. It prefetches for them, and
// projections at similar positions use the same pages, so an event is read and decoded once.
type Feed struct {
	db       *database.DB
	registry *event.Registry
	traced   func() bool

	mu      sync.Mutex
	pages   []*page // oldest first
	readers []*Reader
}

// NewFeed returns an empty feed. While traced reports true, events come with their Trace.
func NewFeed(db *database.DB, registry *event.Registry, traced func() bool) *Feed {
	return &Feed{db: db, registry: registry, traced: traced}
}

// page is the result of one query. It is added to the Feed before the query runs, so that other readers
// wait for it instead of repeating it. loaded is closed when the query has ended.
type page struct {
	Selection // Through may be lowered, under Feed.mu, when the query ends
	epoch     int64
	bytes     int
	loaded    chan struct{}
	events    []Event
	err       error
	decoded   sync.Once
}

// Forget empties the cache. Call it when events may have been redacted.
func (f *Feed) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pages = nil
}

// Reader is one consumer's view of a Feed. It is not safe for concurrent use.
type Reader struct {
	feed  *Feed
	names []string // sorted
	epoch int64    // the Tip.Epoch in which it was created; pages of other epochs are not used
	ahead sync.WaitGroup
	stop  context.CancelFunc
	ctx   context.Context

	// These are guarded by Feed.mu.
	position    int64
	span        int64 // how many positions its next query covers; more if its events are sparse
	prefetching bool
	wantedMore  time.Time // when it last read a page that left it short of its limit
}

// Follow returns a reader of the events with the given names. position is where it is expected to start.
// The reader must be replaced when the log's epoch changes.
func (f *Feed) Follow(ctx context.Context, epoch int64, names []string, position int64) *Reader {
	r := &Reader{feed: f, epoch: epoch, names: slices.Sorted(slices.Values(names)), position: position, span: denseSpan}
	r.ctx, r.stop = context.WithCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers = append(f.readers, r)
	return r
}

// Close stops the reader's prefetching, and drops the pages that only it needed.
func (r *Reader) Close() {
	r.stop()
	r.ahead.Wait()
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers = slices.DeleteFunc(f.readers, func(other *Reader) bool { return other == r })
	f.evict()
}

// Passed tells the feed that the reader no longer needs the events up to position.
func (r *Reader) Passed(position int64) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	r.position = position
	r.feed.evict()
}

// Read returns the next events after position, and the position through which it has searched, which is at
// most limit. Pages are shared, so the result may include events with other names. It never passes a gap.
func (r *Reader) Read(ctx context.Context, tx *database.Tx, position, limit int64) ([]Event, int64, error) {
	r.Passed(position)
	f := r.feed
	for {
		p, err := r.pageAfter(ctx, tx, position, limit)
		if err != nil {
			return nil, 0, err
		}
		select {
		case <-p.loaded:
		case <-ctx.Done():
			return nil, 0, context.Cause(ctx)
		}
		if p.err != nil && (p.After == position || !IsGap(p.err)) { // this reader may be past the gap that another has met
			return nil, 0, p.err
		}
		if p.Through <= position {
			continue // the page filled up before it reached position
		}
		r.readAhead(p.Through, limit)
		f.decode(p)
		events := after(p.events, position)
		return events[:len(events)-len(after(events, limit))], min(p.Through, limit), nil
	}
}

// pageAfter finds or loads the page that follows position. It uses tx's connection if tx has one.
func (r *Reader) pageAfter(ctx context.Context, tx *database.Tx, position, limit int64) (*page, error) {
	if p := r.find(position); p != nil {
		return p, nil
	}
	return r.loadThrough(ctx, tx, position, limit)
}

func (f *Feed) decode(p *page) {
	p.decoded.Do(func() {
		for i := range p.events {
			p.events[i].Decode(f.registry)
		}
	})
}

// find returns a cached page that covers the next position and all of the reader's event names, or nil.
func (r *Reader) find(position int64) *page {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	return r.findLocked(position)
}

func (r *Reader) findLocked(position int64) *page {
	for _, p := range r.feed.pages {
		if p.epoch == r.epoch && p.After <= position && position < p.Through && !slices.ContainsFunc(r.names, func(name string) bool {
			_, found := slices.BinarySearch(p.Names, name)
			return !found
		}) {
			return p
		}
	}
	return nil
}

// loadThrough is load on a connection of db's. It gets the connection before it adds the page to the
// feed. Otherwise a transaction that holds the only connection could wait for the page for ever.
func (r *Reader) loadThrough(ctx context.Context, db dialect.Pool, position, limit int64) (p *page, err error) {
	err = db.ReadBulk(ctx, func(reading context.Context, q dialect.Querier) error {
		p = r.load(ctx, position, limit, func(s Selection) ([]Event, int64, error) { return Read(reading, q, s) })
		return nil
	})
	return p, err
}

// load returns the page that follows the position. Another goroutine may still be loading it.
func (r *Reader) load(ctx context.Context, position, limit int64, read func(Selection) ([]Event, int64, error)) *page {
	f := r.feed
	f.mu.Lock()
	if p := r.findLocked(position); p != nil {
		f.mu.Unlock()
		return p
	}
	names := append([]string{}, r.names...)
	for _, other := range f.readers {
		if other.position <= position && position < other.position+shareDistance {
			names = append(names, other.names...)
		}
	}
	slices.Sort(names)
	selection := Selection{
		After: position, Through: min(limit, position+r.span), Names: slices.Compact(names),
		Full: f.traced(), StopAtGap: true, mergesUnions: f.db.Syntax.MergesUnions, costlyColumns: f.db.Syntax.CostlyColumns,
	}
	p := &page{Selection: selection, epoch: r.epoch, loaded: make(chan struct{})}
	f.pages = append(f.pages, p)
	f.mu.Unlock()

	events, through, err := read(p.Selection)

	f.mu.Lock()
	defer f.mu.Unlock()
	p.events, p.Through = events, through
	if err == nil {
		r.span = min(max((through-position)*denseSpan/max(int64(len(events)), denseSpan/64), denseSpan), sparseSpan)
	}
	if ctx.Err() == nil { // other readers share the page, and must not see this reader's cancellation
		p.err = err
	}
	p.bytes = cap(events) * eventBytes
	for i := range events {
		p.bytes += events[i].Size
	}
	close(p.loaded)
	f.evict()
	return p
}

// readAhead prefetches pages from position towards limit in a goroutine, unless one is already running.
func (r *Reader) readAhead(position, limit int64) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if position >= limit {
		return
	}
	r.wantedMore = time.Now()
	if r.prefetching {
		return
	}
	r.prefetching = true
	r.ahead.Go(func() {
		for {
			more, bufferedBytes := r.shouldPrefetch(position, limit)
			if !more {
				return
			}
			p := r.find(position)
			if p == nil {
				p, _ = r.loadThrough(r.ctx, f.db, position, limit) // Read meets the same error, and reports it
			}
			next := limit
			if p != nil {
				<-p.loaded
				if p.Through > 0 {
					next = max(position, p.Through)
				}
				// If the reader has pages waiting, it is the slower side, so decode for it.
				if bufferedBytes > 0 {
					f.decode(p)
				}
			}
			position = next
		}
	})
}

// shouldPrefetch reports whether to prefetch the page after position, and clears r.prefetching if not.
// bufferedBytes is the size of the pages that are cached beyond the reader's current one.
func (r *Reader) shouldPrefetch(position, limit int64) (more bool, bufferedBytes int) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	largestPage := 0
	for _, p := range r.feed.pages {
		if p.After > r.position && p.Through <= position {
			bufferedBytes += p.bytes
		}
		largestPage = max(largestPage, p.bytes)
	}
	hasRoom := bufferedBytes+largestPage <= r.feed.prefetchShare() && position < r.position+feedPages/2*pageRows
	r.prefetching = position < limit && hasRoom && r.ctx.Err() == nil
	return r.prefetching, bufferedBytes
}

// prefetchShare is how many bytes one reader may prefetch. The readers that are catching up divide
// half of the cache, or each would evict the others' pages before those were used.
func (f *Feed) prefetchShare() int {
	const recently = 2 * time.Second
	catchingUp := 0
	for _, r := range f.readers {
		if time.Since(r.wantedMore) < recently {
			catchingUp++
		}
	}
	return feedBytes / 2 / max(1, catchingUp)
}

// evict drops the pages that every reader has passed, and then the oldest until the rest fit.
func (f *Feed) evict() {
	f.pages = slices.DeleteFunc(f.pages, func(p *page) bool {
		return !slices.ContainsFunc(f.readers, func(r *Reader) bool { return r.epoch == p.epoch && r.position < p.Through })
	})
	bytes := 0
	for i, p := range slices.Backward(f.pages) {
		bytes += p.bytes
		if i < len(f.pages)-1 && (bytes > feedBytes || len(f.pages)-i > feedPages) {
			f.pages = slices.Delete(f.pages, 0, i+1)
			return
		}
	}
}
