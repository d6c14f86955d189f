package eventlog

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

const (
	feedBytes  = 24 << 20
	feedPages  = 64
	aheadBytes = feedBytes / 3
	eventBytes = 256 // what an Event costs beyond its payload
	// nearby is how far behind a page a reader may be for the page to include its events.
	nearby = 16 * pageRows
)

// Feed hands the log to projections. It reads ahead of them, and those that
// are close together share pages, so an event is read and decoded once.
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

type page struct {
	Selection // Through shrinks when loading ends, under Feed.mu
	epoch     int64
	bytes     int
	loaded    chan struct{}
	events    []Event
	err       error
	decoded   sync.Once
}

// Forget drops what has been read, as the log may have been redacted.
func (f *Feed) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pages = nil
}

// Reader is one consumer's view of a Feed. It is not safe for concurrent use.
type Reader struct {
	feed  *Feed
	names []string // sorted
	epoch int64    // it shares pages only with readers of the same
	ahead sync.WaitGroup
	stop  context.CancelFunc
	ctx   context.Context

	position int64 // these three are guarded by Feed.mu
	span     int64 // of its next page, by how dense the last one was
	fetching bool
}

// Follow returns a reader of the events with the given names, which starts near the position.
// It is good for one epoch of the log.
func (f *Feed) Follow(ctx context.Context, epoch int64, names []string, position int64) *Reader {
	r := &Reader{feed: f, epoch: epoch, names: slices.Sorted(slices.Values(names)), position: position, span: denseSpan}
	r.ctx, r.stop = context.WithCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers = append(f.readers, r)
	return r
}

// Close ends the reader's reading ahead.
func (r *Reader) Close() {
	r.stop()
	r.ahead.Wait()
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers = slices.DeleteFunc(f.readers, func(other *Reader) bool { return other == r })
	f.evict()
}

// Passed lets the feed drop the pages up to the position.
func (r *Reader) Passed(position int64) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	r.position = position
	r.feed.evict()
}

// Read returns the next events after the position, among which may be some that the reader
// did not ask for, and the position up to which they are complete, at most limit.
func (r *Reader) Read(ctx context.Context, tx *database.Tx, position, limit int64) ([]Event, int64, error) {
	r.Passed(position)
	f := r.feed
	for {
		var p *page
		if tx.Opened() {
			p = r.load(ctx, tx, position, limit)
		} else if p = r.find(position); p == nil {
			var err error
			if p, err = r.loadFromPool(ctx, position, limit); err != nil {
				return nil, 0, err
			}
		}
		select {
		case <-p.loaded:
		case <-ctx.Done():
			return nil, 0, context.Cause(ctx)
		}
		if p.err != nil {
			return nil, 0, p.err
		}
		if p.Through <= position {
			continue // it turned out to end earlier
		}
		r.readAhead(p.Through, limit)
		f.decode(p)
		events := after(p.events, position)
		return events[:len(events)-len(after(events, limit))], min(p.Through, limit), nil
	}
}

func (f *Feed) decode(p *page) {
	p.decoded.Do(func() {
		for i := range p.events {
			p.events[i].Decode(f.registry)
		}
	})
}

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

// loadFromPool takes its connection before it announces the page. Otherwise a
// transaction could wait for the page while holding the only connection.
func (r *Reader) loadFromPool(ctx context.Context, position, limit int64) (p *page, err error) {
	err = r.feed.db.WithConn(ctx, func(conn *sql.Conn) { p = r.load(ctx, conn, position, limit) })
	return p, err
}

// load returns the page that follows the position. Another goroutine may still be loading it.
func (r *Reader) load(ctx context.Context, q dialect.Querier, position, limit int64) *page {
	f := r.feed
	f.mu.Lock()
	if p := r.findLocked(position); p != nil {
		f.mu.Unlock()
		return p
	}
	names := append([]string{}, r.names...)
	for _, other := range f.readers {
		if other.position <= position && position < other.position+nearby {
			names = append(names, other.names...)
		}
	}
	slices.Sort(names)
	p := &page{Selection: Selection{position, min(limit, position+r.span), slices.Compact(names), f.traced()}, epoch: r.epoch, loaded: make(chan struct{})}
	f.pages = append(f.pages, p)
	f.mu.Unlock()

	events, through, err := Read(ctx, q, p.Selection)

	f.mu.Lock()
	defer f.mu.Unlock()
	p.events, p.Through = events, through
	if err == nil {
		r.span = min(max((through-position)*denseSpan/max(int64(len(events)), denseSpan/64), denseSpan), sparseSpan)
	}
	if ctx.Err() == nil { // one reader's end is no error to the others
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

func (r *Reader) readAhead(position, limit int64) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.fetching || position >= limit {
		return
	}
	r.fetching = true
	r.ahead.Go(func() {
		for {
			more, lead := r.wants(position, limit)
			if !more {
				return
			}
			p := r.find(position)
			if p == nil {
				p, _ = r.loadFromPool(r.ctx, position, limit) // Read meets the same error, and reports it
			}
			next := limit
			if p != nil {
				if <-p.loaded; p.Through > 0 {
					next = max(position, p.Through)
				}
				if lead > 0 { // whichever side has time to spare decodes
					f.decode(p)
				}
			}
			position = next
		}
	})
}

// wants reports whether to read on from the position, and ends the reading ahead if not.
// It also tells how many bytes wait for the reader beyond the page that it is on.
func (r *Reader) wants(position, limit int64) (more bool, lead int) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	bytes := 0
	for _, p := range r.feed.pages {
		if p.After > r.position && p.Through <= position {
			bytes += p.bytes
		}
	}
	r.fetching = position < limit && bytes < aheadBytes && position < r.position+feedPages/2*pageRows && r.ctx.Err() == nil
	return r.fetching, bytes
}

// evict drops the pages that every reader has passed, and then the oldest until the rest fit.
func (f *Feed) evict() {
	f.pages = slices.DeleteFunc(f.pages, func(p *page) bool {
		return !slices.ContainsFunc(f.readers, func(r *Reader) bool { return r.epoch == p.epoch && r.position < p.Through })
	})
	bytes := 0
	for i, p := range slices.Backward(f.pages) {
		if bytes += p.bytes; i < len(f.pages)-1 && (bytes > feedBytes || len(f.pages)-i > feedPages) {
			f.pages = slices.Delete(f.pages, 0, i+1)
			return
		}
	}
}
