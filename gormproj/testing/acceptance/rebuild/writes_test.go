package rebuild_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type Shelved struct {
	Shelf string `proj:"aggregateId"`
	Slot  int
	Title string // "" empties the slot
}

type Shelf struct {
	ID    string
	Title string
}

type Case struct {
	ID    string
	Slots []Slot
}

type Slot struct {
	CaseID string `gorm:"primaryKey"`
	Number int    `gorm:"primaryKey;autoIncrement:false"`
	Title  string
}

// watchWrites returns a function that lists the column's value for each write to the table since it was last called.
func watchWrites(t *testing.T, d dbtest.Database, table, column string) func() []string {
	db := d.Open(t)
	testapp.Must(t, db.Exec("CREATE TABLE writes (what text)").Error)
	for operation, row := range map[string]string{"INSERT": "NEW", "UPDATE": "NEW", "DELETE": "OLD"} {
		note := fmt.Sprintf("INSERT INTO writes VALUES ('%s ' || %s.%s);", operation, row, column)
		trigger := fmt.Sprintf("CREATE TRIGGER on_%[1]s AFTER %[1]s ON %s FOR EACH ROW", operation, table)
		if d.Name == "postgres" {
			testapp.Must(t, db.Exec(fmt.Sprintf("CREATE FUNCTION on_%s() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s RETURN NULL; END'", operation, strings.ReplaceAll(note, "'", "''"))).Error)
			testapp.Must(t, db.Exec(trigger+" EXECUTE FUNCTION on_"+operation+"()").Error)
		} else {
			testapp.Must(t, db.Exec(trigger+" BEGIN "+note+" END").Error)
		}
	}
	return func() (writes []string) {
		testapp.Must(t, db.Raw("DELETE FROM writes RETURNING what").Scan(&writes).Error)
		slices.Sort(writes)
		return writes
	}
}

func TestACutoverWritesOnlyTheRowsThatDifferAndLeavesNoCopies(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{BatchSize: 2}, gormproj.Entity[Shelf]("shelves", gormproj.On(func(e Shelved, s *Shelf) { s.Title = e.Title })))
		app.Deliver(Shelved{Shelf: "same", Title: "x"}, Shelved{Shelf: "edited", Title: "x"}, Shelved{Shelf: "missing"}, Shelved{Shelf: "null"}, Shelved{Shelf: "last"})
		for _, edit := range []string{
			"UPDATE shelves SET title = 'y' WHERE id = 'edited'", "UPDATE shelves SET title = NULL WHERE id = 'null'",
			"DELETE FROM shelves WHERE id = 'missing'", "INSERT INTO shelves VALUES ('stray', '')",
		} {
			testapp.Must(t, app.DB.Exec(edit).Error)
		}
		writes := watchWrites(t, d, "shelves", "id")
		testapp.Must(t, app.Rebuild(testapp.Context(t), "shelves"))
		testapp.Equal(t, writes(), []string{"DELETE stray", "INSERT missing", "UPDATE edited", "UPDATE null"})
		var copies int64
		testapp.Must(t, app.DB.Table("gormproj_copies").Count(&copies).Error)
		testapp.Equal(t, copies, 0)
	})
}

func TestOnlyTheChildrenThatChangeAreWritten(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Entity[Case]("cases", gormproj.On(func(e Shelved, c *Case) {
			c.Slots = slices.DeleteFunc(c.Slots, func(s Slot) bool { return s.Number == e.Slot })
			if e.Title != "" {
				c.Slots = append(c.Slots, Slot{Number: e.Slot, Title: e.Title})
			}
		})))
		app.Deliver(Shelved{"c", 1, "a"}, Shelved{"c", 3, "c"}, Shelved{"c", 5, "e"})
		writes := watchWrites(t, d, "slots", "title")
		app.Deliver(Shelved{"c", 2, "b"})
		testapp.Equal(t, writes(), []string{"INSERT b"})
		app.Deliver(Shelved{"c", 3, "C"}, Shelved{"c", 1, ""}, Shelved{"c", 5, "e"})
		testapp.Equal(t, writes(), []string{"DELETE a", "DELETE c", "INSERT C"})
		testapp.Want(app, "c", Case{"c", []Slot{{"c", 2, "b"}, {"c", 3, "C"}, {"c", 5, "e"}}})
	})
}
