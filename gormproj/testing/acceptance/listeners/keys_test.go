package listeners

import (
	"fmt"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	byTag struct {
		Row string `gorm:"primaryKey"`
		Tag string `proj:"aggregateId"`
	}
	byMethod struct {
		Row string `gorm:"primaryKey"`
	}
	byPrimaryKey struct {
		ID  string
		Row string `gorm:"primaryKey"`
	}
	Header struct {
		Account string `proj:"aggregateId"`
	}
	byEmbedding struct{ Header }
)

func (byTag) AggregateID() string    { return "unused" }
func (byMethod) AggregateID() string { return "method" }

func TestTheFirstSourceOfAKeyThatAppliesWins(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, inferred,
			accounts(gormproj.PublishState(), gormproj.KeyFunc(func(e owned) string { return "declared-" + e.Owner() }),
				mark[opened]("1"), mark[byTag]("2"), mark[byMethod]("3"), mark[byPrimaryKey]("4"), mark[byEmbedding]("5")),
			gormproj.Entity[other]("downstream", gormproj.On(func(_ account, o *other) { o.Balance++ })))
		app.Deliver(opened{"a"}, byTag{"unused", "tag"}, byMethod{"unused"}, byPrimaryKey{"unused", "row"}, byEmbedding{Header{"embedded"}})
		for i, key := range []string{"declared-a", "tag", "method", "row", "embedded"} {
			testapp.Want(app, key, account{ID: key, Trail: fmt.Sprint(i+1, ";")})
			testapp.Want(app, key, other{key, 1})
		}
		testapp.WantAbsent[account](app, "unused")
	})
}

func TestTheMostSpecificKeyAloneWins(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, config, accounts(mark[owned]("x"), gormproj.Key[owned](`"general"`), gormproj.Key[monetary](`"specific"`)))
		app.Deliver(opened{"a"}, deposited{"a", 1})
		testapp.Want(app, "general", account{ID: "general", Trail: "x;"})
		testapp.Want(app, "specific", account{ID: "specific", Trail: "x;"})
		testapp.WantAbsent[account](app, "a")
	})
}

func TestAKeysMistakesAreReportedAtStartup(t *testing.T) {
	key := gormproj.Key[deposited]
	for name, c := range map[string]struct {
		keys    []gormproj.Option
		mention string
	}{
		"unrelated":  {[]gormproj.Option{gormproj.Key[owned]("Owner"), gormproj.Key[amounted](`"x"`)}, "amounted"},
		"twice":      {[]gormproj.Option{key("Account"), gormproj.KeyFunc((*deposited).Owner)}, "one"},
		"wrong type": {[]gormproj.Option{key("Amount")}, "int64"},
		"no field":   {[]gormproj.Option{key("Missing")}, "Missing"},
		"call":       {[]gormproj.Option{key("Owner()")}, "Owner"},
		"clock":      {[]gormproj.Option{key("string(now())")}, "now"},
		"unordered":  {[]gormproj.Option{key("keys({a: 1, b: 2})")}, "keys"},
	} {
		t.Run(name, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) {
				err := startup(t, db, config, accounts(append(c.keys, gormproj.On(deposit))...))
				testapp.Mentions(t, err, `"accounts"`, "keys_test.go:", "deposited", c.mention)
			})
		})
	}
}

type labelled interface{ Label() string }

func (a account) Label() string { return a.Trail }

func TestAnInterfaceFedByChainingIsCheckedAgainstTheUpstreamsKey(t *testing.T) {
	type numbered struct{ ID int64 }
	each(t, func(t *testing.T, db *gorm.DB) {
		upstream := accounts(gormproj.PublishState(), gormproj.On(deposit))
		err := startup(t, db, config, upstream, gormproj.Entity[numbered]("numbered", gormproj.On(func(labelled, *numbered) {})))
		testapp.Mentions(t, err, `"numbered"`, "listeners.account", "int64")

		app := testapp.Start(t, db, config, upstream, gormproj.Entity[other]("others", gormproj.On(func(_ labelled, o *other) { o.Balance++ })))
		app.Deliver(deposited{"a", 5})
		testapp.Want(app, "a", other{"a", 1})
	})
}

type (
	leg      struct{ Account string }
	transfer struct {
		Source, Target string
		Urgent         bool
		Parent         *leg
		Legs           []leg
		Copies         []*string
	}
)

