package gormproj_test

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj"
)

// threeBalances returns a repository that holds a-1 with 500, a-2 with 20 and b-1 with 900.
func threeBalances(ctx context.Context) (repository *gormproj.Repository[Balance], stop func()) {
	db, engine, stop := start(balances)
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-2", 20}, Deposited{"b-1", 900}))
	check(engine.Sync(ctx))
	return gormproj.NewRepository[Balance](engine), stop
}

func ExampleRepository_Find() {
	ctx := context.Background()
	repository, stop := threeBalances(ctx)
	defer stop()

	const id, total gormproj.Field = "ID", "Total"
	found, err := repository.Find(ctx, gormproj.Query{
		Where:   gormproj.And(id.HasPrefix("a-"), total.Gt(0)),
		OrderBy: []gormproj.Sort{total.Asc()},
	})
	fmt.Println(found, err)
	// Output: [{a-2 20} {a-1 500}] <nil>
}

func ExampleRepository_Page() {
	ctx := context.Background()
	repository, stop := threeBalances(ctx)
	defer stop()

	query := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Total").Desc()}, Limit: 2}
	for {
		page, err := repository.Page(ctx, query)
		check(err)
		fmt.Println(page.Items)
		if query.After = page.Next; query.After == "" {
			break
		}
	}
	// Output:
	// [{b-1 900} {a-1 500}]
	// [{a-2 20}]
}

func ExampleRepository_Bind() {
	ctx := context.Background()
	repository, stop := threeBalances(ctx)
	defer stop()

	var finders struct {
		FindByTotalGreaterThanOrderByTotalDesc func(context.Context, int64) ([]Balance, error)
		CountByIDStartingWith                  func(context.Context, string) (int64, error)
	}
	check(repository.Bind(&finders))

	fmt.Println(finders.FindByTotalGreaterThanOrderByTotalDesc(ctx, 100))
	fmt.Println(finders.CountByIDStartingWith(ctx, "a-"))
	// Output:
	// [{b-1 900} {a-1 500}] <nil>
	// 2 <nil>
}

func ExampleUpcast() {
	type depositedV1 struct {
		Account string
		Dollars int64
	}
	deposited := gormproj.Event[Deposited]("bank.Deposited.v2",
		gormproj.Upcast("bank.Deposited", func(old depositedV1) Deposited {
			return Deposited{Account: old.Account, Amount: 100 * old.Dollars}
		}))

	db, remove := openDB()
	defer remove()
	ctx := context.Background()

	// The earlier release stores an event.
	_, err := gormproj.New(db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[depositedV1]("bank.Deposited")}})
	check(err)
	check(gormproj.Append(db, depositedV1{Account: "a-1", Dollars: 5}))

	engine, err := gormproj.New(db, gormproj.Config{Events: []gormproj.EventType{deposited}})
	check(err)
	check(engine.Register(balances))
	check(engine.Start(ctx))
	defer func() { check(engine.Stop(ctx)) }()
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output: {a-1 500} <nil>
}

func ExampleSum() {
	ctx := context.Background()
	repository, stop := threeBalances(ctx)
	defer stop()

	accounts := gormproj.Field("ID").ContainsFold("A-")
	fmt.Println(gormproj.Sum[int64](ctx, repository, "Total", accounts))
	fmt.Println(gormproj.Max[int64](ctx, repository, "Total", accounts))
	// Output:
	// 520 <nil>
	// 500 <nil>
}
