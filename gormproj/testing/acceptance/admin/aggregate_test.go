package admin_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTheSearchByAggregateFindsWhatEventsFinds(t *testing.T) {
	type (
		merged struct {
			Accounts []string `proj:"aggregateId"`
		}
		untagged struct{ Account string }
		tagged   struct {
			Account string `proj:"aggregateId"`
		}
		byPayer struct {
			Payer string `proj:"aggregateId"`
			Payee string
		}
		byPayee struct {
			Payee string `proj:"aggregateId"`
		}
		seat   struct{ Hall, Row string }
		booked struct {
			Seats []seat `proj:"aggregateId"`
		}
		freed struct {
			Row  string `gorm:"primaryKey"`
			Hall string `gorm:"primaryKey"`
		}
		shelved struct {
			Aisle string `gorm:"primaryKey"`
			Bay   string `gorm:"primaryKey"`
			Level string `gorm:"primaryKey"`
		}
	)
	unchanged := []gormproj.EventType{gormproj.Event[merged]("merged"), gormproj.Event[booked]("booked"), gormproj.Event[freed]("freed"), gormproj.Event[shelved]("shelved")}
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		before := testapp.New(t, d.Open(t), gormproj.Config{Events: append(unchanged[:4:4], gormproj.Event[untagged]("noted"), gormproj.Event[byPayer]("paid"))})
		before.Append(merged{[]string{"a", "b"}}, merged{[]string{"a", "c"}}, untagged{"b"}, untagged{"c"}, byPayer{"a", "b"}, byPayer{"a", "c"},
			booked{[]seat{{"h", "1"}, {"h", "2"}}}, freed{Row: "2", Hall: "h"}, shelved{"x", "y", "z"}, shelved{"z", "y", "x"})
		app := testapp.New(t, d.Open(t), gormproj.Config{Events: append(unchanged[:4:4], gormproj.Event[tagged]("noted"),
			gormproj.Event[byPayee]("received", gormproj.Upcast("paid", func(e byPayer) byPayee { return byPayee{e.Payee} })))})
		dashboard := admin.EnableInspect(admin.Handler(app.Engine, func(*http.Request, admin.Access) bool { return true }))
		cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return app.Engine, nil }}

		for text, c := range map[string]struct {
			id   any
			want []int64
		}{
			"b":             {"b", []int64{1, 3, 5}},
			`["h","2"]`:     {seat{"h", "2"}, []int64{7, 8}},
			`["2","h"]`:     {freed{Row: "2", Hall: "h"}, []int64{7, 8}},
			`["x","y","z"]`: {shelved{"x", "y", "z"}, []int64{9}},
			"nobody":        {"nobody", nil},
		} {
			var found []int64
			for e, err := range app.Events(testapp.Context(t), gormproj.EventQuery{Aggregate: c.id}) {
				testapp.Must(t, err)
				found = append(found, e.Position)
			}
			testapp.Equal(t, found, c.want)

			var printed eventsAnswer
			testapp.Must(t, json.Unmarshal([]byte(wantCommand(t, cli, 0, "events -json -aggregate "+text)), &printed))
			testapp.Equal(t, printed.positions(), c.want)
			testapp.Equal(t, callAPI[eventsAnswer](t, dashboard, http.MethodGet, "events?aggregate="+url.QueryEscape(text), http.StatusOK).positions(), c.want)
		}
	})
}

func (a eventsAnswer) positions() (all []int64) {
	for _, e := range a.Events {
		all = append(all, e.Position)
	}
	return all
}
