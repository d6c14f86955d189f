package chains_test

import (
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMistakesInAChainAreStartupErrors(t *testing.T) {
	type (
		Numbered struct{ ID int }
		Total    struct{ N int }
		list     = []gormproj.Projection
	)
	publish := gormproj.PublishState()
	fromLeft := gormproj.On(func(Left, *Right) {})
	fromRight := gormproj.On(func(Right, *Left) {})
	crowd := list{
		gormproj.JSON[Left]("left", publish, fromRight, gormproj.On(func(Left, *Left) {})),
		gormproj.JSON[Right]("right", publish, fromLeft, gormproj.On(func(Right, *Right) {})),
	}
	for i := range 64 {
		crowd = append(crowd, gormproj.Effects(fmt.Sprint("bystander-", i), gormproj.Listen(func(Deposited) {})))
	}
	cases := map[string]struct {
		projections list
		mentions    []string
	}{
		"the upstream does not publish": {
			list{counts(), gormproj.Entity[Trail]("trails", gormproj.On(func(Count, *Trail) {}))},
			[]string{`"trails"`, `"counts"`, "startup_test.go:", "Count", "PublishState"},
		},
		"only an unpublished model has the interface": {
			list{counts(), gormproj.Entity[Trail]("trails", gormproj.On(func(Valuable, *Trail) {}))},
			[]string{`"trails"`, `"counts"`, "Valuable", "PublishState"},
		},
		"the upstream is not registered": {
			list{trails(entity)},
			[]string{`"trails"`, "Account", "register its projection"},
		},
		"a projection feeds itself": {
			list{counts(publish, gormproj.On(func(Count, *Count) {}))},
			[]string{"cycle", "counts ← counts"},
		},
		"a cycle of three": {
			list{
				accounts(entity, gormproj.On(func(Right, *Account) {})),
				gormproj.JSON[Left]("left", publish, gormproj.On(func(Valuable, *Left) {})),
				gormproj.InMemory[Right]("right", publish, fromLeft),
			},
			[]string{"cycle", "accounts ← right ← left ← accounts"},
		},
		"a cycle closed by a side effect": {
			list{gormproj.JSON[Left]("left", publish, gormproj.Listen(func(Right) {})), gormproj.JSON[Right]("right", publish, fromLeft)},
			[]string{"cycle", "left ← right ← left"},
		},
		"tangled cycles among many projections": {crowd, []string{"cycle", "left ← left", "right ← right"}},
		"partitions on a downstream that re-keys": {
			list{accounts(entity), trails(entity, gormproj.Key[Account]("Owner"), gormproj.Partitions(2))},
			[]string{`"trails"`, "remove Partitions"},
		},
		"partitions below a stage that re-keys": {
			list{
				accounts(entity),
				gormproj.JSON[Left]("left", publish, gormproj.Key[Account]("Owner"), gormproj.On(func(Account, *Left) {})),
				gormproj.JSON[Right]("right", fromLeft, gormproj.Partitions(2)),
			},
			[]string{`"right"`, "remove Partitions"},
		},
		"a publisher takes the transaction": {
			list{accounts(entity, gormproj.Listen(func(Deposited, *Account, *gorm.DB) {}))},
			[]string{`"accounts"`, "startup_test.go:", "Deposited", "*gorm.DB", "PublishState"},
		},
		"a publisher has no model": {
			list{gormproj.Effects("mail", publish, gormproj.Listen(func(Deposited) {}))},
			[]string{`"mail"`, "PublishState"},
		},
		"the upstream's key does not fit": {
			list{accounts(entity), gormproj.Entity[Numbered]("numbered", gormproj.On(func(Valuable, *Numbered) {}))},
			[]string{`"numbered"`, "startup_test.go:", "Account", "string", "int"},
		},
		"a global upstream's name does not fit": {
			list{
				gormproj.JSON[Total]("total", publish, gormproj.Global(), gormproj.On(func(Deposited, *Total) {})),
				gormproj.Entity[Numbered]("numbered", gormproj.On(func(Total, *Numbered) {})),
			},
			[]string{`"numbered"`, "startup_test.go:", "Total", "string key"},
		},
		"a key names no field of the upstream": {
			list{accounts(entity), trails(entity, gormproj.Key[Account]("Holder"))},
			[]string{`"trails"`, "Holder"},
		},
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				app := testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{
					gormproj.Event[Opened]("opened"), gormproj.Event[Deposited]("deposited"), gormproj.Event[Closed]("closed"),
				}})
				testapp.Mentions(t, app.Register(c.projections...), c.mentions...)
			})
		}
	})
}
