package model_test

import (
	"errors"
	"slices"
	"sync"

	"gorm.io/gorm"
)

// writer returns the pool of any process, with or without an engine.
func (s *shop) writer() *gorm.DB {
	pools := []*gorm.DB{s.db}
	for _, p := range s.residents() {
		pools = append(pools, p.DB)
	}
	return oneOf(s.dice, pools...)
}

func (s *shop) someWrites(choose func(*shop) write) (writes []write) {
	for range 1 + s.IntN(4) {
		writes = append(writes, choose(s))
	}
	return writes
}

func (s *shop) announce(what string, writes []write) []write {
	s.step("%s", what)
	for _, w := range writes {
		s.step("  %s", w.what)
	}
	return writes
}

// transact commits the writes, unless beforeCommit, if there is one, fails. Any goroutine may call it.
func (s *shop) transact(db *gorm.DB, writes []write, beforeCommit func() error) error {
	var changes []accountChange
	err := db.Transaction(func(tx *gorm.DB) error {
		for _, w := range writes {
			made, err := s.observe(tx, w)
			if err != nil {
				return err
			}
			changes = append(changes, made...)
		}
		if beforeCommit == nil {
			return nil
		}
		return beforeCommit()
	})
	if err == nil && len(changes) > 0 {
		s.noteCommitted(changes)
	}
	return err
}

func (s *shop) commit() {
	db, writes := s.writer(), s.someWrites((*shop).writeAny)
	if db != s.db && s.oneIn(2) {
		writes = slices.Insert(writes, s.IntN(len(writes)+1), placeOrder(s.vendorID()))
	}
	s.must(s.transact(db, s.announce("commit", writes), nil))
}

var errRollBack = errors.New("the app rolls back")

func (s *shop) rollBack() {
	err := s.transact(s.writer(), s.announce("roll back", s.someWrites((*shop).writeAny)), func() error { return errRollBack })
	if !errors.Is(err, errRollBack) {
		s.t.Fatal(err)
	}
}

func (s *shop) commitAtOnce() { s.beside(func() {}) }

// beside makes a call while each department commits a few transactions. The call may not use the accounts' trails, or close the main process.
func (s *shop) beside(call func()) {
	var writers sync.WaitGroup
	defer writers.Wait()
	failures := make([]error, len(departments))
	for i, department := range departments {
		db, writes := oneOf(s.dice, s.db, s.main.DB), s.announce("meanwhile, one by one", s.someWrites(department))
		writers.Go(func() {
			for _, w := range writes {
				failures[i] = errors.Join(failures[i], s.transact(db, []write{w}, nil))
			}
		})
	}
	call()
	writers.Wait()
	s.must(errors.Join(failures...))
}

// commitLate keeps a transaction open while its table is compared with the log, which must neither wait for it nor undo it.
func (s *shop) commitLate() {
	if s.onSQLite() {
		return
	}
	s.sync()
	writes := s.announce("commit after a rebuild of the products", s.someWrites((*shop).changeProducts))
	s.must(s.transact(s.db, writes, func() error { return s.main.Rebuild(s.context(), "products") }))
}

func (s *shop) noteLossOfTriggers(table string) {
	s.mayLackTriggers = true
	s.mayMissChanges = s.mayMissChanges || table == "accounts"
}

// loseTriggers writes a table whose triggers are gone. On PostgreSQL they may be back by the commit.
func (s *shop) loseTriggers() {
	table, department := "products", (*shop).writeCatalogue
	switch s.IntN(5) {
	case 0:
		table, department = "vendors", (*shop).writeVendors
	case 1:
		table, department = "accounts", (*shop).writeAccounts
	case 2:
		table, department = "reviews", (*shop).writeReviews
	}
	s.noteLossOfTriggers(table)
	writes := s.someWrites(department)
	switch how := s.IntN(3); {
	case s.onSQLite() || how == 0:
		writes = slices.Insert(writes, 0, s.dropTriggers(table))
	case how == 1:
		writes = slices.Insert(writes, 0, statement("ALTER TABLE "+table+" DISABLE TRIGGER USER"))
	default:
		writes = slices.Concat([]write{statement("ALTER TABLE " + table + " DISABLE TRIGGER USER")}, writes, []write{statement("ALTER TABLE " + table + " ENABLE TRIGGER USER")})
	}
	s.must(s.transact(s.writer(), s.announce("commit", writes), nil))
}

func (s *shop) dropTriggers(table string) write {
	list := "SELECT 'DROP TRIGGER ' || tgname || ' ON ' || tgrelid::regclass FROM pg_trigger WHERE tgrelid = to_regclass(?) AND NOT tgisinternal"
	if s.onSQLite() {
		list = "SELECT 'DROP TRIGGER ' || name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
	}
	return write{"drop the triggers of " + table, func(tx *gorm.DB) error {
		var drops []string
		err := tx.Raw(list, table).Scan(&drops).Error
		for _, drop := range drops {
			err = errors.Join(err, tx.Exec(drop).Error)
		}
		return err
	}}
}

// commitAsReplica fires no trigger and leaves no trace in the catalogue, so only Rebuild finds its changes.
func (s *shop) commitAsReplica() {
	if s.onSQLite() {
		return
	}
	s.sync()
	writes := slices.Insert(s.someWrites((*shop).writeVendors), 0, statement("SET LOCAL session_replication_role = replica"))
	s.must(s.transact(s.db, s.announce("commit", writes), nil))
	s.rebuildOne(oneOf(s.dice, "vendors", "cards"))
}
