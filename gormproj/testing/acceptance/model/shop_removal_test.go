package model_test

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const redactedText = "redacted"

// redact removes a marker from a table, and then from the log.
func (s *shop) redact() {
	table := oneOf(s.dice, trackedTables...)
	secrets := selected[string](s, "SELECT DISTINCT text FROM "+table+" WHERE text LIKE 'secret%' ORDER BY text")
	if len(secrets) == 0 {
		return
	}
	secret := oneOf(s.dice, secrets...)
	change := oneOf(s.dice, statement("UPDATE "+table+" SET text = ? WHERE text = ?", s.secret(), secret), statement("DELETE FROM "+table+" WHERE text = ?", secret))
	s.must(s.transact(s.writer(), s.announce("commit", []write{change}), nil))

	s.remove(secret, func(p *shopProcess) error {
		s.step("redact %s in %s, from %s", secret, table, p.name)
		_, err := p.RedactEvents(gormproj.AllTenants(s.context()), gormproj.EventQuery{Names: []string{table}}, func(record *gormproj.Record) error {
			edited := reflect.New(reflect.TypeOf(record.Event)).Elem()
			edited.Set(reflect.ValueOf(record.Event))
			if text := edited.FieldByName("Text"); text.String() == secret {
				text.SetString(redactedText)
			}
			record.Event = edited.Interface()
			return nil
		})
		return err
	})
	s.noteRedacted(secret)
}

// erase is refused until the tenant's rows are gone.
func (s *shop) erase() {
	org := s.org()
	for _, table := range []string{"reviews", "products"} {
		if len(selected[string](s, "SELECT org FROM "+table+" WHERE org = ?", org)) > 0 {
			_, err := s.main.EraseTenant(s.context(), org)
			testapp.Mentions(s.t, err, "still has some of its rows")
			s.must(s.transact(s.writer(), s.announce("commit", []write{statement("DELETE FROM "+table+" WHERE org = ?", org)}), nil))
		}
	}
	s.remove(markersIn(org)[0], func(p *shopProcess) error {
		s.step("erase %s from %s", org, p.name)
		stale, err := p.EraseTenant(s.context(), org)
		if len(stale) > 0 && len(s.paused) > 0 { // which holds up a shared projection's rebuild
			s.resume()
			stale, err = p.EraseTenant(s.context(), org)
		}
		s.equal(stale, []string(nil), "the stale projections")
		return err
	})
}

// remove makes a call after which no table may have the marker, nor the mirror's outside.
func (s *shop) remove(removed string, call func(*shopProcess) error) {
	s.start(s.main) // only a mirror that runs can follow
	if slices.Contains(s.paused, "search") || s.oneIn(2) {
		s.resume()
	}
	s.operate("", func(p *shopProcess) {
		if err := call(p); !s.succeeded(err) {
			s.resume()
			s.must(call(p))
		}
	})

	lacksMarker := func(text, where string) {
		if slices.Contains(markersIn(text), removed) {
			s.t.Fatalf("the removed %s is in %s: %q", removed, where, text)
		}
	}
	lacksMarker(fmt.Sprint(s.search.snapshot()), "what the mirror writes to")
	tables, err := s.db.Migrator().GetTables()
	s.must(err)
	for _, table := range tables {
		for _, text := range s.dump(s.db.Select(fmt.Sprintf("* /* %d */", s.migrations)), table) { // as in unprepared
			lacksMarker(text, "the table "+table)
		}
	}
}
