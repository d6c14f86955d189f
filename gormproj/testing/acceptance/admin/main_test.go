package admin_test

import (
	"testing"

	"github.com/projections/projections/gormproj/testing/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type paid struct {
	Account string `proj:"aggregateId"`
	Amount  int64
	Memo    string // a payment with one fails until the listener is fixed
}

type balance struct {
	ID    string
	Total int64
}

type lettersPage struct {
	Letters []struct {
		ID, Key, Error, Stack string
		Position              int64
		Payload               paid
	}
	Next int64
}
