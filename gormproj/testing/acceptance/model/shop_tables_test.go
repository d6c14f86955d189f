package model_test

import (
	"fmt"

	"gorm.io/gorm"
)

// The shop's entities. Each tracked one has its markers in Text.
type (
	// vendor is shared by the tenants. No foreign key refers to it, so a product's may be missing.
	vendor struct {
		ID   int64 `gorm:"primaryKey;autoIncrement:false"`
		Text string
	}
	// product has a tenant that is no part of its key, soft deletion, and a second unique column.
	product struct {
		ID                     int64 `gorm:"primaryKey;autoIncrement:false"`
		Org, Text              string
		Code                   int64 `gorm:"unique"`
		VendorID, Price, Stock int64
		DeletedAt              gorm.DeletedAt
		Reviews                []review `gorm:"constraint:OnUpdate:CASCADE,OnDelete:CASCADE"`
	}
	// review has a composite key, which follows its product's. Its tenant does not.
	review struct {
		ProductID int64  `gorm:"primaryKey;autoIncrement:false"`
		N         int64  `gorm:"primaryKey;autoIncrement:false"`
		Org       string `proj:"tenant"`
		Text      string
		Stars     int64
	}
	// account keeps its history.
	account struct {
		ID    string
		Text  string `gorm:"unique"`
		Price int64
	}
	// order is not tracked. It has a row for each event.
	order   struct{ ID, VendorID int64 }
	ordered struct {
		VendorID int64 `proj:"aggregateId"`
	}
)

// A build tracks the products with or without their stock. Neither has their codes.
type (
	narrowProduct struct {
		ID              int64
		Org             string `proj:"tenant"`
		Text            string
		VendorID, Price int64
		DeletedAt       gorm.DeletedAt
	}
	wideProduct struct {
		ID                     int64
		Org                    string `proj:"tenant"`
		Text                   string
		VendorID, Price, Stock int64
		DeletedAt              gorm.DeletedAt
	}
	trackedProduct interface{ widened() wideProduct }
)

func (narrowProduct) TableName() string { return "products" }
func (wideProduct) TableName() string   { return "products" }

func (p wideProduct) widened() wideProduct { return p }
func (p narrowProduct) widened() wideProduct {
	return wideProduct{ID: p.ID, Org: p.Org, Text: p.Text, VendorID: p.VendorID, Price: p.Price}
}

var (
	// trackedTables are also the names of their projections.
	trackedTables = []string{"vendors", "products", "reviews", "accounts"}
	orgs          = []string{markedTenant, marker("tenant", 1) + `"\'%é`, marker("tenant", 2)}
	accountIDs    = []string{"a", "A", "ü,b", "0", `"\`}
)

// Most writes go to the first few keys, so that they meet.
const vendorIDs, productIDs = 4, 10

// stock adds the first rows, at times more than an intake takes in one step.
func (s *shop) stock() {
	count := oneOf[int64](s.dice, productIDs, productIDs, 100, 0)
	s.step("stock %d products", count)
	var products []product
	for id := range count {
		p := s.randomProduct()
		p.ID, p.Code = id+1, id+1
		for n := range s.Int64N(3) {
			p.Reviews = append(p.Reviews, review{N: n + 1, Org: p.Org, Text: s.secret(), Stars: s.Int64N(5)})
		}
		products = append(products, p)
	}
	if count > 0 {
		s.must(s.db.Create(products).Error)
		s.must(s.transact(s.db, []write{s.saveVendor(), s.saveVendor(), s.saveAccount(), s.saveAccount()}, nil))
	}
}

// Other shapes of a table, for migrations.
type (
	withRemark     struct{ Remark string }
	withSmallPrice struct{ Price int32 }
	withLargePrice struct{ Price int64 }
)

// migrate changes a table with GORM's migrator. On SQLite that may make the table again, without its triggers.
func (s *shop) migrate() {
	s.migrations++
	table := oneOf(s.dice, trackedTables...)
	if s.onSQLite() {
		s.noteLossOfTriggers(table)
	}
	if hasPrice := table == "products" || table == "accounts"; hasPrice && !s.oneIn(3) {
		shape := oneOf[any](s.dice, &withSmallPrice{}, &withLargePrice{})
		s.step("alter the price of %s, as in %T", table, shape)
		s.must(s.db.Table(table).Migrator().AlterColumn(shape, "Price"))
	} else {
		s.step("add or drop the remark of %s", table)
		migrator := s.db.Table(table).Migrator()
		change := migrator.AddColumn
		if migrator.HasColumn(&withRemark{}, "Remark") {
			change = migrator.DropColumn
		}
		s.must(change(&withRemark{}, "Remark"))
	}
	s.commit()
}

// unprepared keeps a query from using a statement that was prepared for other types of columns.
func (s *shop) unprepared(query string) string { return fmt.Sprint(query, " -- ", s.migrations) }
