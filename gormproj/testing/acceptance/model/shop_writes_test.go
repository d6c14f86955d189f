package model_test

import (
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

// write is a statement whose values are chosen, so that any goroutine may run it.
type write struct {
	what string
	run  func(tx *gorm.DB) error
}

func statement(text string, values ...any) write {
	return write{fmt.Sprint(text, " ", values), func(tx *gorm.DB) error { return tx.Exec(text, values...).Error }}
}

func throughGORM(what string, subject any, run func(tx *gorm.DB) *gorm.DB) write {
	return write{fmt.Sprintf("%s %+v", what, subject), func(tx *gorm.DB) error { return run(tx).Error }}
}

// departments each choose a write to tables of their own, so that their transactions cannot deadlock with each other.
var departments = []func(*shop) write{(*shop).writeVendors, (*shop).writeCatalogue, (*shop).writeAccounts}

func (s *shop) writeAny() write {
	return oneOf(s.dice, (*shop).writeVendors, (*shop).writeCatalogue, (*shop).writeCatalogue, (*shop).writeAccounts)(s)
}

func (s *shop) vendorID() int64  { return 1 + s.Int64N(vendorIDs) }
func (s *shop) productID() int64 { return 1 + s.Int64N(productIDs) }
func (s *shop) org() string      { return oneOf(s.dice, orgs...) }

func (s *shop) saveVendor() write {
	v := vendor{s.vendorID(), s.secret()}
	return throughGORM("save vendor", v, func(tx *gorm.DB) *gorm.DB { return tx.Save(&v) })
}

func (s *shop) writeVendors() write {
	id := s.vendorID()
	switch s.IntN(8) {
	case 0:
		return throughGORM("delete vendor", id, func(tx *gorm.DB) *gorm.DB { return tx.Delete(&vendor{}, id) })
	case 1:
		return moveKey("vendors", id, s.vendorID())
	case 2:
		return statement("UPDATE vendors SET text = ? WHERE id >= ?", s.secret(), id)
	}
	return s.saveVendor()
}

// placeOrder appends an event, which takes a process with an engine.
func placeOrder(vendorID int64) write {
	return write{fmt.Sprint("order from ", vendorID), func(tx *gorm.DB) error {
		if err := tx.Create(&order{VendorID: vendorID}).Error; err != nil {
			return err
		}
		return gormproj.Append(tx.WithContext(gormproj.AllTenants(tx.Statement.Context)), ordered{vendorID})
	}}
}

// moveKey does nothing if the new key is taken.
func moveKey(table string, from, to any) write {
	return statement(fmt.Sprintf("UPDATE %s SET id = ? WHERE id = ? AND NOT EXISTS (SELECT 1 FROM %[1]s WHERE id = ?)", table), to, from, to)
}

func (s *shop) empty(tables ...string) write {
	if s.onSQLite() {
		return statement("DELETE FROM " + oneOf(s.dice, tables...))
	}
	return statement("TRUNCATE " + oneOf(s.dice, tables...) + " CASCADE")
}

// randomProduct has a code that no other has.
func (s *shop) randomProduct() product {
	p := product{ID: s.productID(), Org: s.org(), Text: s.secret(), VendorID: s.vendorID(), Price: s.Int64N(30), Stock: s.Int64N(30)}
	p.Code = int64(1000 + s.secrets)
	return p
}

func (s *shop) writeCatalogue() write {
	switch n := s.IntN(40); {
	case n == 0:
		return s.empty("products", "reviews")
	case n < 10:
		return s.addProduct()
	case n < 26:
		return s.changeProducts()
	}
	return s.writeReviews()
}

func (s *shop) addProduct() write {
	p := s.randomProduct()
	const into = " INTO products (id, org, text, vendor_id, price, stock, code) VALUES (?, ?, ?, ?, ?, ?, coalesce((SELECT code FROM products WHERE id = ?), ?))"
	clashing := []any{p.ID, p.Org, p.Text, p.VendorID, p.Price, p.Stock, s.productID(), p.Code} // with one row by its key, and another by its code
	switch n := s.IntN(5); {
	case n == 0:
		return statement("INSERT"+into+" ON CONFLICT DO NOTHING", clashing...)
	case n < 3 && s.onSQLite():
		return statement("INSERT OR REPLACE"+into, clashing...)
	}
	return throughGORM("upsert product", p, func(tx *gorm.DB) *gorm.DB { return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&p) })
}

