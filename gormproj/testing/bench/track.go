package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Clerk and Case are plain tables of the app's.
type (
	Clerk struct {
		ID   int64
		Name string
	}
	Case struct {
		ID              int64
		Subject, Status string
		ClerkID         int64
		UpdatedAt       time.Time
	}
	CaseRow struct {
		ID                     int64
		Subject, Status, Clerk string
		ClerkID                int64
	}
	CaseLoad struct{ ID, Cases int64 }
)

const clerks = 1000

func caseTables() []gormproj.Projection {
	return []gormproj.Projection{gormproj.Track[Clerk]("clerks"), gormproj.Track[Case]("cases")}
}

func joinedCases() []gormproj.Projection {
	return append(caseTables(), gormproj.Entity[CaseRow]("case_rows",
		gormproj.From(func(c Case, r *CaseRow) { r.Subject, r.Status, r.ClerkID = c.Subject, c.Status, c.ClerkID }),
		gormproj.Join[Clerk]("ClerkID", func(c Clerk, r *CaseRow) { r.Clerk = c.Name })))
}

func joinedAndGroupedCases() []gormproj.Projection {
	return append(joinedCases(), gormproj.Entity[CaseLoad]("case_loads",
		gormproj.Key[Case]("ClerkID"), gormproj.Group(func(_ Case, sign int64, l *CaseLoad) { l.Cases += sign })))
}

// withCases returns a new database of the same kind, with that many.
func (d *database) withCases(cases int) *database {
	d = newDatabase(d.kind)
	check(d.AutoMigrate(&Clerk{}, &Case{}))
	const numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
	d.exec(fmt.Sprintf(numbers+"INSERT INTO clerks SELECT i, 'Clerk ' || i FROM n", clerks))
	d.exec(fmt.Sprintf(numbers+"INSERT INTO cases SELECT i, 'Subject ' || i, 'open', 1 + i %% %d, '2020-01-01 12:00:00+00:00' FROM n", cases, clerks))
	d.finishSetup()
	return d
}

// expectCaseRows checks the joined view against SQL.
func (d *database) expectCaseRows(cases int) {
	expectCount("rows", d.countRows("case_rows"), cases)
	expectCount("right rows", d.countRows(`case_rows r JOIN cases c ON c.id = r.id JOIN clerks k ON k.id = c.clerk_id
		WHERE r.subject = c.subject AND r.status = c.status AND r.clerk_id = k.id AND r.clerk = k.name`), cases)
}

// reassign gives one case to another clerk, which changes both views.
func (d *database) reassign(cases int) {
	check(d.Model(&Case{ID: 1 + rand.Int64N(int64(cases))}).Update("clerk_id", 1+rand.Int64N(clerks)).Error)
}

// reassignWhile returns the number of updates.
func (d *database) reassignWhile(writers, cases int, more func() bool) int {
	var done atomic.Int64
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for ; more(); done.Add(1) {
				d.reassign(cases)
			}
		})
	}
	group.Wait()
	return int(done.Load())
}

const busyCases = 200_000

// trackedWrites compares updates of a tracked table with those of one that is not, while no engine runs.
func trackedWrites(d *database) {
	const each = 4000
	tracked, plain := d.withCases(busyCases), d.withCases(busyCases)
	defer tracked.remove()
	defer plain.remove()
	engine := tracked.engine(caseTables()...)
	catchUpTime(engine)
	check(engine.Stop(ctx))
	tracked.finishSetup()
	updates := 0
	for _, writers := range []int{1, 16} {
		contender := func(on *database) func() time.Duration {
			return func() time.Duration {
				var begun atomic.Int64
				return timed(func() { on.reassignWhile(writers, busyCases, func() bool { return begun.Add(1) <= each }) })
			}
		}
		t := medians(contender(tracked), contender(plain))
		d.compareRates(fmt.Sprintf("updates, %d at a time, to an untracked table", writers), each, t[0], t[1])
		updates += *rounds * each
	}
	if logged := tracked.countRows("gormproj_outbox"); logged > updates || logged < updates*99/100 { // a few change nothing
		log.Panicf("the outbox has %d rows after %d updates", logged, updates)
	}
}

// trackedViews does the same for a while with two views, and times a write of its own until Sync returns.
func trackedViews(d *database) {
	tracked, plain := d.withCases(busyCases), d.withCases(busyCases)
	defer tracked.remove()
	defer plain.remove()
	engine := tracked.engine(joinedAndGroupedCases()...)
	catchUpTime(engine)
	tracked.finishSetup()
	for _, writers := range []int{1, 16} {
		rate := func(on *database, lasting time.Duration) float64 {
			end := time.Now().Add(lasting)
			return float64(on.reassignWhile(writers, busyCases, func() bool { return time.Now().Before(end) })) / lasting.Seconds()
		}
		theirs := rate(plain, *soak/4)
		rated := make(chan float64, 1)
		go func() { rated <- rate(tracked, *soak) }()
		var lags []time.Duration
		for ; len(rated) == 0; time.Sleep(500 * time.Millisecond) {
			lags = append(lags, timed(func() { check(engine.Sync(ctx)) }))
		}
		ours := <-rated
		check(engine.Sync(ctx))
		theirs = (theirs + rate(plain, *soak/4)) / 2
		what := fmt.Sprintf("updates, %d at a time, with two views", writers)
		d.report(what+", to untracked", fmt.Sprintf("%.0f/s", ours), fmt.Sprintf("%.0f/s", theirs), ours/theirs)
		d.note(what+", lag", "median %s, at most %s", median(lags).Round(time.Millisecond), slices.Max(lags).Round(time.Millisecond))
	}
	check(engine.Stop(ctx))
	tracked.expectCaseRows(busyCases)
	expectCount("right totals", tracked.countRows("case_loads l JOIN (SELECT clerk_id, count(*) AS n FROM cases GROUP BY 1) c ON c.clerk_id = l.id AND c.n = l.cases"), clerks)
}

