// Package book keeps the records of a projection: its state, checkpoints and dead
// letters. They are in the database, or in memory for a projection that stores nothing.
package book

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/listener"
)

// ErrOvertaken means that a checkpoint changed after it was claimed.
var ErrOvertaken = errors.New("another process moved the checkpoint")

// Book holds one projection's records. It is safe for concurrent use, though within
// one process the caller must keep Lock apart from Claim and from other Locks.
type Book interface {
	// Read returns the sheet without locking it.
	Read(ctx context.Context, q dialect.Querier) (*Sheet, error)
	// Lock returns the sheet, and keeps others from changing its State.
	Lock(ctx context.Context, tx *database.Tx) (*Sheet, error)
	// Freeze waits for the transactions in progress, and refreshes the locked sheet's checkpoints.
	Freeze(ctx context.Context, tx *database.Tx, s *Sheet) error
	// Write stores the locked sheet under a new revision, with its checkpoints if it is frozen.
	Write(ctx context.Context, tx *database.Tx, s *Sheet) error

	// Claim takes a checkpoint for the transaction, unless another has it or it is gone.
	// Its Revision is that of the sheet that it belongs to. Claim and Advance of a stored
	// projection fail unless the log, as the transaction sees it, still leads to the tip.
	Claim(ctx context.Context, tx *database.Tx, lane Lane, part int, tip dialect.Tip) (c Checkpoint, ok bool, err error)
	// Advance stores a claimed checkpoint under a new stamp, or fails with ErrOvertaken.
	Advance(ctx context.Context, tx *database.Tx, c *Checkpoint) error

	// Letters returns a lane's dead letters in the order in which they were recorded,
	// or by position if the filter has a range.
	Letters(ctx context.Context, q dialect.Querier, lane Lane, f Filter) ([]Letter, error)
	// Tally counts a lane's letters with the verdict, by key.
	Tally(ctx context.Context, q dialect.Querier, lane Lane, verdict Verdict) (map[Slot]int, error)
	// Count counts the live lane's letters by verdict.
	Count(ctx context.Context, q dialect.Querier) (map[Verdict]int, error)
	// Record adds letters, or updates the outcome of those already there.
	Record(ctx context.Context, tx *database.Tx, lane Lane, letters ...Letter) error
	// Remove deletes letters.
	Remove(ctx context.Context, tx *database.Tx, lane Lane, f Filter) error
}

// Verdict is what became of failed work. The values are stored.
type Verdict string

// The verdicts.
const (
	Skipped   Verdict = "skipped"
	Parked    Verdict = "parked"
	Discarded Verdict = "discarded" // kept, so that replays leave it out too
)

// Slot is a key of one of the projections in a chain.
type Slot struct{ Stage, Key string }

// Letter is work that was not applied.
type Letter struct {
	Seq      int64
	Position int64
	Slot     // the key that failed; it is empty, and Keys nil, if none is known
	Work
	// Input is the upstream's model, when that is the event.
	Input []byte

	Verdict      Verdict
	Attempts     int
	Failed       time.Time
	Error, Stack string
}

// Work is the part of a letter that only a retry needs. It is stored as JSON.
type Work struct {
	// Path tells apart the events that one log entry causes in a chain. It is empty for the entry itself.
	Path string   `json:"path,omitempty"`
	Keys []string `json:"keys,omitempty"`
	// Lead is set if the listeners without a model are part of the work.
	Lead    bool          `json:"lead,omitempty"`
	Mode    listener.Mode `json:"mode,omitempty"`
	Source  string        `json:"source,omitempty"` // the upstream that Input is a model of
	Deleted bool          `json:"deleted,omitempty"`
	// Skipped is set in the lane Retried. It is the position of the event, while
	// the letter's own is where the projection stood when it applied the work.
	Skipped int64 `json:"skipped,omitempty"`
}

// ID is the same for the same work in every lane, and in every projection downstream.
func (l *Letter) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", l.Stage, l.Key, l.Path))
	return fmt.Sprintf("%d-%s", cmp.Or(l.Skipped, l.Position), hex.EncodeToString(sum[:8]))
}

// AsSkipped returns the letter that a record in the lane Retried was made from.
func (l Letter) AsSkipped() Letter {
	l.Position, l.Skipped = l.Skipped, 0
	return l
}

// Filter selects letters. Its zero value selects all.
type Filter struct {
	ID   string
	Slot *Slot
	// Pending leaves out the discarded ones.
	Pending bool
	Verdict Verdict
	// After and Through are a range of positions, if Through is set.
	After, Through int64
	AfterSeq       int64
	Limit          int
}

// Text makes any string fit to be stored.
func Text(s string) string {
	const limit = 16 << 10
	return strings.ToValidUTF8(strings.ReplaceAll(s[:min(len(s), limit)], "\x00", `\x00`), "\uFFFD")
}

// revise prepares a sheet for writing.
func revise(s *Sheet) {
	// By the clock, it repeats neither a retired namesake's revision nor one that a failover lost.
	s.Revision = max(s.Revision+1, time.Now().UnixMicro())
	for i := range s.Checkpoints {
		s.Checkpoints[i].Stamp, s.Checkpoints[i].Revision = newStamp(), s.Revision
	}
}

func newStamp() int64 { return rand.Int64() } //nolint:gosec // it need only differ
