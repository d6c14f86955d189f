package track_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var phoneID, otherID = uuid.MustParse("8a74aea9-12cc-4898-8a25-f30161e6466c"), uuid.MustParse("bc11aea9-12cc-4898-8a25-f30161e6466c")

func upper(id uuid.UUID) string { return strings.ToUpper(id.String()) }

type (
	Phone struct {
		ID    uuid.UUID
		Owner string
	}
	PhoneRow Phone
)

func phones(opts ...gormproj.Option) []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Track[Phone]("phones", opts...),
		gormproj.Entity[PhoneRow]("list", gormproj.From(func(p Phone, r *PhoneRow) { r.Owner = p.Owner })),
	}
}

func TestEventsYieldsARowWhoseKeyCannotBeReadWithAnErrorAndGoesOn(t *testing.T) {
	each(t, func(d desk) {
		d.exec("CREATE TABLE phones (id text PRIMARY KEY, owner text)", "INSERT INTO phones VALUES ('junk', 'Ann')")
		app := d.start(gormproj.Config{}, gormproj.Track[Phone]("phones"))
		app.MustSync()
		d.exec("UPDATE phones SET id = '" + phoneID.String() + "'")
		var seen []string
		for entry, err := range app.Events(testapp.Context(d), gormproj.EventQuery{}) {
			if _, asStored := entry.Event.(json.RawMessage); asStored {
				testapp.Mentions(d, err, `id "junk"`, "cannot be read")
			} else {
				testapp.Must(d, err)
			}
			seen = append(seen, fmt.Sprintf("%s %T %v", entry.Name, entry.Event, entry.RowDeleted))
		}
		stored := fmt.Sprintf("phones %T", json.RawMessage{})
		testapp.Equal(d, seen, []string{stored + " false", stored + " true", "phones track_test.Phone false"})
	})
}

func TestARedactionFindsARowByItsUUIDHoweverThatWasSpelled(t *testing.T) {
	digits := strings.ReplaceAll(phoneID.String(), "-", "")
	for name, opts := range map[string][]gormproj.Option{"compacted": nil, "with history": {gormproj.KeepHistory()}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(d desk) {
				d.exec("CREATE TABLE phones (id text PRIMARY KEY, owner text)")
				app := d.start(gormproj.Config{}, phones(opts...)...)
				app.MustSync()
				spellings := []string{"'" + upper(phoneID) + "'", "'8A74" + phoneID.String()[4:] + "'", "'{" + phoneID.String() + "}'", "'" + phoneID.URN() + "'", "'" + digits + "'"}
				if d.isSQLite() {
					spellings = append(spellings, "X'"+digits+"'")
				}
				for _, spelled := range spellings {
					d.exec("DELETE FROM phones", "INSERT INTO phones VALUES ("+spelled+", 'Marker')")
				}
				d.exec("UPDATE phones SET id = '"+phoneID.String()+"', owner = 'gone'",
					"INSERT INTO phones VALUES ('"+upper(otherID)+"', 'Other')", "UPDATE phones SET id = lower(id)")
				app.MustSync()

				count, err := app.Redact(testapp.Context(d), phoneID, func(r *gormproj.Record) error {
					r.Event = Phone{r.Event.(Phone).ID, "gone"}
					return nil
				})
				testapp.Must(d, err)
				testapp.Equal(d, []int{count, d.traces("Marker")}, []int{len(spellings) + 1, 0})
				equalsSQL[PhoneRow](d, app, "SELECT * FROM phones ORDER BY id")
				testapp.Must(d, app.Rebuild(testapp.Context(d), "list"))
				equalsSQL[PhoneRow](d, app, "SELECT * FROM phones ORDER BY id")
			})
		})
	}
}

