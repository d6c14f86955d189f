package main

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/testkit"
)

func TestContacts(t *testing.T) {
	t.Parallel()
	testkit.For[Contact](t, Customers{}, Contacts{}).
		Given(Customer{Name: "Ada", City: "Brno"}).
		When(AccountOpened{Account: ada, Owner: "Ada"}).
		Then(ada, Contact{Account: ada, Owner: "Ada", City: "Brno"}).
		When(Customer{Name: "Ada", City: "Ostrava"}).
		Then(ada, Contact{Account: ada, Owner: "Ada", City: "Ostrava"}).
		WhenDo(func(tx *gorm.DB) error { return tx.Delete(&Customer{Name: "Ada"}).Error }).
		Then(ada, Contact{Account: ada, Owner: "Ada"}).
		When(AccountClosed{Account: ada}).
		ThenAbsent(ada)
}
