package joins_test

import (
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The model-based test's chain: parts join suppliers and then their countries, and look up prices.
// Totals group both parts and suppliers, and join countries again. An audit checks every total's state.
// Suppliers, prices and parts are soft-deleted while they are archived.

// Flaw makes a listener, a fill or a tally fail until the system has been mended that far.
type Flaw int

type (
	CountrySaved struct {
		ID   string `proj:"aggregateId"`
		Name string
	}
	SupplierSaved struct {
		ID              string `proj:"aggregateId"`
		Name, CountryID string
		Archived        bool
		Flaw, FillFlaw  Flaw
	}
	SupplierRemoved struct {
		ID string `proj:"aggregateId"`
	}
	Priced struct {
		ID       string `proj:"aggregateId"`
		Price    int64
		Archived bool
		Flaw     Flaw
	}
	PartAssigned struct {
		ID              string `proj:"aggregateId"`
		SupplierID      *string
		Archived        bool
		Flaw, TallyFlaw Flaw
	}
	PartsBought struct {
		IDs     []string `proj:"aggregateId"`
		PriceID string
		Units   int64
	}
	PartRemoved struct {
		ID string `proj:"aggregateId"`
	}
)

type (
	Country  struct{ ID, Name string }
	Supplier struct {
		ID, Name, CountryID string
		FillFlaw            Flaw
		DeletedAt           gorm.DeletedAt
	}
	Price struct {
		ID        string
		Price     int64
		DeletedAt gorm.DeletedAt
	}
	Part struct {
		ID                           string
		SupplierID                   *string
		Supplier, CountryID, Country string
		Cost                         int64
		TallyFlaw                    Flaw
		DeletedAt                    gorm.DeletedAt
	}
	Total struct {
		ID, Country            string
		Suppliers, Parts, Cost int64
		// NameLength sums the parts' own copies of the country's name, which came by another path.
		NameLength int64
	}
	Audit struct {
		ID    string
		Mixed int
	}
)

func deletedIf(archived bool) gorm.DeletedAt {
	if archived {
		return gorm.DeletedAt{Time: time.Unix(1, 0), Valid: true}
	}
	return gorm.DeletedAt{}
}

// variant is one way to set the chain up.
type variant struct {
	Stores    [6]store
	BatchSize int
	// Flawed makes some events fail. Suppliers are then skipped if SkipSuppliers is set, and all else is parked.
	Flawed, SkipSuppliers bool
}

func (v variant) projections(mended *atomic.Int64) []gormproj.Projection {
	check := func(f Flaw) {
		if int64(f) > mended.Load() {
			panic("flaw")
		}
	}
	park, supplierPolicy := gormproj.OnError(gormproj.Park), gormproj.OnError(gormproj.Park)
	if v.SkipSuppliers {
		supplierPolicy = gormproj.OnError(gormproj.Skip)
	}
	publish := gormproj.PublishState()
	return []gormproj.Projection{
		define[Country](v.Stores[0], "countries", publish, gormproj.On(func(e CountrySaved, c *Country) { c.Name = e.Name })),
		define[Supplier](v.Stores[1], "suppliers", publish, supplierPolicy,
			gormproj.On(func(e SupplierSaved, s *Supplier) {
				check(e.Flaw)
				s.Name, s.CountryID, s.FillFlaw, s.DeletedAt = e.Name, e.CountryID, e.FillFlaw, deletedIf(e.Archived)
			}),
			gormproj.On(func(SupplierRemoved, *Supplier) {}, gormproj.Delete())),
		define[Price](v.Stores[2], "prices", publish, park, gormproj.On(func(e Priced, p *Price) {
			check(e.Flaw)
			p.Price, p.DeletedAt = e.Price, deletedIf(e.Archived)
		})),
		define[Part](v.Stores[3], "parts", publish, park,
			gormproj.On(func(e PartAssigned, p *Part) {
				check(e.Flaw)
				p.SupplierID, p.TallyFlaw, p.DeletedAt = e.SupplierID, e.TallyFlaw, deletedIf(e.Archived)
			}),
			gormproj.On(func(PartRemoved, *Part) {}, gormproj.Delete()),
			gormproj.Lookup[Price]("PriceID", func(e PartsBought, price *Price, p *Part) {
				if price != nil {
					p.Cost += e.Units * price.Price
				}
			}),
			gormproj.Join[Supplier]("SupplierID", func(s Supplier, p *Part) { check(s.FillFlaw); p.Supplier, p.CountryID = s.Name, s.CountryID }),
			gormproj.Join[Country]("CountryID", func(c struct{ Name string }, p *Part) { p.Country = c.Name })),
		define[Total](v.Stores[4], "totals", publish, park,
			gormproj.Key[Part](`CountryID == "" ? nil : CountryID`), gormproj.Key[Supplier]("CountryID"),
			gormproj.Group(func(_ Supplier, sign int64, t *Total) { t.Suppliers += sign }),
			gormproj.Group(func(p Part, sign int64, t *Total) {
				check(p.TallyFlaw)
				t.Parts += sign
				t.Cost += sign * p.Cost
				t.NameLength += sign * int64(len(p.Country))
			}),
			gormproj.Join[Country]("ID", func(c Country, t *Total) { t.Country = c.Name })),
		define[Audit](v.Stores[5], "audit", gormproj.Global(), gormproj.On(func(t Total, a *Audit) {
			if t.NameLength != t.Parts*int64(len(t.Country)) {
				a.Mixed++
			}
		})),
	}
}

// oracle keeps the same facts in plain, normalised tables, and lets SQL join and total them.
type oracle struct {
	t  *testing.T
	db *gorm.DB
}

func newOracle(t *testing.T, db *gorm.DB) oracle {
	o := oracle{t, db}
	o.exec("CREATE TABLE plain_countries (id text PRIMARY KEY, name text)")
	o.exec("CREATE TABLE plain_suppliers (id text PRIMARY KEY, name text, country_id text)")
	o.exec("CREATE TABLE plain_prices (id text PRIMARY KEY, price bigint)")
	o.exec("CREATE TABLE plain_parts (id text PRIMARY KEY, supplier_id text, cost bigint NOT NULL DEFAULT 0, archived boolean NOT NULL DEFAULT false)")
	return o
}

func (o oracle) exec(statement string, args ...any) {
	o.t.Helper()
	testapp.Must(o.t, o.db.Exec(statement, args...).Error)
}

func (o oracle) apply(event any) {
	switch e := event.(type) {
	case CountrySaved:
		o.exec("INSERT INTO plain_countries VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name", e.ID, e.Name)
	case SupplierSaved:
		o.exec("INSERT INTO plain_suppliers VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET name = excluded.name, country_id = excluded.country_id", e.ID, e.Name, e.CountryID)
		o.exec("DELETE FROM plain_suppliers WHERE id = ? AND ?", e.ID, e.Archived)
	case SupplierRemoved:
		o.exec("DELETE FROM plain_suppliers WHERE id = ?", e.ID)
	case Priced:
		o.exec("INSERT INTO plain_prices VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET price = excluded.price", e.ID, e.Price)
		o.exec("DELETE FROM plain_prices WHERE id = ? AND ?", e.ID, e.Archived)
	case PartAssigned:
		o.exec(`INSERT INTO plain_parts (id, supplier_id, archived) VALUES (?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET supplier_id = excluded.supplier_id, archived = excluded.archived`, e.ID, e.SupplierID, e.Archived)
	case PartsBought:
		for _, id := range e.IDs {
			o.exec(`INSERT INTO plain_parts (id, cost) VALUES (?, ? * coalesce((SELECT price FROM plain_prices WHERE id = ?), 0))
				ON CONFLICT (id) DO UPDATE SET cost = plain_parts.cost + excluded.cost`, id, e.Units, e.PriceID)
		}
	case PartRemoved:
		o.exec("DELETE FROM plain_parts WHERE id = ?", e.ID)
	}
}

// takeSuppliers follows the live rows, as skipped events are applied out of order.
func (o oracle) takeSuppliers(live []Supplier) {
	o.exec("DELETE FROM plain_suppliers")
	for _, s := range live {
		o.apply(SupplierSaved{ID: s.ID, Name: s.Name, CountryID: s.CountryID})
	}
}

func (o oracle) parts() []Part {
	parts := []Part{}
	testapp.Must(o.t, o.db.Raw(`SELECT p.*, coalesce(s.name, '') AS supplier, coalesce(s.country_id, '') AS country_id, coalesce(c.name, '') AS country
		FROM plain_parts p LEFT JOIN plain_suppliers s ON s.id = p.supplier_id LEFT JOIN plain_countries c ON c.id = s.country_id
		WHERE NOT p.archived ORDER BY p.id`).Scan(&parts).Error)
	return parts
}

func (o oracle) totals() []Total {
	totals := []Total{}
	testapp.Must(o.t, o.db.Raw(`SELECT s.country_id AS id, coalesce(c.name, '') AS country, count(DISTINCT s.id) AS suppliers, count(p.id) AS parts,
			coalesce(sum(p.cost), 0) AS cost, count(p.id) * length(coalesce(c.name, '')) AS name_length
		FROM plain_suppliers s LEFT JOIN plain_parts p ON p.supplier_id = s.id AND NOT p.archived LEFT JOIN plain_countries c ON c.id = s.country_id
		GROUP BY s.country_id, c.name ORDER BY s.country_id`).Scan(&totals).Error)
	return totals
}
