package model_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj"
)

// The models of the shop's views.
type (
	// card is a product with its vendor and its two best reviews. A mirror follows it.
	card struct {
		Org                    string `gorm:"primaryKey" proj:"tenant"`
		ID                     int64  `gorm:"primaryKey;autoIncrement:false"`
		Text, Vendor, Best     string
		VendorID, Price, Worth int64
	}
	// quote is a review with its product.
	quote struct {
		Org           string `gorm:"primaryKey" proj:"tenant"`
		ProductID     int64  `gorm:"primaryKey;autoIncrement:false"`
		N             int64  `gorm:"primaryKey;autoIncrement:false"`
		Text, Product string
	}
	// assortment totals a tenant's products of one vendor.
	assortment struct {
		Org          string `gorm:"primaryKey" proj:"tenant"`
		ID           int64  `gorm:"primaryKey;autoIncrement:false"`
		Count, Price int64
	}
	// supply totals every tenant's cards of one vendor.
	supply struct {
		ID           int64 `gorm:"primaryKey;autoIncrement:false"`
		Count, Worth int64
	}
	// demand counts a vendor's events.
	demand struct{ ID, Count int64 }
	// sale is a vendor's row with its demand.
	sale struct {
		ID     int64 `gorm:"primaryKey;autoIncrement:false"`
		Count  int64
		Vendor string
	}
)

// build is the shop's code. Each has a higher version of the cards, which shows in their worth.
type build struct {
	version int
	wide    bool
	// stores are by the view's name.
	stores map[string]store
}

func (d dice) firstBuild() build {
	stored := func() store { return oneOf(d, entityStore, jsonStore) }
	either := func() store { return oneOf(d, entityStore, jsonStore, memoryStore) }
	return build{version: 1, wide: d.oneIn(2), stores: map[string]store{
		"cards": stored(), "quotes": memoryStore, "assortments": either(), "supplies": either(), "sales": either(), "trails": stored(),
	}}
}

func (b build) define(search *outside) []gormproj.Projection {
	if b.wide {
		return defineShop[wideProduct](b, search)
	}
	return defineShop[narrowProduct](b, search)
}

func defineShop[P trackedProduct](b build, search *outside) []gormproj.Projection {
	best := gormproj.Query{Where: gormproj.Field("Stars").Gt(0), OrderBy: []gormproj.Sort{gormproj.Field("Stars").Desc()}, Limit: 2}
	return []gormproj.Projection{
		gormproj.Track[vendor]("vendors", gormproj.Shared()),
		gormproj.Track[P]("products"),
		gormproj.Track[review]("reviews"),
		gormproj.Track[account]("accounts", gormproj.Shared(), gormproj.KeepHistory()),

		inStore[card](b, "cards", gormproj.Version(b.version), gormproj.PublishState(),
			gormproj.From(func(tracked P, c *card) {
				p := tracked.widened()
				c.Text, c.VendorID, c.Price, c.Worth = p.Text, p.VendorID, p.Price, p.Price*int64(b.version)+p.Stock
			}),
			gormproj.Join[vendor]("VendorID", func(v vendor, c *card) { c.Vendor = v.Text }),
			gormproj.Collect("ProductID", best, func(reviews []review, c *card) {
				for _, r := range reviews {
					c.Best += r.Text
				}
			}),
			gormproj.DeleteWhen(func(c card) bool { return c.Price%7 == 0 })),
		gormproj.Mirror("search", func(ctx context.Context, put, deleted []card) error {
			return search.write(ctx, cardRows(put), cardRows(deleted))
		}, gormproj.OnReset(search.reset)),
		inStore[quote](b, "quotes",
			gormproj.From(func(r review, q *quote) { q.Text = r.Text }),
			gormproj.Join[P]("ProductID", func(p P, q *quote) { q.Product = p.widened().Text })),
		inStore[assortment](b, "assortments", gormproj.Key[P]("VendorID"),
			gormproj.Group(func(p P, sign int64, a *assortment) { a.Count, a.Price = a.Count+sign, a.Price+sign*p.widened().Price })),
		inStore[supply](b, "supplies", gormproj.Shared(), gormproj.Key[card]("VendorID"),
			gormproj.Group(func(c card, sign int64, s *supply) { s.Count, s.Worth = s.Count+sign, s.Worth+sign*c.Worth })),
		gormproj.Entity[demand]("demands", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(_ ordered, d *demand) { d.Count++ })),
		inStore[sale](b, "sales", gormproj.Shared(),
			gormproj.From(func(v vendor, s *sale) { s.Vendor = v.Text }),
			gormproj.Join[demand]("ID", func(d demand, s *sale) { s.Count = d.Count })),
		inStore[trail](b, "trails", gormproj.Shared(),
			gormproj.Listen(func(a account, t *trail, d gormproj.Delivery) { t.Changes += describeChange(a, d.Deleted) + " " })),
	}
}

