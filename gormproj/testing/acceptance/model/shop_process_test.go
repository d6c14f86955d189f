package model_test

import (
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// shopFleet is the processes on a shop's database. Each has every projection.
type shopFleet struct {
	database dbtest.Database
	// build is the latest that was deployed.
	build build
	// deploying is set from a deploy until the next sync, as the rows may still be the former build's.
	deploying bool
	// compacts gives the engines so short a PublishGrace that compaction follows every change.
	compacts bool
	// main goes on writing while its engine is stopped. peer runs beside it, or is nil.
	main, peer *shopProcess
}

type shopProcess struct {
	*testapp.App
	name    string
	started bool
}

func (s *shop) open(name string) *shopProcess {
	config := gormproj.Config{BatchSize: oneOf(s.dice, 0, 0, 0, 5)}
	if s.compacts {
		config.PublishGrace, config.PollInterval = 10*time.Millisecond, 40*time.Millisecond
	}
	s.step("open %s with %+v, batch size %d", name, s.build, config.BatchSize)
	db := s.database.Open(s.t)
	pool, err := db.DB()
	s.must(err)
	pool.SetMaxIdleConns(16)
	return &shopProcess{App: testapp.New(s.t, db, config, s.build.define(s.search)...), name: name}
}

func (s *shop) start(p *shopProcess) {
	if !p.started {
		s.step("start %s", p.name)
		s.must(p.Start(s.context()))
		p.started = true
	}
}

// close also frees the processes' connections.
func (s *shop) close(processes ...*shopProcess) {
	for _, p := range processes {
		s.step("close %s", p.name)
		p.MustStop()
		pool, err := p.DB.DB()
		s.must(err)
		s.must(pool.Close())
	}
}

func (s *shop) residents() []*shopProcess {
	return filter([]*shopProcess{s.peer, s.main}, func(p *shopProcess) bool { return p != nil })
}

// shutDown leaves no engine running, until a move needs one.
func (s *shop) shutDown() {
	s.close(s.residents()...)
	s.main, s.peer = s.open("main"), nil
	s.commit()
}

func (s *shop) startUp() { s.beside(func() { s.start(s.main) }) }

func (s *shop) replacePeer() {
	if s.peer != nil {
		s.close(s.peer)
	}
	s.peer = s.open("peer")
	s.beside(func() { s.start(s.peer) })
}

// deploy replaces the processes, at once or rolling, with a build that may track other columns.
func (s *shop) deploy() {
	old := s.residents()
	if s.oneIn(2) {
		s.close(old...)
		old = nil
	}
	s.noteLossOfTriggers("products") // those in place may lack a column
	s.deploying = true
	s.build.version++
	s.build.wide = s.build.wide == s.oneIn(3)
	s.main, s.peer = s.open("main"), nil
	s.startUp()
	s.beside(func() { s.close(old...) })
}

// operate makes a call from a process that runs, or from one that is never started, like a command line.
// Only the former can put triggers in place, and has models in memory.
func (s *shop) operate(name string, call func(*shopProcess)) {
	visits := s.oneIn(3)
	if visits && !s.mayLackTriggers && s.build.stores[name] != memoryStore {
		visitor := s.open("visitor")
		defer s.close(visitor)
		call(visitor)
		return
	}
	s.start(s.main)
	call(oneOf(s.dice, s.residents()...))
}