func (e transfer) Route() string { return e.Source + e.Target }

func TestAnExpressionPicksTheModels(t *testing.T) {
	event := transfer{Source: "a", Target: "b", Legs: []leg{{"c"}, {"d"}, {"c"}}, Copies: []*string{nil, new("e"), new("")}}
	for expression, want := range map[string][]string{
		"this.Source":               {"a"},
		"[Source, Target, Source]":  {"a", "b"},
		"Parent?.Account ?? Target": {"b"},
		"Urgent ? Source : Target":  {"b"},
		"Legs[0].Account":           {"c"},
		"map(Legs, .Account)":       {"c", "d"},
		"Route":                     {"ab"},
		"Copies":                    {"", "e"},
		"Parent?.Account":           {},
	} {
		t.Run(expression, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) {
				app := testapp.Start(t, db, inferred, accounts(gormproj.Key[transfer](expression), mark[transfer]("x")))
				app.Deliver(event)
				var rows int64
				testapp.Must(t, db.Model(&account{}).Count(&rows).Error)
				testapp.Equal(t, int(rows), len(want))
				for _, key := range want {
					testapp.Want(app, key, account{ID: key, Trail: "x;"})
				}
			})
		})
	}
}

type counter[K any] struct {
	ID K `gorm:"primaryKey"`
	N  int
}

func TestZeroUUIDsAndBytesAreScalarKeys(t *testing.T) {
	type (
		byNumber counter[int64]
		byUUID   counter[uuid.UUID]
		byBytes  counter[[]byte]
		event    struct {
			Number int64
			UUID   uuid.UUID
			Bytes  []byte
		}
	)
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, inferred,
			gormproj.Entity[byNumber]("number", gormproj.Key[event]("Number"), gormproj.On(func(_ event, m *byNumber) { m.N++ })),
			gormproj.Entity[byUUID]("uuid", gormproj.Key[event]("UUID"), gormproj.On(func(_ event, m *byUUID) { m.N++ })),
			gormproj.Entity[byBytes]("bytes", gormproj.Key[event]("Bytes"), gormproj.On(func(_ event, m *byBytes) { m.N++ })))
		e := event{UUID: uuid.UUID{1, 2, 3}, Bytes: []byte{0, 255}}
		app.Deliver(e)
		app.Deliver(e)
		testapp.Want(app, 0, byNumber{0, 2})
		testapp.Want(app, e.UUID, byUUID{e.UUID, 2})
		testapp.Want(app, e.Bytes, byBytes{e.Bytes, 2})
	})
}

type (
	OrderKey struct {
		Order  int64  `gorm:"primaryKey"`
		Tenant string `gorm:"primaryKey"`
	}
	order struct {
		Tenant string `gorm:"primaryKey"`
		Order  int64  `gorm:"primaryKey"`
		Trail  string
	}
	placed  OrderKey
	paid    struct{ OrderKey }
	packed  struct{ Key OrderKey }
	shipped struct {
		TenantID string
		OrderID  int64
	}
)

func TestACompositeKeyIsMatchedByFieldName(t *testing.T) {
	eachStore[order](t, func(t *testing.T, db *gorm.DB, define store) {
		app := testapp.Start(t, db, inferred, define("orders",
			gormproj.Init(func(k OrderKey) order { return order{Trail: fmt.Sprint(k.Tenant, k.Order)} }),
			gormproj.Key[packed]("Key"), gormproj.Key[shipped]("{Tenant: TenantID, Order: OrderID}"),
			gormproj.On(func(_ placed, o *order) { o.Trail += " placed" }),
			gormproj.On(func(_ paid, o *order) { o.Trail += " paid" }),
			gormproj.On(func(_ packed, o *order) { o.Trail += " packed" }),
			gormproj.On(func(_ shipped, o *order) { o.Trail += " shipped" })))
		key := OrderKey{7, "t"}
		app.Deliver(placed(key), paid{key}, packed{key}, shipped{"t", 7}, shipped{"u", 7})
		testapp.Want(app, key, order{"t", 7, "t7 placed paid packed shipped"})
		testapp.Want(app, OrderKey{7, "u"}, order{"u", 7, "u7 shipped"})
	})
}
