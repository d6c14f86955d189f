package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// letterSet is one lane's letters in memory. The slices are in the order of Seq.
type letterSet struct {
	all   []*Letter
	byID  map[string]*Letter
	byKey map[StageKey][]*Letter
}

func newLetterSet() *letterSet {
	return &letterSet{byID: map[string]*Letter{}, byKey: map[StageKey][]*Letter{}}
}

func bySeq(l *Letter, seq int64) int { return cmp.Compare(l.Seq, seq) }

func (s *letterSet) put(l Letter) {
	id := l.ID()
	if old := s.byID[id]; old != nil {
		l.Seq, l.Work = old.Seq, old.Work
		*old = l
		return
	}
	s.all, s.byID[id], s.byKey[l.StageKey] = append(s.all, &l), &l, append(s.byKey[l.StageKey], &l)
}

func (s *letterSet) remove(f Filter) {
	without := func(letters []*Letter, l *Letter) []*Letter {
		i, _ := slices.BinarySearchFunc(letters, l.Seq, bySeq)
		return slices.Delete(letters, i, i+1)
	}
	for _, l := range slices.Backward(s.find(f)) {
		s.all, s.byKey[l.StageKey] = without(s.all, l), without(s.byKey[l.StageKey], l)
		delete(s.byID, l.ID())
		if len(s.byKey[l.StageKey]) == 0 {
			delete(s.byKey, l.StageKey)
		}
	}
}

func (s *letterSet) find(f Filter) (found []*Letter) {
	candidates := s.all
	switch {
	case f.ID != "" && s.byID[f.ID] == nil:
		return nil
	case f.ID != "":
		candidates = []*Letter{s.byID[f.ID]}
	case f.Key != nil:
		candidates = s.byKey[*f.Key]
	}
	first, _ := slices.BinarySearchFunc(candidates, f.AfterSeq+1, bySeq)
	for _, l := range candidates[first:] {
		if f.matches(l) {
			found = append(found, l)
		}
		if f.Limit > 0 && f.Through == 0 && len(found) == f.Limit {
			break
		}
	}
	return found
}

func (f Filter) matches(l *Letter) bool {
	return (f.Key == nil || *f.Key == l.StageKey) && (!f.Pending || l.Verdict.Pending()) && l.Due >= f.DueFrom &&
		(f.Tenant == "" || f.Tenant == l.Tenant || f.OrNoTenant && l.Tenant == "") &&
		(f.Verdict == "" || f.Verdict == l.Verdict) && among(f.Seqs, l.Seq) && among(f.Positions, l.Position) &&
		(f.Through == 0 || f.After < l.Position && l.Position <= f.Through)
}

func among(sorted []int64, number int64) bool {
	_, found := slices.BinarySearch(sorted, number)
	return found || sorted == nil
}

// letterWrite is a Record or a Remove that has yet to commit.
type letterWrite struct {
	in    *inMemory
	lane  Lane
	apply func(*letterSet)
}

func (w letterWrite) Commit() {
	w.in.mu.Lock()
	defer w.in.mu.Unlock()
	w.apply(w.in.lane(w.lane))
}

// lane needs mu to be held.
func (r *inMemory) lane(lane Lane) *letterSet {
	if r.letters[lane] == nil {
		r.letters[lane] = newLetterSet()
	}
	return r.letters[lane]
}

// seenBy returns a set with the letters that q would find, which include a transaction's own writes. It needs mu to be held.
func (r *inMemory) seenBy(q dialect.Querier, lane Lane, f Filter) *letterSet {
	stored := r.lane(lane)
	tx, inTransaction := q.(*database.Tx)
	if !inTransaction {
		return stored
	}
	seen := stored
	for _, deferred := range tx.Deferred() {
		write, ok := deferred.(letterWrite)
		if !ok || write.in != r || write.lane != lane {
			continue
		}
		if seen == stored {
			seen = newLetterSet()
			for _, l := range stored.find(Filter{ID: f.ID, Key: f.Key}) {
				seen.put(*l)
			}
		}
		write.apply(seen)
	}
	return seen
}

func (r *inMemory) Letters(_ context.Context, q dialect.Querier, lane Lane, f Filter) (letters []Letter, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.seenBy(q, lane, f).find(f)
	if f.Through > 0 {
		slices.SortStableFunc(found, func(a, b *Letter) int { return cmp.Compare(a.Position, b.Position) })
	}
	for _, l := range found[:min(len(found), cmp.Or(f.Limit, len(found)))] {
		letters = append(letters, *l)
	}
	return letters, nil
}

func (r *inMemory) CountByKey(_ context.Context, q dialect.Querier, lane Lane, verdict Verdict) (map[StageKey]int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[StageKey]int{}
	for _, l := range r.seenBy(q, lane, Filter{}).find(Filter{Verdict: verdict}) {
		counts[l.StageKey]++
	}
	return counts, nil
}

func (r *inMemory) Count(_ context.Context, _ dialect.Querier, tenant string) (map[Verdict]int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[Verdict]int{}
	for _, l := range r.lane(Live).all {
		if tenant == "" || l.Tenant == tenant {
			counts[l.Verdict]++
		}
	}
	return counts, nil
}

func (r *inMemory) Record(_ context.Context, tx *database.Tx, lane Lane, letters ...Letter) error {
	if len(letters) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	letters = slices.Clone(letters)
	for i := range letters {
		r.seq++
		letters[i].Seq = r.seq
	}
	tx.Defer(letterWrite{r, lane, func(s *letterSet) {
		for _, l := range letters {
			s.put(l)
		}
	}})
	return nil
}

func (r *inMemory) Remove(_ context.Context, tx *database.Tx, lane Lane, f Filter) error {
	tx.Defer(letterWrite{r, lane, func(s *letterSet) { s.remove(f) }})
	return nil
}