func TestARedactionByKeyLeavesAnotherRowThatCannotBeRead(t *testing.T) {
	type Member struct {
		Org  string `gorm:"primaryKey" proj:"tenant"`
		ID   int64  `gorm:"primaryKey"`
		Name string
		Age  int8
	}
	each(t, func(d desk) {
		d.exec("CREATE TABLE members (org text, id bigint, name text, age bigint, PRIMARY KEY (org, id))",
			"INSERT INTO members VALUES ('acme', 1, 'Marker', 300), ('acme', 2, 'Other', 300)")
		app := d.start(gormproj.Config{}, gormproj.Track[Member]("members", gormproj.KeepHistory()))
		app.MustSync()
		d.exec("UPDATE members SET name = 'gone', age = 30")
		_, err := app.Redact(gormproj.WithTenant(testapp.Context(d), "acme"), 1, func(r *gormproj.Record) error {
			m := r.Event.(Member)
			r.Event = Member{m.Org, m.ID, "gone", m.Age}
			return nil
		})
		testapp.Must(d, err)
		testapp.Equal(d, []int{d.traces("Marker"), d.traces("Other")}, []int{0, 1})
	})
}

func TestARemovalFindsARowByItsTenantHoweverThatWasSpelled(t *testing.T) {
	type Contact struct {
		ID   int64
		Org  uuid.UUID `proj:"tenant"`
		Name string
	}
	type ContactRow struct {
		Org uuid.UUID `gorm:"primaryKey" proj:"tenant"`
		ID  int64     `gorm:"primaryKey;autoIncrement:false"`
	}
	each(t, func(d desk) {
		d.exec("CREATE TABLE contacts (id bigint PRIMARY KEY, org text, name text)",
			fmt.Sprintf("INSERT INTO contacts VALUES (1, '%[1]s', 'Marker'), (2, '%[1]s', 'Second'), (3, '%s', 'Other')", upper(phoneID), upper(otherID)))
		app := d.start(gormproj.Config{}, gormproj.Track[Contact]("contacts", gormproj.KeepHistory()), gormproj.Entity[ContactRow]("rows", gormproj.From(func(Contact, *ContactRow) {})))
		ctx := gormproj.WithTenant(testapp.Context(d), phoneID.String())
		testapp.Mentions(d, app.Sync(testapp.Context(d)), "lower case")
		_, err := app.EraseTenant(ctx, phoneID.String())
		testapp.Mentions(d, err, "table contacts still has")

		d.exec("UPDATE contacts SET org = lower(org), name = 'gone'")
		app.MustSync()
		_, err = app.Redact(ctx, 1, func(r *gormproj.Record) error {
			c := r.Event.(Contact)
			r.Event = Contact{c.ID, c.Org, "gone"}
			return nil
		})
		testapp.Must(d, err)
		testapp.Equal(d, []int{d.traces("Marker"), d.traces("Second")}, []int{0, 1})

		d.exec("INSERT INTO contacts VALUES (4, '" + upper(phoneID) + "', 'Second')")
		testapp.Mentions(d, app.Sync(testapp.Context(d)), "lower case")
		d.exec("DELETE FROM contacts WHERE id <> 3")
		_, err = app.EraseTenant(ctx, phoneID.String())
		testapp.Must(d, err)
		testapp.Equal(d, []int{d.traces("Second"), d.traces(upper(phoneID)), d.traces("Other")}, []int{0, 0, 1})
		equalsSQL[ContactRow](d, app, "SELECT org, id FROM contacts")
		testapp.Must(d, app.Rebuild(testapp.Context(d), "rows"))
		equalsSQL[ContactRow](d, app, "SELECT org, id FROM contacts")
	})
}

func TestAnIntegerKeyThatGORMWouldNotFindIsARowThatCannotBeRead(t *testing.T) {
	type Branch struct {
		ID int64
	}
	type Listed Branch
	each(t, func(d desk) {
		d.exec("CREATE TABLE branches (id text PRIMARY KEY)", "INSERT INTO branches VALUES ('007'), ('7')")
		app := d.start(gormproj.Config{}, gormproj.Track[Branch]("branches"), gormproj.Entity[Listed]("listed", gormproj.From(func(Branch, *Listed) {})))
		testapp.Mentions(d, app.Sync(testapp.Context(d)), `"007"`, "make the field a string")
		d.exec("DELETE FROM branches WHERE id = '007'")
		equalsSQL[Listed](d, app, "SELECT id FROM branches")
	})
}
