package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/listener"
)

// Verdict is what became of failed work. The values are stored.
type Verdict string

// The verdicts. anyVerdict lists them in SQL.
const (
	Skipped   Verdict = "skipped"
	Parked    Verdict = "parked"
	Discarded Verdict = "discarded" // kept, so that replays leave it out too
	// Late is skipped work that a retry has applied. It is kept, so that downstreams apply it at the same point.
	Late Verdict = "late"
	// Override is no failure. It keeps a model that a published event has changed, which no replay could make again.
	// Outside a chain, there is none for the work of live-only listeners.
	Override Verdict = "override"
)

// Pending reports whether the work is still to be retried or discarded.
func (v Verdict) Pending() bool { return v == Skipped || v == Parked }

// StageKey is a key of one of the projections in a chain.
type StageKey struct{ Stage, Key string }

// Letter is a dead letter: an event's work on some keys, which was not applied.
type Letter struct {
	Seq      int64
	Position int64
	StageKey // the key that failed; it is empty, and Keys nil, if none is known
	Work
	// Input has the upstreams' models that a retry needs: the one that is the event, and those that it looked up.
	// An Override has its model there, or in Model if that is kept in memory.
	Input []byte
	Model any
	// Due is the position after which Late work was applied. A Parked letter has one if a change there has cured its model.
	Due int64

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
	// Role is set if the work is a group's or a join's.
	Role string `json:"role,omitempty"`
	// Tenant is whose work it is. It is empty if it is nobody's, and in a letter of format 1.
	Tenant string `json:"tenant,omitempty"`
}

// ID is the same for the same work in every lane, and in every projection downstream.
func (l *Letter) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", l.Stage, l.Key, l.Path))
	if l.Verdict == Override { // a key has only its latest
		return hex.EncodeToString(sum[:16])
	}
	return fmt.Sprintf("%d-%s", l.Position, hex.EncodeToString(sum[:8]))
}

// SharesWork reports whether two letters are about the same message, and some of the same keys.
func (l *Letter) SharesWork(other Letter) bool {
	return l.Position == other.Position && l.Stage == other.Stage && l.Path == other.Path &&
		(l.Keys == nil || other.Keys == nil || slices.ContainsFunc(l.Keys, func(key string) bool { return slices.Contains(other.Keys, key) }))
}

// Filter selects letters. Its zero value selects all.
type Filter struct {
	ID string
	// Seqs and Positions, unless nil, are the only ones wanted. They must be sorted.
	Seqs, Positions []int64
	Key             *StageKey
	// Tenant, if set, selects that tenant's letters, and with OrNoTenant also those that name none.
	Tenant     string
	OrNoTenant bool
	// Pending selects the skipped and the parked ones.
	Pending bool
	Verdict Verdict
	// After and Through are a range of positions, if Through is set.
	After, Through int64
	AfterSeq       int64
	// DueFrom is the least Due wanted.
	DueFrom int64
	Limit   int
}

// Text makes any string fit to be stored.
func Text(s string) string {
	const limit = 16 << 10
	return strings.ToValidUTF8(strings.ReplaceAll(s[:min(len(s), limit)], "\x00", `\x00`), "\uFFFD")
}
