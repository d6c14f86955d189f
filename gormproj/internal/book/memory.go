package book

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// memory is a Book that lasts as long as its process. It needs no locks of its own
// between transactions, as there is no other process to keep out.
type memory struct {
	mu      sync.Mutex
	sheet   Sheet
	letters map[Lane][]Letter
	seq     int64
}

// InMemory returns an empty book.
func InMemory() Book { return &memory{letters: map[Lane][]Letter{}} }

func (b *memory) onCommit(tx *database.Tx, write func()) error {
	tx.Defer(database.Func(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		write()
	}))
	return nil
}

func (b *memory) Read(context.Context, dialect.Querier) (*Sheet, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return deep.Copy(&b.sheet).(*Sheet), nil
}

func (b *memory) Lock(ctx context.Context, tx *database.Tx) (*Sheet, error) { return b.Read(ctx, tx) }

func (b *memory) Freeze(_ context.Context, _ *database.Tx, s *Sheet) error {
	s.Frozen = true
	return nil
}

func (b *memory) Write(_ context.Context, tx *database.Tx, s *Sheet) error {
	revise(s)
	written := deep.Copy(s).(*Sheet)
	written.Frozen = false
	return b.onCommit(tx, func() { b.sheet = *written })
}

func (b *memory) find(lane Lane, part int) int {
	return slices.IndexFunc(b.sheet.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane && c.Part == part })
}

func (b *memory) Claim(_ context.Context, _ *database.Tx, lane Lane, part int, _ dialect.Tip) (Checkpoint, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := b.find(lane, part); i >= 0 {
		return b.sheet.Checkpoints[i], true, nil
	}
	return Checkpoint{}, false, nil
}

func (b *memory) Advance(_ context.Context, tx *database.Tx, c *Checkpoint) error {
	c.Stamp = newStamp()
	advanced := *c
	return b.onCommit(tx, func() { b.sheet.Checkpoints[b.find(c.Lane, c.Part)] = advanced })
}

func (f Filter) matches(l Letter) bool {
	return (f.Slot == nil || *f.Slot == l.Slot) && (!f.Pending || l.Verdict != Discarded) && l.Seq > f.AfterSeq &&
		(f.Verdict == "" || f.Verdict == l.Verdict) &&
		(f.Through == 0 || f.After < l.Position && l.Position <= f.Through) && (f.ID == "" || f.ID == l.ID())
}

// Letters sees the transaction's own records, as a rebuild's last step needs.
func (b *memory) Letters(_ context.Context, q dialect.Querier, lane Lane, f Filter) ([]Letter, error) {
	b.mu.Lock()
	letters, seq := slices.Clone(b.letters[lane]), b.seq
	b.mu.Unlock()
	if tx, ok := q.(*database.Tx); ok {
		for _, write := range tx.Deferred() {
			if r, ok := write.(recorded); ok && r.in == b && r.lane == lane {
				letters = r.addTo(letters, &seq)
			}
		}
	}
	letters = slices.DeleteFunc(letters, func(l Letter) bool { return !f.matches(l) })
	if f.Through > 0 {
		slices.SortStableFunc(letters, func(a, b Letter) int { return cmp.Compare(a.Position, b.Position) })
	}
	return letters[:min(len(letters), cmp.Or(f.Limit, len(letters)))], nil
}

func (b *memory) Tally(_ context.Context, _ dialect.Querier, lane Lane, verdict Verdict) (map[Slot]int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	tally := map[Slot]int{}
	for _, l := range b.letters[lane] {
		if l.Verdict == verdict {
			tally[l.Slot]++
		}
	}
	return tally, nil
}

func (b *memory) Count(context.Context, dialect.Querier) (map[Verdict]int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := map[Verdict]int{}
	for _, l := range b.letters[Live] {
		counts[l.Verdict]++
	}
	return counts, nil
}

// recorded is a Record that has yet to commit.
type recorded struct {
	in      *memory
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
			return old.Position == l.Position && old.Slot == l.Slot && old.Path == l.Path && old.Skipped == l.Skipped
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

func (b *memory) Record(_ context.Context, tx *database.Tx, lane Lane, letters ...Letter) error {
	if len(letters) > 0 {
		tx.Defer(recorded{b, lane, slices.Clone(letters)})
	}
	return nil
}

func (b *memory) Remove(_ context.Context, tx *database.Tx, lane Lane, f Filter) error {
	return b.onCommit(tx, func() { b.letters[lane] = slices.DeleteFunc(b.letters[lane], f.matches) })
}