// intake fills a joined view from tables that have their rows already, in a process of its own.
func intake(d *database) {
	cases := sized(1_000_000)
	var peak int64
	contender := func(fill func(*database) time.Duration) func() time.Duration {
		return func() time.Duration {
			on := d.withCases(cases)
			defer on.remove()
			took := fill(on)
			on.expectCaseRows(cases)
			return took
		}
	}
	t := mediansOf(min(*rounds, 3), contender(func(on *database) time.Duration {
		took, kib := on.catchUpInChild("cases", 0)
		peak = max(peak, kib)
		return took
	}), contender(func(on *database) time.Duration { return timed(on.copyCases) }))
	d.compareRates(fmt.Sprintf("intake of %d rows into a view, to GORM", cases), cases, t[0], t[1])
	d.note("intake, peak memory", "%d MiB", peak>>10)
}

// copyCases is what a team would write to fill the view once.
func (d *database) copyCases() {
	check(d.AutoMigrate(&CaseRow{}))
	var all []Clerk
	check(d.Find(&all).Error)
	names := map[int64]string{}
	for _, c := range all {
		names[c.ID] = c.Name
	}
	var batch []Case
	check(d.FindInBatches(&batch, 500, func(*gorm.DB, int) error {
		rows := make([]CaseRow, len(batch))
		for i, c := range batch {
			rows[i] = CaseRow{c.ID, c.Subject, c.Status, names[c.ClerkID], c.ClerkID}
		}
		return d.Create(rows).Error
	}).Error)
}

// longestWrite returns the longest that an update took during some work. It makes one every few milliseconds.
func (d *database) longestWrite(cases int, work func()) (longest time.Duration) {
	var done atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for ; !done.Load(); time.Sleep(5 * time.Millisecond) {
			longest = max(longest, timed(func() { d.reassign(cases) }))
		}
	})
	work()
	done.Store(true)
	writer.Wait()
	return longest.Round(time.Millisecond)
}

// intakeWaits times a writer beside an intake and a reconcile, each with a view that follows it.
func intakeWaits(d *database) {
	cases := sized(1_000_000)
	on := d.withCases(cases)
	defer on.remove()
	engine := on.engine(joinedCases()...)
	d.note("a writer's longest wait, with nothing else to do", "%s", on.longestWrite(cases, func() { time.Sleep(3 * time.Second) }))
	d.note("a writer's longest wait, in an intake", "%s", on.longestWrite(cases, func() { catchUpTime(engine) }))
	check(engine.Stop(ctx))
	on.loseTriggers()
	on.exec("UPDATE cases SET status = 'closed' WHERE id % 10 = 0")
	on.finishSetup()
	d.note("a writer's longest wait, in a reconcile", "%s", on.longestWrite(cases, func() { catchUpTime(engine) }))
	check(engine.Sync(ctx))
	check(engine.Stop(ctx))
	on.expectCaseRows(cases)
}

func (d *database) loseTriggers() {
	if d.kind == "postgres" {
		d.exec("ALTER TABLE cases DISABLE TRIGGER ALL")
		return
	}
	var names []string
	check(d.Raw("SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'cases'").Scan(&names).Error)
	for _, name := range names {
		d.exec("DROP TRIGGER " + name)
	}
}

// compaction updates every row many times, and then has an engine with a short PublishGrace compact the log.
func compaction(d *database) {
	const cases = 10_000
	updates := sized(1_000_000)
	on := d.withCases(cases)
	defer on.remove()
	engine := on.engine(joinedCases()...)
	catchUpTime(engine)
	for i := range updates / cases {
		on.exec(fmt.Sprintf("UPDATE cases SET status = 'state %d'", i))
		check(engine.Sync(ctx))
	}
	check(engine.Stop(ctx))
	on.finishSetup()
	head := 0
	check(on.Raw("SELECT position FROM gormproj_log_head").Scan(&head).Error)
	engine = on.engineWith(gormproj.Config{PublishGrace: time.Second}, joinedCases()...)
	awaitAtMost := func(rows int, selection string) {
		for on.countRows("gormproj_events WHERE name LIKE '%cases'"+selection) > rows {
			time.Sleep(time.Second)
		}
	}
	var took time.Duration
	longest := on.longestWrite(cases, func() {
		catchUpTime(engine)
		took = timed(func() { awaitAtMost(cases, fmt.Sprint(" AND position <= ", head)) })
	})
	check(engine.Sync(ctx))
	awaitAtMost(cases, "")
	check(engine.Stop(ctx))
	on.expectCaseRows(cases)
	d.note("a writer's longest wait, in compaction", "%s", longest)
	d.note(fmt.Sprintf("the log after %d updates of %d rows", updates, cases), "%d rows, compacted in %.0f s", on.countRows("gormproj_events WHERE name LIKE '%cases'"), took.Seconds())
}
