package workset

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/members"
)

// mergeWithLock is how long one transaction merges an index while it holds the database's only write lock.
const mergeWithLock = 40 * time.Millisecond

// SaveIndexes stores the indexes' changes. With backlog set, or in a stream of them, it only journals them until they are many.
func (s *Set) SaveIndexes(tx *database.Tx, backlog bool) (err error) {
	for _, x := range s.indexes {
		switch {
		case (backlog && x.Bytes() <= indexBytes || x.InStream()) && !x.Merging():
			err = x.SaveToJournal(s.ctx, tx)
		case s.mergesInParts && x.Bytes() <= 2*indexBytes: // or else merges in parts have not kept up
			err = x.Save(s.ctx, tx, mergeWithLock)
		default:
			err = x.Save(s.ctx, tx, members.Whole)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HasJournals reports whether an index is known to have changes in its journal.
func (s *Set) HasJournals() bool {
	for _, x := range s.indexes {
		if x.HasJournal() {
			return true
		}
	}
	return false
}

// SpillIndexes writes the changes of all indexes or, with onlyLarge set, of those that have many.
func (s *Set) SpillIndexes(tx *database.Tx, onlyLarge bool) error {
	for _, x := range s.indexes {
		if onlyLarge && x.Bytes() <= indexBytes {
			continue
		}
		if err := x.Save(s.ctx, tx, members.Whole); err != nil {
			return err
		}
	}
	return nil
}

// MergeIndexes leaves nothing in the indexes' journals.
func (s *Set) MergeIndexes(tx *database.Tx) error {
	for _, x := range s.indexes {
		if err := x.Merge(s.ctx, tx, members.Whole); err != nil {
			return err
		}
	}
	return nil
}

// readJournals does before the write lock is taken what a save would otherwise do under it.
func (s *Set) readJournals() error {
	for _, x := range s.indexes {
		if err := x.ReadJournal(s.ctx, s.q); err != nil {
			return err
		}
	}
	return nil
}
