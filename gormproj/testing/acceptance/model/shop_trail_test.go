package model_test

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// trail is what a listener has heard of an account.
type trail struct{ ID, Changes string }

const deletion = "deleted"

func describeChange(a account, deleted bool) string {
	if deleted {
		return deletion
	}
	return fmt.Sprint(a.Text, ":", a.Price)
}

// trails are the committed changes of the accounts, by their ids.
type trails struct {
	// checked are those up to the last Sync, and recent those since.
	checked, recent map[string][]string
	// mayMissChanges is set if the accounts may have lacked their triggers since the last Sync.
	mayMissChanges bool
}

func newTrails() trails {
	return trails{checked: map[string][]string{}, recent: map[string][]string{}, mayMissChanges: true}
}

type accountChange struct{ id, change string }

// observe runs a write, and returns how the accounts differ afterwards.
func (s *shop) observe(tx *gorm.DB, w write) (changes []accountChange, err error) {
	if !strings.Contains(w.what, "account") { // another goroutine may be changing them
		return nil, w.run(tx)
	}
	before, err := s.accountStates(tx)
	if err == nil {
		err = w.run(tx)
	}
	if err != nil {
		return nil, err
	}
	after, err := s.accountStates(tx)
	for _, id := range accountIDs {
		if after[id] != before[id] {
			changes = append(changes, accountChange{id, after[id]})
		}
	}
	return changes, err
}

// accountStates describes an account that does not exist as deleted.
func (s *shop) accountStates(db *gorm.DB) (map[string]string, error) {
	var accounts []account
	err := db.Raw(s.unprepared("SELECT id, text, price FROM accounts")).Scan(&accounts).Error
	states := map[string]string{}
	for _, id := range accountIDs {
		states[id] = deletion
	}
	for _, a := range accounts {
		states[a.ID] = describeChange(a, false)
	}
	return states, err
}

func (t *trails) noteCommitted(changes []accountChange) {
	for _, c := range changes {
		t.recent[c.id] = append(t.recent[c.id], c.change)
	}
}

func (t *trails) noteRedacted(secret string) {
	for _, id := range accountIDs {
		for _, changes := range [][]string{t.checked[id], t.recent[id]} {
			for i := range changes {
				changes[i] = strings.ReplaceAll(changes[i], secret, redactedText)
			}
		}
	}
}

// checkTrails checks that the listener has had every committed change, once and in order.
// It may lack those that no trigger saw, but must still end in the row's present state.
func (s *shop) checkTrails() {
	heard := map[string][]string{}
	for _, t := range found[trail](s, s.main) {
		heard[t.ID] = strings.Fields(t.Changes)
	}
	present, err := s.accountStates(s.db)
	s.must(err)
	for _, id := range accountIDs {
		got, checked, recent := heard[id], s.checked[id], s.recent[id]
		if s.mayMissChanges && len(got) >= len(checked) && isSubsequence(got[len(checked):], recent) {
			recent = got[len(checked):]
		}
		s.equal(got, slices.Concat(checked, recent), "the trail of %q", id)
		s.equal(append([]string{deletion}, got...)[len(got)], present[id], "the end of the trail of %q", id)
		s.checked[id], s.recent[id] = got, nil
	}
	s.mayMissChanges = false
}

func isSubsequence(some, all []string) bool {
	for _, item := range all {
		if len(some) > 0 && some[0] == item {
			some = some[1:]
		}
	}
	return len(some) == 0
}

// checkHistory follows a Sync.
func (s *shop) checkHistory(id string) {
	var got []string
	for c, err := range gormproj.NewRepository[account](s.main.Engine).History(gormproj.AllTenants(s.context()), id) {
		s.must(err)
		got = append(got, describeChange(c.Model, c.Deleted))
	}
	s.equal(got, s.checked[id], "the history of %q", id)
}
