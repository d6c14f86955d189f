// Package mirror sends a mirror's rows to the app's function.
//
// A mirror is a downstream without models. Every transaction that changes its copies of the upstream's models also records their
// keys as unsent. One process at a time, which holds a lease, then sends the present copies, and removes the keys that have not changed since.
package mirror

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// progress is what the senders of all processes share. It is stored as JSON.
type progress struct {
	// Holder identifies the lease, which ends at Until on the database's clock.
	Holder string `json:"holder,omitempty"`
	Until  int64  `json:"until,omitempty"`
	// Rounds counts the times that a sender has got through all unsent keys without a failure.
	Rounds int64 `json:"rounds,omitempty"`
	// Failures counts those since then, and FailingSince is the time of the first.
	Failures     int64 `json:"failures,omitempty"`
	FailingSince int64 `json:"failingSince,omitempty"`
	// Served is the last repair whose changes have been sent, and Resent the last Resend that has been begun.
	Served int64 `json:"served,omitempty"`
	Resent int64 `json:"resent,omitempty"`

	stored []byte
	now    int64 // when it was read
}

func readProgress(ctx context.Context, q dialect.Querier, p *projection.Projection) (read progress, err error) {
	read.stored, read.now, err = p.Unsent().Progress(ctx, q)
	if err == nil && read.stored != nil {
		err = json.Unmarshal(read.stored, &read)
	}
	if err != nil {
		return read, fmt.Errorf("read the mirror's progress: %w", err)
	}
	return read, nil
}

// write reports whether nobody else has written since it was read.
func (pr *progress) write(ctx context.Context, tx *database.Tx, p *projection.Projection) (bool, error) {
	encoded, err := json.Marshal(pr)
	if err != nil {
		return false, err
	}
	return p.Unsent().SwapProgress(ctx, tx, pr.stored, encoded)
}

func (pr *progress) leased() bool { return pr.Holder != "" && pr.now < pr.Until }

// Is reports whether the records are a mirror's.
func Is(s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return live != nil && live.Version.Store == string(plan.Mirror)
}

// Begin is for the change that creates a projection's records. No repair so far concerns a new mirror.
func Begin(c *projection.Change) (err error) {
	if Is(c.Snapshot) {
		_, err = (&progress{Served: c.Lanes[state.Live].Served}).write(c.Ctx, c.Tx, c.Projection)
	}
	return err
}

// Sent says how far a mirror has come with the changes that repairs have made.
type Sent struct {
	// Repair is the last whose changes have been sent.
	Repair int64
	// Failures counts the failed writes, if those have lasted long enough for a stall.
	Failures int64
}

// SentBy returns a mirror's.
func SentBy(ctx context.Context, p *projection.Projection) (Sent, error) {
	pr, err := readProgress(ctx, p.Env.DB, p)
	if pr.now-pr.FailingSince <= p.Env.StallAfter().Microseconds() {
		pr.Failures = 0
	}
	return Sent{pr.Served, pr.Failures}, err
}

// CountUnsent returns how many keys a mirror has yet to send: all, or one tenant's.
func CountUnsent(ctx context.Context, p *projection.Projection, tenant string) (int64, error) {
	switch {
	case tenant == "":
		return p.Unsent().Count(ctx, p.Env.DB, nil)
	case p.Plan == nil || p.Plan.Mirrored == nil || !p.Plan.Mirrored.Tenanted() || p.Plan.Mirrored.Shape.CheckTenant(tenant) != nil:
		return 0, nil
	}
	return p.Unsent().Count(ctx, p.Env.DB, new(p.Plan.Mirrored.Shape.KeysOf(tenant)))
}

// Await returns when a mirror has sent the keys that are unsent now. It does nothing for any other projection.
func Await(ctx context.Context, p *projection.Projection) error {
	if p.Plan != nil && p.Plan.Mirror == nil {
		return nil
	}
	// Under steady traffic some key is always unsent. The round after the next has begun since this call.
	var enough int64
	return projection.Until(ctx, p, nil, func(s *state.Snapshot) (bool, error) {
		if !Is(s) {
			return true, nil
		}
		pr, err := readProgress(ctx, p.Env.DB, p)
		if err != nil {
			return false, err
		}
		enough = cmp.Or(enough, pr.Rounds+2)
		unsent, err := p.Unsent().Page(ctx, p.Env.DB, nil, 1)
		switch {
		case err != nil:
			return false, err
		case pr.Resent >= s.Resend && (len(unsent) == 0 || pr.Rounds >= enough):
			return true, nil
		case s.Paused:
			return false, projection.ErrPaused
		}
		return false, projection.Undeliverable(s)
	})
}

// AwaitIdle follows a pause. It returns when no process is sending.
func AwaitIdle(ctx context.Context, p *projection.Projection) error {
	if p.Plan != nil && p.Plan.Mirror == nil {
		return nil
	}
	return projection.Until(ctx, p, nil, func(s *state.Snapshot) (bool, error) {
		if !Is(s) || !s.Paused {
			return true, nil
		}
		pr, err := readProgress(ctx, p.Env.DB, p)
		return err == nil && !pr.leased(), err
	})
}
