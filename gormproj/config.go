package gormproj

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/projection"
)

// Config configures an [Engine]. Every field's zero value is a good default.
type Config struct {
	// Events are the types that can be appended and delivered.
	Events []EventType
	// BatchSize is the most events applied in one nested transaction. By default the engine sizes batches by
	// time and memory. The resulting rows are the same for any size.
	BatchSize int
	// CacheBytes is about how much memory the engine may use to keep models between transactions, for all
	// projections together. It defaults to 40 MiB. A catch-up is fastest if every model that it touches fits.
	// The models of a chain with From or Collect count twice.
	CacheBytes int64
	// ExternalSchema makes the library run no DDL, and check the schema instead.
	// [SchemaSQL] gives the library's own tables for your migrations, which may be in another schema than the models'.
	// Start checks that each model's table has its columns, a unique index on the key, and the right to write.
	ExternalSchema bool
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Now gives appended events their time. It defaults to time.Now.
	Now func() time.Time

	// Attempts is how often an event is tried before the projection's [Policy] applies. It defaults to 3.
	Attempts int
	// Backoff is the wait after an event's first failure, and doubles each time. It defaults to 50 ms.
	Backoff time.Duration
	// MaxParked is how many events a projection may have parked; one more halts it. It defaults to 10,000.
	MaxParked int
	// ListenerTimeout is the deadline on the context of one event's listeners. It defaults to two thirds of
	// TakeoverAfter. It must be shorter than TakeoverAfter by more than 10% or 500 ms, whichever is smaller.
	ListenerTimeout time.Duration
	// TakeoverAfter is how long a frozen process keeps its locks before other processes can take over its
	// work. It defaults to 30 s.
	TakeoverAfter time.Duration

	// PollInterval is how often the engine checks the database for changes that the commit hook and the
	// database's notifications missed. It defaults to 1 s.
	PollInterval time.Duration
	// SynchronousTimeout bounds a commit's wait for [Synchronous] projections. It defaults to 5 s.
	SynchronousTimeout time.Duration
	// PublishGrace is how long a published event stays in the log after every stored projection has passed it,
	// so that in-memory ones can still read it. A tracked table's superseded changes stay as long. It defaults to 10 minutes.
	PublishGrace time.Duration
}

func (c Config) internal() (engine.Config, error) {
	var problems []error
	for field, value := range reflect.ValueOf(c).Fields() {
		if value.CanInt() && value.Int() < 0 {
			problems = append(problems, fmt.Errorf("gormproj: Config.%s is negative: leave it at 0 for the default", field.Name))
		}
	}
	takeover := cmp.Or(c.TakeoverAfter, 30*time.Second)
	config := engine.Config{
		Settings: projection.Settings{
			BatchSize:       c.BatchSize,
			CacheBytes:      cmp.Or(c.CacheBytes, 40<<20),
			ExternalSchema:  c.ExternalSchema,
			Logger:          cmp.Or(c.Logger, slog.Default()),
			Attempts:        cmp.Or(c.Attempts, 3),
			Backoff:         cmp.Or(c.Backoff, 50*time.Millisecond),
			MaxParked:       cmp.Or(c.MaxParked, 10_000),
			ListenerTimeout: cmp.Or(c.ListenerTimeout, takeover*2/3),
			TakeoverAfter:   takeover - min(takeover/10, 500*time.Millisecond), // leaves other processes time to take over
			PollInterval:    cmp.Or(c.PollInterval, time.Second),
		},
		Now:                c.Now,
		SynchronousTimeout: cmp.Or(c.SynchronousTimeout, 5*time.Second),
		PublishGrace:       cmp.Or(c.PublishGrace, 10*time.Minute),
	}
	if config.ListenerTimeout >= config.TakeoverAfter {
		problems = append(problems, fmt.Errorf("gormproj: Config.ListenerTimeout (%s) must be less than %s, just short of TakeoverAfter, or a slow listener would lose its transaction: raise TakeoverAfter", config.ListenerTimeout, config.TakeoverAfter))
	}
	if c.Now == nil {
		config.Now = time.Now
	}
	for _, t := range c.Events {
		config.Events = append(config.Events, t.declared)
	}
	return config, errors.Join(problems...)
}
