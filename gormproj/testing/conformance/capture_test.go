package conformance

import (
	"fmt"
	"math"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const createNotes = "CREATE TABLE notes (id bigint PRIMARY KEY, org text, body text, gone bigint, untracked text)"

var notes = dialect.Capture{
	Name: "notes' rows", Table: "notes", Columns: []string{"body", "gone", "id", "org"},
	Key: []string{"id"}, Tenant: "org", Flags: map[string]*int64{"gone": nil},
}

func (s *subject) captureNotes() {
	s.Helper()
	s.must(s.atomically(func(tx dialect.Querier) error { return s.dialect.Capture(s.ctx, tx, notes, time.Minute) }))
}

func (s *subject) inspectTracked(c dialect.Capture) dialect.TrackedTable {
	s.Helper()
	table, err := s.dialect.InspectTracked(s.ctx, s.db, c)
	s.must(err)
	return table
}

// takeChanges empties the outbox, and describes the notes' changes that were in it.
func (s *subject) takeChanges() (changes []string) {
	s.Helper()
	for _, payload := range selectAll[string](s, s.db, "SELECT payload FROM gormproj_outbox WHERE name = $1 AND kind = $2 ORDER BY seq", notes.Name, dialect.ChangedKind) {
		image, err := s.syntax.ParseImage(payload)
		s.must(err)
		cells := image.Only([]string{"id", "org", "body"})
		changes = append(changes, fmt.Sprintf("%s%v %v %v", image.Mark, cells[0].Value, cells[1].Value, cells[2].Value))
	}
	s.exec(s.db, "DELETE FROM gormproj_outbox")
	return changes
}

func logsEachChange(s *subject) {
	s.exec(s.db, createNotes)
	s.captureNotes()
	s.captureNotes() // which replaces the first
	for _, step := range []struct {
		write string
		want  []string
	}{
		{"INSERT INTO notes (id, org, body) VALUES (1, 'a', 'first')", []string{"+1 a first"}},
		{"UPDATE notes SET body = 'second'", []string{"+1 a second"}},
		{"UPDATE notes SET body = body, untracked = 'x'", nil},
		{"UPDATE notes SET id = 2", []string{"-1 a <nil>", "+2 a second"}},
		{"UPDATE notes SET org = 'b'", []string{"-2 a <nil>", "+2 b second"}},
		{"UPDATE notes SET gone = 1", []string{"-2 b <nil>"}},
		{"UPDATE notes SET body = 'third'", nil},
		{"UPDATE notes SET gone = NULL", []string{"+2 b third"}},
		{"DELETE FROM notes", []string{"-2 b <nil>"}},
	} {
		s.exec(s.db, step.write)
		testapp.Equal(s, s.takeChanges(), step.want)
	}
}

func refusesToTrack(s *subject) {
	testapp.Equal(s, s.inspectTracked(notes).Refusal, dialect.NoTable)
	s.exec(s.db, createNotes, "CREATE VIEW seen AS SELECT * FROM notes")
	table := s.inspectTracked(notes)
	testapp.Equal(s, []any{table.Refusal, table.Key, table.Has("body"), table.Has("title")}, []any{"", notes.Key, true, false})

	byBody, view := notes, notes
	byBody.Key, view.Table = []string{"body"}, "seen"
	testapp.Equal(s, s.inspectTracked(byBody).Refusal, dialect.NoIndex)
	testapp.Equal(s, s.inspectTracked(view).Refusal != "", true)
}

func addsAndRemovesTriggers(s *subject) {
	want := func(installed *dialect.Capture) (stamp string) {
		s.Helper()
		has, err := s.dialect.HasCapture(s.ctx, s.db, notes.Name)
		s.must(err)
		table := s.inspectTracked(notes)
		testapp.Equal(s, []any{table.Installed, has}, []any{installed, installed != nil})
		return table.Stamp
	}
	create, err := s.dialect.CaptureSQL(s.ctx, s.db, notes) // before the table exists
	s.must(err)
	s.exec(s.db, createNotes)
	want(nil)
	s.must(dialect.Exec(s.ctx, s.db, create...))
	s.captureNotes()
	stamp := want(&notes)
	s.exec(s.db, "INSERT INTO notes (id, org) VALUES (1, 'a')")
	testapp.Equal(s, want(&notes), stamp)

	s.must(dialect.Exec(s.ctx, s.db, s.dialect.ReleaseSQL(notes.Name)...))
	want(nil)
	s.exec(s.db, "DELETE FROM notes")
	testapp.Equal(s, s.takeChanges(), []string{"+1 a <nil>"})
	s.captureNotes()
	testapp.Equal(s, want(&notes) != stamp, true)
}

func readsRowsAsTheTriggersDo(s *subject) {
	s.exec(s.db, createNotes)
	s.captureNotes()
	s.exec(s.db, `INSERT INTO notes (id, org, body, gone) VALUES (1, 'a"\', '(ü, ''"\', NULL), (2, 'b', 'deleted', 1)`)
	tx, _ := s.begin()
	s.must(s.dialect.PrepareRows(s.ctx, tx))
	row := s.dialect.RowSQL(notes, "n")
	for column, expression := range map[string]string{"aggregate": row.Aggregate, "tenant": row.Tenant, "metadata": row.Metadata, "payload": row.State} {
		testapp.Equal(s, selectAll[string](s, tx, "SELECT "+expression+" FROM notes n WHERE "+row.Present), selectAll[string](s, tx, "SELECT "+column+" FROM gormproj_outbox"))
	}
	deletion := selectAll[string](s, tx, "SELECT "+row.Deletion+" FROM notes n WHERE "+row.Present)
	s.exec(tx, "DELETE FROM gormproj_outbox", "DELETE FROM notes")
	testapp.Equal(s, selectAll[string](s, tx, "SELECT payload FROM gormproj_outbox"), deletion)
}

func spellsABinaryKey(s *subject) {
	key := []byte{0x8a, 0, 'x', 255}
	s.exec(s.db, s.dialect.DDL("CREATE TABLE devices (id {bytes} PRIMARY KEY)"))
	_, err := s.db.ExecContext(s.ctx, "INSERT INTO devices VALUES ($1)", key)
	s.must(err)
	row := s.dialect.RowSQL(dialect.Capture{Table: "devices", Columns: []string{"id"}, Key: []string{"id"}}, "d")
	testapp.Equal(s, selectAll[int](s, s.db, "SELECT count(*) FROM devices d WHERE "+row.Aggregate+" = $1", s.syntax.BytesAsText(key)), []int{1})
}

func formatsAndParsesAnImage(s *subject) {
	image := dialect.Image{Mark: dialect.State, Cells: []dialect.Cell{
		{Column: "null"}, {Column: "empty", Value: ""}, {Column: `odd ",\:`, Value: "ü\n\"'\\,()"},
		{Column: "integer", Value: int64(math.MinInt64)}, {Column: "float", Value: math.Nextafter(0.3, 1)}, {Column: "bytes", Value: []byte{0, 255}},
	}}
	parsed, err := s.syntax.ParseImage(s.syntax.FormatImage(image))
	s.must(err)
	testapp.Equal(s, parsed, image)
	for _, corrupt := range []string{"", "+nonsense"} {
		_, err := s.syntax.ParseImage(corrupt)
		testapp.Mentions(s, err, dialect.ErrBadImage.Error())
	}
}
