package state

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// inMemory keeps the records for as long as the process lives. It locks nothing
// for a transaction, as there is no other process to keep out.
type inMemory struct {
	mu       sync.Mutex
	snapshot Snapshot
	letters  map[Lane][]Letter
	seq      int64
}

// InMemory returns empty records.
func InMemory() Records { return &inMemory{letters: map[Lane][]Letter{}} }

func (r *inMemory) onCommit(tx *database.Tx, write func()) error {
	tx.Defer(database.Func(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		write()
	}))
	return nil
}

func (r *inMemory) Read(context.Context, dialect.Querier) (*Snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return deep.Copy(&r.snapshot).(*Snapshot), nil
}

func (r *inMemory) Lock(ctx context.Context, tx *database.Tx) (*Snapshot, error) {
	return r.Read(ctx, tx)
}

func (r *inMemory) LockCheckpoints(_ context.Context, _ *database.Tx, s *Snapshot) error {
	s.Locked = true
	return nil
}

func (r *inMemory) LockPartition(ctx context.Context, tx *database.Tx, s *Snapshot, _ int) error {
	return r.LockCheckpoints(ctx, tx, s) // there is only one
}

func (r *inMemory) Write(_ context.Context, tx *database.Tx, s *Snapshot) error {
	revise(s)
	written := deep.Copy(s).(*Snapshot)
	written.Locked = false
	return r.onCommit(tx, func() { r.snapshot = *written })
}

func (r *inMemory) find(lane Lane, part int) int {
	return slices.IndexFunc(r.snapshot.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane && c.Part == part })
}

func (r *inMemory) Claim(_ context.Context, _ *database.Tx, lane Lane, part int, _ dialect.Tip) (Checkpoint, bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.find(lane, part); i >= 0 {
		return r.snapshot.Checkpoints[i], true, nil
	}
	return Checkpoint{}, false, nil
}

func (r *inMemory) Advance(_ context.Context, tx *database.Tx, c *Checkpoint) error {
	c.Stamp = newStamp()
	advanced := *c
	return r.onCommit(tx, func() { r.snapshot.Checkpoints[r.find(c.Lane, c.Part)] = advanced })
}

func (f Filter) matches(l Letter) bool {
	return (f.Key == nil || *f.Key == l.StageKey) && (!f.Pending || l.Verdict != Discarded) && l.Seq > f.AfterSeq &&
		(f.Tenant == "" || f.Tenant == l.Tenant || f.OrNoTenant && l.Tenant == "") &&
		(f.Verdict == "" || f.Verdict == l.Verdict) && (f.Seqs == nil || slices.Contains(f.Seqs, l.Seq)) &&
		(f.Through == 0 || f.After < l.Position && l.Position <= f.Through) && (f.ID == "" || f.ID == l.ID())
}

// Letters sees the transaction's own records, as a rebuild's last step needs.
func (r *inMemory) Letters(_ context.Context, q dialect.Querier, lane Lane, f Filter) ([]Letter, error) {
	r.mu.Lock()
	letters, seq := slices.Clone(r.letters[lane]), r.seq
	r.mu.Unlock()
	if tx, ok := q.(*database.Tx); ok {
		for _, write := range tx.Deferred() {
			if pending, ok := write.(recorded); ok && pending.in == r && pending.lane == lane {
				letters = pending.addTo(letters, &seq)
			}
		}
	}
	letters = slices.DeleteFunc(letters, func(l Letter) bool { return !f.matches(l) })
	if f.Through > 0 {
		slices.SortStableFunc(letters, func(a, b Letter) int { return cmp.Compare(a.Position, b.Position) })
	}
	return letters[:min(len(letters), cmp.Or(f.Limit, len(letters)))], nil
}

func (r *inMemory) CountByKey(_ context.Context, _ dialect.Querier, lane Lane, verdict Verdict) (map[StageKey]int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[StageKey]int{}
	for _, l := range r.letters[lane] {
		if l.Verdict == verdict {
			counts[l.StageKey]++
		}
	}
	return counts, nil
}

func (r *inMemory) Count(context.Context, dialect.Querier) (map[Verdict]int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[Verdict]int{}
	for _, l := range r.letters[Live] {
		counts[l.Verdict]++
	}
	return counts, nil
}

// recorded is a Record that has yet to commit.
type recorded struct {
	in      *inMemory
	lane    Lane
	letters []Letter
}

func (r recorded) Commit() {
	r.in.mu.Lock()
	defer r.in.mu.Unlock()
	r.in.letters[r.lane] = r.addTo(r.in.letters[r.lane], &r.in.seq)
}

func (r recorded) addTo(letters []Letter, seq *int64) []Letter {
	for _, l := range r.letters {
		same := func(old Letter) bool {
			return old.Position == l.Position && old.StageKey == l.StageKey && old.Path == l.Path && old.Skipped == l.Skipped
		}
		if i := slices.IndexFunc(letters, same); i >= 0 {
			l.Seq = letters[i].Seq
			letters[i] = l
		} else {
			*seq++
			l.Seq = *seq
			letters = append(letters, l)
		}
	}
	return letters
}

func (r *inMemory) Record(_ context.Context, tx *database.Tx, lane Lane, letters ...Letter) error {
	if len(letters) > 0 {
		tx.Defer(recorded{r, lane, slices.Clone(letters)})
	}
	return nil
}

func (r *inMemory) Remove(_ context.Context, tx *database.Tx, lane Lane, f Filter) error {
	return r.onCommit(tx, func() { r.letters[lane] = slices.DeleteFunc(r.letters[lane], f.matches) })
}