func inStore[M any](b build, name string, opts ...gormproj.Option) gormproj.Definition {
	return map[store]func(string, ...gormproj.Option) gormproj.Definition{
		entityStore: gormproj.Entity[M], jsonStore: gormproj.JSON[M], memoryStore: gormproj.InMemory[M],
	}[b.stores[name]](name, opts...)
}

// cardRows gives cards the form that an outside takes.
func cardRows(cards []card) (rows []row) {
	for _, c := range cards {
		r := row{Key: key{c.Org, strconv.FormatInt(c.ID, 10)}}
		if c != (card{Org: c.Org, ID: c.ID}) {
			r.Trail = fmt.Sprintf("%+v", c)
		}
		rows = append(rows, r)
	}
	return rows
}

var viewNames = []string{"cards", "quotes", "assortments", "supplies", "demands", "sales", "trails"}

func (b build) cardsSQL() string {
	stock := "0"
	if b.wide {
		stock = "p.stock"
	}
	best := func(offset int) string {
		return fmt.Sprintf(`coalesce((SELECT r.text FROM reviews r WHERE r.product_id = p.id AND r.org = p.org AND r.stars > 0
			ORDER BY r.stars DESC, r.n LIMIT 1 OFFSET %d), '')`, offset)
	}
	return fmt.Sprintf(`SELECT p.org, p.id, p.text, coalesce(v.text, '') AS vendor, %s || %s AS best, p.vendor_id, p.price, p.price * %d + %s AS worth
		FROM products p LEFT JOIN vendors v ON v.id = p.vendor_id WHERE p.deleted_at IS NULL AND p.price %% 7 <> 0`, best(0), best(1), b.version, stock)
}

// checkViews compares the views that a process has with their queries.
func (s *shop) checkViews(p *shopProcess) {
	equalsQuery[card](s, p, s.build.cardsSQL())
	equalsQuery[quote](s, p, `SELECT r.org, r.product_id, r.n, r.text, coalesce(p.text, '') AS product
		FROM reviews r LEFT JOIN products p ON p.id = r.product_id AND p.org = r.org AND p.deleted_at IS NULL`)
	equalsQuery[assortment](s, p, `SELECT org, vendor_id AS id, count(*) AS count, CAST(sum(price) AS bigint) AS price
		FROM products WHERE deleted_at IS NULL GROUP BY org, vendor_id`)
	equalsQuery[supply](s, p, `SELECT vendor_id AS id, count(*) AS count, CAST(sum(worth) AS bigint) AS worth
		FROM (`+s.build.cardsSQL()+`) c GROUP BY vendor_id`)
	equalsQuery[sale](s, p, "SELECT id, text AS vendor, (SELECT count(*) FROM orders WHERE vendor_id = v.id) AS count FROM vendors v")
	s.checkInspection(p, "cards", len(found[card](s, p)))
	s.checkInspection(p, "supplies", len(found[supply](s, p)))
	s.checkInspection(p, "vendors", len(found[vendor](s, p)))
}

func equalsQuery[M any](s *shop, p *shopProcess, query string) {
	s.t.Helper()
	s.equal(sortedTexts(found[M](s, p)), sortedTexts(selected[M](s, query)), "each %T in %s", *new(M), p.name)
}

func found[M any](s *shop, p *shopProcess) []M {
	models, err := gormproj.NewRepository[M](p.Engine).Find(gormproj.AllTenants(s.context()), gormproj.Query{})
	s.must(err)
	return models
}

func selected[M any](s *shop, query string, values ...any) (rows []M) {
	s.must(s.db.Raw(s.unprepared(query), values...).Scan(&rows).Error)
	return rows
}

func sortedTexts[M any](models []M) (texts []string) {
	for _, m := range models {
		texts = append(texts, fmt.Sprintf("%+v", m))
	}
	slices.Sort(texts)
	return texts
}
