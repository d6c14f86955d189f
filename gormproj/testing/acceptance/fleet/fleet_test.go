package fleet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
	"github.com/projections/projections/keys"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type Stepped struct {
	Key string `proj:"aggregateId"`
	N   int
}

// Trail shows any event that is lost, repeated or swapped.
type Trail struct {
	ID    string
	Steps string
}

func trails(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[Trail]("trails", append(opts, gormproj.On(func(e Stepped, t *Trail) { t.Steps += fmt.Sprint(e.N, " ") }))...)
}

const keyCount = 24

func key(i int) string { return fmt.Sprint("k", i) }

// steps appends, for every key, the numbers from first up to end.
func steps(a *testapp.App, first, end int) {
	for n := first; n < end; n++ {
		var events []any
		for i := range keyCount {
			events = append(events, Stepped{key(i), n})
		}
		a.Append(events...)
	}
}

func wantTrails(a *testapp.App, end int) {
	want := ""
	for n := range end {
		want += fmt.Sprint(n, " ")
	}
	for i := range keyCount {
		testapp.Want(a, key(i), Trail{key(i), want})
	}
}

func TestPartitionsRunAtTheSameTime(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		const partitions = 4
		var arrived sync.WaitGroup
		var first [partitions]sync.Once
		arrived.Add(partitions)
		meet := gormproj.On(func(e Stepped, _ *Trail) {
			first[keys.Hash(e.Key)%partitions].Do(arrived.Done)
			arrived.Wait()
		})
		a := testapp.Start(t, d.Open(t), gormproj.Config{}, trails(meet, gormproj.Partitions(partitions)))
		steps(a, 0, 5)
		a.MustSync()
		wantTrails(a, 5)
	})
}

func TestThePartitionCountChangesWhileOneIsBehind(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		// Each run leaves one partition stuck and the others ahead, on top of what the last left.
		for run, partitions := range []int{2, 3, 5} {
			stuck := gormproj.Listen(func(ctx context.Context, e Stepped, _ *Trail) error {
				if e.Key == key(0) {
					<-ctx.Done()
				}
				return ctx.Err()
			})
			a := testapp.Start(t, db, gormproj.Config{}, trails(stuck, gormproj.Partitions(partitions)))
			steps(a, 3*run, 3*run+3)
			testapp.Until(t, "the other partitions are at the head", func() bool {
				var ahead int64
				testapp.Must(t, db.Table("gormproj_checkpoints").Where("position = ?", (3*run+3)*keyCount).Count(&ahead).Error)
				return ahead == int64(partitions-1)
			})
			a.MustStop()
		}
		a := testapp.Start(t, db, gormproj.Config{}, trails())
		a.MustSync()
		wantTrails(a, 9)
		testapp.Equal(t, a.StatusOf("trails").Partitions, 1)
	})
}

func TestProcessesWithDifferentCountsShareTheWork(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var apps []*testapp.App
		for i, partitions := range []int{4, 1, 3} {
			apps = append(apps, testapp.Start(t, d.Open(t), gormproj.Config{}, trails(gormproj.Partitions(partitions))))
			for n := 10 * i; n < 10*i+10; n++ {
				steps(apps[n%len(apps)], n, n+1)
			}
		}
		for _, a := range apps {
			a.MustSync()
			wantTrails(a, 30)
		}
	})
}

func TestAnEffectRunsInOneProcessOnly(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	var calls atomic.Int64
	mailer := gormproj.Effects("mailer", gormproj.Listen(func(Stepped) { calls.Add(1) }), gormproj.Partitions(3))
	var a *testapp.App
	for range 3 {
		a = testapp.Start(t, d.Open(t), gormproj.Config{}, mailer)
	}
	steps(a, 0, 10)
	a.MustSync()
	testapp.Equal(t, calls.Load(), 10*keyCount)
}

func TestACommitWakesOtherProcessesWithoutAPoll(t *testing.T) {
	t.Parallel()
	for _, started := range []bool{false, true} {
		t.Run(fmt.Sprint("writer started: ", started), func(t *testing.T) {
			t.Parallel()
			d, seen := dbtest.Postgres(t), make(chan int)
			never := gormproj.Config{PollInterval: time.Hour, Events: gormproj.InferEvents(nil, nil, Stepped{})}
			testapp.Start(t, d.Open(t), never, gormproj.Effects("watcher", gormproj.Listen(func(e Stepped) { seen <- e.N })))
			writer := testapp.New(t, d.Open(t), never)
			if started {
				testapp.Must(t, writer.Start(testapp.Context(t)))
			}
			for n := range 5 {
				writer.Append(Stepped{"k", n})
				testapp.Equal(t, testapp.Receive(t, seen), n)
			}
		})
	}
}

func TestAFrozenProcessLosesItsWork(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	frozen, thaw := make(chan struct{}), make(chan struct{})
	freeze := sync.OnceFunc(func() { close(frozen); <-thaw })
	config := gormproj.Config{TakeoverAfter: 500 * time.Millisecond}
	first := testapp.Start(t, d.Open(t), config, trails(gormproj.On(func(Stepped, *Trail) { freeze() })))
	steps(first, 0, 1)
	testapp.Receive(t, frozen)

	second := testapp.Start(t, d.Open(t), gormproj.Config{}, trails())
	steps(second, 1, 3)
	second.MustSync()
	close(thaw)
	steps(first, 3, 5)
	first.MustSync()
	wantTrails(first, 5)
}

