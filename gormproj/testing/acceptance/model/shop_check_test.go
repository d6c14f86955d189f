package model_test

import "fmt"

// sync starts and resumes what it must, and waits for every projection in each process.
func (s *shop) sync() {
	s.start(s.main)
	s.resume()
	s.step("sync")
	for _, p := range s.residents() {
		s.must(p.Sync(s.context()))
	}
	s.checkTrails()
	s.mayLackTriggers, s.deploying = false, false
}

func (s *shop) check() {
	s.sync()
	for _, p := range s.residents() {
		s.checkViews(p)
	}
	s.checkSearch()
	s.checkHistory(oneOf(s.dice, accountIDs...))
}

func (s *shop) checkSearch() {
	want := map[key]row{}
	for _, r := range cardRows(selected[card](s, s.build.cardsSQL())) {
		want[r.Key] = r
	}
	s.equal(s.search.snapshot(), want, "what the mirror has written")
	var complaints []string
	s.search.locked(func() { complaints, s.search.mayReset = s.search.complaints, false })
	s.equal(complaints, []string(nil), "the calls of the mirror")
}

// checkCompaction waits until the log has one change for each row, and none for a deleted one.
func (s *shop) checkCompaction() {
	if !s.compacts {
		return
	}
	s.sync()
	s.step("await compaction")
	for table, present := range map[string]string{"vendors": "", "reviews": "", "products": " WHERE deleted_at IS NULL"} {
		rows := selected[int64](s, "SELECT count(*) FROM "+table+present)[0]
		s.await(func() string {
			if logged := selected[int64](s, "SELECT count(*) FROM gormproj_events WHERE name = ?", "gormproj.table:"+table)[0]; logged != rows {
				return fmt.Sprintf("the log has %d changes for the %d rows of %s", logged, rows, table)
			}
			return ""
		})
	}
	s.check()
}
