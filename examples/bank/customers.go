package main

import (
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Customer is an ordinary GORM entity. The bank creates and updates customers, and appends no event for that.
type Customer struct {
	Name string `gorm:"primaryKey"`
	City string
}

// Customers tracks their table, so that a projection may join it.
type Customers struct{}

// NewCustomers creates the table, which must exist before the engine starts.
func NewCustomers(db *gorm.DB) (Customers, error) { return Customers{}, db.AutoMigrate(&Customer{}) }

func (Customers) Define() gormproj.Definition {
	// Contacts has listeners, which may see a customer's former states. A view that is made with From needs no history.
	return gormproj.Track[Customer]("customers", gormproj.KeepHistory())
}

// Contact says where the owner of an open account lives now.
type Contact struct {
	Account AccountID `gorm:"primaryKey"`
	Owner   string
	City    string
}

// Contacts joins accounts, which come from events, to customers, which come from a table.
type Contacts struct{}

func NewContacts() Contacts { return Contacts{} }

func (Contacts) Define() gormproj.Definition {
	return gormproj.Entity[Contact]("contacts",
		gormproj.On(func(e AccountOpened, c *Contact) { c.Owner = e.Owner }),
		gormproj.On(func(AccountClosed, *Contact) {}, gormproj.Delete()),
		gormproj.Join[Customer]("Owner", func(owner Customer, c *Contact) { c.City = owner.City }),
	)
}