func TestALongBacklogIsNotTakenForAFreeze(t *testing.T) {
	t.Parallel()
	const backlog = 12 // its folding takes longer than TakeoverAfter
	slow := gormproj.On(func(Stepped, *Trail) { time.Sleep(5 * time.Millisecond) })
	a := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{TakeoverAfter: time.Second}, trails(slow))
	testapp.Must(t, a.Pause(testapp.Context(t), "trails"))
	steps(a, 0, backlog)
	testapp.Must(t, a.Resume(testapp.Context(t), "trails"))
	a.MustSync()
	wantTrails(a, backlog)
}

func TestSlowListenersLeaveTheAppItsConnections(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		pool, err := db.DB()
		testapp.Must(t, err)
		pool.SetMaxOpenConns(2)
		entered, release := make(chan struct{}, 1000), make(chan struct{})
		slow := gormproj.On(func(Stepped, *Trail) { entered <- struct{}{}; <-release })
		a := testapp.Start(t, db, gormproj.Config{}, trails(slow, gormproj.Partitions(8)))
		steps(a, 0, 1)
		testapp.Receive(t, entered)
		steps(a, 1, 4) // these would hang if the partitions had taken the pool
		close(release)
		a.MustSync()
		wantTrails(a, 4)
	})
}

func TestEverythingWorksOnOneConnection(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		pool, err := db.DB()
		testapp.Must(t, err)
		pool.SetMaxOpenConns(1)
		type Copy Trail
		copies := gormproj.JSON[Copy]("copies", gormproj.On(func(t Trail, c *Copy) { c.Steps = t.Steps }))
		a := testapp.Start(t, db, gormproj.Config{}, trails(gormproj.Partitions(4), gormproj.PublishState()), copies)
		steps(a, 0, 5)
		testapp.Must(t, a.Rebuild(testapp.Context(t), "trails"))
		a.MustSync()
		found, err := a.Verify(testapp.Context(t), "copies")
		testapp.Must(t, err)
		testapp.Equal(t, found, gormproj.Verification{Checked: keyCount})
		wantTrails(a, 5)
	})
}

func TestLiveEventsStayLiveAcrossARestartOfTheSameEngine(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		seen := make(chan int, 2)
		a := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects("live", gormproj.Listen(func(e Stepped) { seen <- e.N }, gormproj.IgnoreOnReplay())))
		testapp.Must(t, a.Pause(testapp.Context(t), "live"))
		a.Append(Stepped{"k", 1})
		a.MustStop()
		a.Append(Stepped{"k", 2})
		testapp.Must(t, a.Start(testapp.Context(t)))
		testapp.Must(t, a.Resume(testapp.Context(t), "live"))
		a.MustSync()
		testapp.Equal(t, []int{len(seen), <-seen}, []int{1, 1})
	})
}

// inFreshCluster pipes a dump of db's schema into a new PostgreSQL cluster, which lasts for the test.
func inFreshCluster(t *testing.T, d dbtest.Database, db *gorm.DB) dbtest.Database {
	if testing.Short() {
		t.Skip("a new cluster takes seconds to make")
	}
	scripts, err := filepath.Abs("../../../../.ci")
	testapp.Must(t, err)
	if exec.Command(filepath.Join(scripts, "postgres-bindir")).Run() != nil && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL's programs are not installed")
	}
	var schema string
	testapp.Must(t, db.Raw("SELECT current_schema()").Scan(&schema).Error)
	source := strings.NewReplacer(" search_path="+schema, "", "search_path="+schema, "").Replace(d.DSN)
	cluster := exec.Command(filepath.Join(scripts, "with-postgres"), "bash", "-ceo", "pipefail",
		`pg_dump --no-owner -n "$0" "$1" | psql -qv ON_ERROR_STOP=1 "$GORMPROJ_TEST_DSN" >&2; echo "$GORMPROJ_TEST_DSN"; cat`,
		schema, source)
	cluster.Env, cluster.Stderr = append(cluster.Environ(), "GORMPROJ_TEST_DSN="), t.Output()
	stdin, err := cluster.StdinPipe()
	testapp.Must(t, err)
	stdout, err := cluster.StdoutPipe()
	testapp.Must(t, err)
	testapp.Must(t, cluster.Start())
	t.Cleanup(func() { testapp.Must(t, errors.Join(stdin.Close(), cluster.Wait())) })
	dsn, err := bufio.NewReader(stdout).ReadString('\n')
	testapp.Must(t, err)
	return dbtest.Database{Name: "postgres", DSN: strings.TrimSpace(dsn) + " search_path=" + schema}
}

func TestADumpCarriesOnInAFreshCluster(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	a := testapp.Start(t, d.Open(t), gormproj.Config{}, trails(gormproj.Partitions(2)))
	steps(a, 0, 3)
	a.MustSync()
	a.MustStop()
	steps(a, 3, 5)
	testapp.New(t, a.DB, gormproj.Config{}, trails()) // numbers those, and applies none
	steps(a, 5, 7)                                    // these stay in the outbox

	restored := testapp.Start(t, inFreshCluster(t, d, a.DB).Open(t), gormproj.Config{}, trails(gormproj.Partitions(2)))
	steps(restored, 7, 9)
	restored.MustSync()
	wantTrails(restored, 9)
}
