package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	described struct {
		District int64 `proj:"aggregateId"`
		Region   string
	}
	assigned struct {
		Account  string `proj:"aggregateId"`
		District int64
	}
	transferred struct {
		From   string `proj:"aggregateId"`
		To     string
		Amount int64
	}

	district struct {
		ID     int64 `gorm:"primaryKey;autoIncrement:false"`
		Region string
	}
	account struct {
		ID       string
		District *int64
		Region   string
		Balance  int64
	}
	region struct {
		ID                string
		Accounts, Balance int64
	}
	podium struct {
		ID      int64 `gorm:"primaryKey;autoIncrement:false"`
		Richest string
	}
)

// regionProjections join accounts to districts, total them by region, and collect each district's richest.
func regionProjections() []gormproj.Projection {
	richest := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Balance").Desc()}, Limit: 1}
	return []gormproj.Projection{
		gormproj.Entity[district]("districts", gormproj.PublishState(), gormproj.On(func(e described, d *district) { d.Region = e.Region })),
		gormproj.Entity[account]("accounts", gormproj.PublishState(),
			gormproj.On(func(e assigned, a *account) { a.District = &e.District }),
			gormproj.On(func(e paid, a *account) { a.Balance += e.Amount }),
			gormproj.Key[transferred]("[From, To]"),
			gormproj.On(func(e transferred, a *account) {
				a.Balance += map[string]int64{e.From: -e.Amount, e.To: e.Amount}[a.ID]
			}),
			gormproj.Join[district]("District", func(d struct{ Region string }, a *account) { a.Region = d.Region })),
		gormproj.JSON[region]("regions", gormproj.Key[account](`Region == "" ? nil : Region`),
			gormproj.Group(func(a account, sign int64, r *region) {
				r.Accounts, r.Balance = r.Accounts+sign, r.Balance+sign*a.Balance
			})),
		gormproj.InMemory[podium]("podiums", gormproj.From(func(district, *podium) {}),
			gormproj.Collect("District", richest, func(top []account, p *podium) {
				for _, a := range top {
					p.Richest = a.ID
				}
			})),
	}
}

// startRegions has the accounts "a1" to "a25", each with its number as its balance. The last is in the south, and the others in the north.
func startRegions(t *testing.T, db *gorm.DB, others ...gormproj.Projection) (*testapp.App, http.Handler) {
	t.Helper()
	app := testapp.Start(t, db, gormproj.Config{}, append(regionProjections(), others...)...)
	events := []any{described{1, "north"}, described{2, "south"}}
	for n := int64(1); n <= 25; n++ {
		events = append(events, assigned{fmt.Sprint("a", n), 1 + n/25}, paid{fmt.Sprint("a", n), n, ""})
	}
	app.Deliver(events...)
	return app, inspectable(app)
}

func inspectable(app *testapp.App) http.Handler {
	return admin.EnableInspect(admin.Handler(app.Engine, anyone))
}

func commandLine(app *testapp.App) admin.CLI {
	return admin.CLI{Engine: func() (*gormproj.Engine, error) { return app.Engine, nil }}
}

// route takes its parameters as names and values in turn.
func route(name string, params ...any) string {
	query := url.Values{}
	for pair := range slices.Chunk(params, 2) {
		query.Add(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return name + "?" + query.Encode()
}

func get[T any](t *testing.T, h http.Handler, name string, params ...any) T {
	t.Helper()
	return callAPI[T](t, h, http.MethodGet, route(name, params...), http.StatusOK)
}

type (
	ref         struct{ Kind, Projection, Key string }
	tableAnswer struct {
		Fields []struct{ Name string }
		Models []struct {
			Key, Label string
			Values     map[string]json.RawMessage
		}
		Next, Previous string
		Total          int
	}
	explanation struct {
		Key, Damage, HistoryError string
		Model                     json.RawMessage
		Links, Sets               []ref
		History                   []change
		Earlier, Later            int
		Compared                  bool
		Drift                     *struct {
			Fields []struct {
				Path          string
				Before, After json.RawMessage
			}
			Reason string
		}
	}
)

func (a tableAnswer) labels() (all []string) {
	for _, model := range a.Models {
		all = append(all, model.Label)
	}
	return all
}

// reachOf describes what each projection that listens has done with the event at a position.
func reachOf(t *testing.T, h http.Handler, position int64) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, s := range get[struct {
		Standings []struct {
			Projection, Standing string
			Models, Joined       []ref
			Partial              bool
		}
	}](t, h, "events", "position", position).Standings {
		text := s.Standing
		for _, model := range s.Models {
			text += " " + model.Key
		}
		for _, joined := range s.Joined {
			text += " via " + joined.Projection + " " + joined.Key
		}
		if s.Partial {
			text += " …"
		}
		if s.Standing != "ignores" {
			all[s.Projection] = text
		}
	}
	return all
}
