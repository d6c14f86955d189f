package keys_test

import (
	"fmt"
	"log"
	"reflect"

	"github.com/projections/projections/keys"
)

type AccountID string

type MoneyTransferred struct {
	Source AccountID `proj:"aggregateId"`
	Target AccountID
	Amount int64
}

type AccountSummary struct {
	ID      AccountID `gorm:"primaryKey"`
	Balance int64
}

// A transfer belongs to its source account, unless a declared key says otherwise.
func ExampleResolve() {
	event := reflect.TypeFor[MoneyTransferred]()
	summaries, err := keys.SpaceOf(reflect.TypeFor[AccountSummary]())
	if err != nil {
		log.Fatal(err)
	}
	for _, declared := range [][]keys.Declaration{
		nil,
		{keys.Expression(event, "[Source, Target]", "summary.go:31")},
		{keys.Expression(event, "[Source, Amount]", "summary.go:31")},
	} {
		extract, _, err := keys.Resolve(event, declared, summaries, nil)
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(extract(&MoneyTransferred{Source: "a-1", Target: "a-2"}, nil, nil))
	}
	// Output:
	// [a-1] <nil>
	// [a-1 a-2] <nil>
	// Key "[Source, Amount]" at summary.go:31 for keys_test.MoneyTransferred: int64 does not fit keys_test.AccountID; keys_test.AccountSummary is keyed by keys_test.AccountID: make the expression yield that
}
