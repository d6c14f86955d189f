package model_test

import (
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/testing/dbtest"
)

// shopMoves are what can happen in a shop. One that is not possible at the moment does nothing.
var shopMoves = []struct {
	weight int
	play   func(*shop)
}{
	{12, (*shop).commit},
	{2, (*shop).commitAtOnce},
	{2, (*shop).rollBack},
	{1, (*shop).commitLate},
	{3, (*shop).loseTriggers},
	{1, (*shop).commitAsReplica},
	{2, (*shop).pause},
	{2, (*shop).shutDown},
	{2, (*shop).startUp},
	{1, (*shop).replacePeer},
	{2, (*shop).deploy},
	{2, (*shop).migrate},
	{1, (*shop).resume},
	{3, (*shop).rebuild},
	{2, (*shop).rebuildKey},
	{2, (*shop).verify},
	{2, (*shop).redact},
	{1, (*shop).erase},
	{1, (*shop).checkCompaction},
	{5, (*shop).check},
}

func TestViewsOverTrackedTablesAgreeWithSQL(t *testing.T) {
	t.Parallel()
	eachSeed(t, playShop)
}

// shop is one history of an app that writes its own tables.
type shop struct {
	script
	shopFleet
	trails
	// db is a program with no engine, and one connection.
	db *gorm.DB
	// search is what the mirror writes to.
	search *outside
	paused []string
	// mayLackTriggers is set from their loss until the next Sync, and before the first.
	mayLackTriggers bool
	// secrets counts the markers that were given out, and migrations the changes of the schema.
	secrets, migrations int
}

func playShop(t *testing.T, d dbtest.Database, seed uint64) {
	s := &shop{script: script{t: t, dice: newDice(seed, 0)}, trails: newTrails(), mayLackTriggers: true}
	s.search = &outside{dice: newDice(seed, movesPerHistory+1), rows: map[key]row{}}
	defer func() {
		if t.Failed() || *verbose {
			t.Logf("repeat it with: make model SEED=%d\n%s", seed, strings.Join(s.steps, "\n"))
		}
	}()

	s.setUp(d)
	var weighted []func(*shop)
	for _, move := range shopMoves {
		weighted = append(weighted, slices.Repeat([]func(*shop){move.play}, move.weight)...)
	}
	count := uint64(movesPerHistory)
	if testing.Short() {
		count /= 4
	}
	for i := range count {
		s.dice = newDice(seed, i+1)
		oneOf(s.dice, weighted...)(s)
	}
	s.check()
}

// setUp fills the tables before any engine has run, and goes on writing beside the first start.
func (s *shop) setUp(d dbtest.Database) {
	s.database, s.db = d, d.Open(s.t)
	pool, err := s.db.DB()
	s.must(err)
	pool.SetMaxOpenConns(1) // GORM's migrator for SQLite turns off the foreign keys of whichever connection it gets
	s.must(s.db.AutoMigrate(&vendor{}, &product{}, &review{}, &account{}, &order{}))
	s.stock()

	s.compacts, s.build = s.oneIn(2), s.firstBuild()
	s.step("compacts: %v", s.compacts)
	s.main = s.open("main")
	s.beside(func() { s.start(s.main) })
}

func (s *shop) onSQLite() bool { return s.database.Name == "sqlite" }

// secret returns a new marker.
func (s *shop) secret() string {
	s.secrets++
	return marker("secret", int64(s.secrets))
}
