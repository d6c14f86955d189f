package model_test

import (
	"errors"
	"slices"

	"github.com/projections/projections/gormproj"
)

var shopProjections = slices.Concat(trackedTables, viewNames, []string{"search"})

func (s *shop) pause() {
	name := oneOf(s.dice, shopProjections...)
	if slices.Contains(s.paused, name) {
		return
	}
	if s.build.stores[name] == memoryStore { // which exists only while its engine runs
		s.start(s.main)
	}
	s.step("pause %s", name)
	s.must(s.main.Pause(s.context(), name))
	s.paused = append(s.paused, name)
	s.search.locked(func() { s.search.paused = slices.Contains(s.paused, "search") })
	s.commit()
}

func (s *shop) resume() {
	s.search.locked(func() { s.search.paused = false })
	for _, name := range s.paused {
		s.step("resume %s", name)
		s.must(s.main.Resume(s.context(), name))
	}
	s.paused = nil
}

// succeeded fails the test unless an error is nil, or comes of a pause.
func (s *shop) succeeded(err error) bool {
	s.t.Helper()
	if len(s.paused) == 0 || !errors.Is(err, gormproj.ErrPaused) {
		s.must(err)
	}
	return err == nil
}

func (s *shop) rebuild() { s.rebuildOne(oneOf(s.dice, shopProjections...)) }

func (s *shop) rebuildOne(name string) {
	if name == "search" {
		s.start(s.main)
		s.search.locked(func() { s.search.mayReset = true })
	}
	s.operate(name, func(p *shopProcess) {
		s.beside(func() {
			s.step("rebuild %s from %s", name, p.name)
			s.succeeded(p.Rebuild(s.context(), name))
		})
	})
}

func (s *shop) rebuildKey() {
	name, org := oneOf(s.dice, viewNames...), s.org()
	id := map[string]any{
		"cards": s.productID(), "quotes": struct{ ProductID, N int64 }{s.productID(), 1}, "trails": oneOf(s.dice, accountIDs...),
		"assortments": s.vendorID(), "supplies": s.vendorID(), "demands": s.vendorID(), "sales": s.vendorID(),
	}[name]
	s.operate(name, func(p *shopProcess) {
		s.beside(func() {
			s.step("rebuild the key %v of %s in %s, from %s", id, org, name, p.name)
			err := p.RebuildKey(gormproj.WithTenant(s.context(), org), name, id)
			if !s.deploying || !mentions(err, "other code has the live rows") {
				s.succeeded(err)
			}
		})
	})
}

// verify finds no difference, even beside writers.
func (s *shop) verify() {
	name := oneOf(s.dice, slices.Concat(trackedTables, viewNames)...)
	s.sync()
	s.operate(name, func(p *shopProcess) {
		s.beside(func() {
			s.step("verify %s from %s", name, p.name)
			verification, err := p.Verify(gormproj.AllTenants(s.context()), name)
			s.must(err)
			s.equal(verification.Differences, []gormproj.Difference(nil), "the differences in %s", name)
		})
	})
}