func (s *shop) changeProducts() write {
	id, text := s.productID(), s.secret()
	return oneOf(s.dice,
		throughGORM("rename product", []any{id, text}, func(tx *gorm.DB) *gorm.DB { return tx.Model(&product{ID: id}).Update("text", text) }),
		throughGORM("soft-delete product", id, func(tx *gorm.DB) *gorm.DB { return tx.Delete(&product{}, id) }),
		throughGORM("soft-delete products by", id, func(tx *gorm.DB) *gorm.DB { return tx.Where("id % 5 = ?", id%5).Delete(&product{}) }),
		throughGORM("delete product", id, func(tx *gorm.DB) *gorm.DB { return tx.Unscoped().Delete(&product{}, id) }),
		statement("UPDATE products SET deleted_at = NULL WHERE id % 2 = ?", id%2),
		statement("UPDATE products SET price = price + 1 WHERE vendor_id = ?", s.vendorID()),
		statement("UPDATE products SET vendor_id = ? WHERE id % 3 = ?", s.vendorID(), id%3),
		statement("UPDATE products SET stock = stock + 1 WHERE id <= ?", id),
		statement("UPDATE products SET code = -code, text = text WHERE id <= ?", id), // which changes nothing that is tracked
		statement("UPDATE products SET org = ? WHERE id = ?", s.org(), id),
		statement("UPDATE products SET org = ?, deleted_at = NULL WHERE id % 4 = ?", s.org(), id%4),
		moveKey("products", id, s.productID()),
		moveKey("products", id, s.productID()+productIDs),
	)
}

func (s *shop) writeReviews() write {
	id, n := s.productID(), 1+s.Int64N(4)
	upsert := statement(`INSERT INTO reviews (product_id, n, org, text, stars) SELECT id, ?, org, ?, ? FROM products WHERE id BETWEEN ? AND ?`+
		` ON CONFLICT (product_id, n) DO UPDATE SET org = excluded.org, text = excluded.text, stars = excluded.stars`, n, s.secret(), s.Int64N(5), id, id+2)
	return oneOf(s.dice, upsert, upsert, upsert,
		throughGORM("delete review", []int64{id, n}, func(tx *gorm.DB) *gorm.DB { return tx.Delete(&review{ProductID: id, N: n}) }),
		statement("UPDATE reviews SET stars = (stars + 1) % 5 WHERE n = ?", n),
		statement("UPDATE reviews SET org = (SELECT org FROM products WHERE id = product_id)"),
	)
}

func (s *shop) saveAccount() write {
	a := account{oneOf(s.dice, accountIDs...), s.secret(), s.Int64N(30)}
	return throughGORM("save account", a, func(tx *gorm.DB) *gorm.DB { return tx.Save(&a) })
}

// writeAccounts changes each row at most once, so that the rows before and after tell its changes.
func (s *shop) writeAccounts() write {
	id := oneOf(s.dice, accountIDs...)
	switch n := s.IntN(20); {
	case n == 0:
		return s.empty("accounts")
	case n < 3 && s.onSQLite():
		return statement("INSERT OR REPLACE INTO accounts (id, text, price) VALUES (?, ?, 0)", id, s.secret())
	case n < 10:
		return s.saveAccount()
	}
	return oneOf(s.dice,
		throughGORM("delete account", id, func(tx *gorm.DB) *gorm.DB { return tx.Delete(&account{ID: id}) }),
		statement("UPDATE accounts SET price = price + 1"),
		statement("UPDATE accounts SET price = price + price % 2"), // which leaves some as they are
		moveKey("accounts", id, oneOf(s.dice, accountIDs...)),
	)
}
