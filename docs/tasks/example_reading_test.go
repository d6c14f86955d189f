package tasks_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/projections/projections/gormproj"
)

func Example_giveAResponseAnETag() {
	db, remove := openDB()
	defer remove()
	engine, stop := start(db, balances)
	defer stop()
	accounts := gormproj.NewRepository[Balance](engine)

	handler := func(w http.ResponseWriter, r *http.Request) {
		balance, err := accounts.Latest(r.Context(), "a-1")
		check(err)
		body, err := json.Marshal(balance)
		check(err)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(body)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body)) // 304 if the client has it
	}

	var cached string
	get := func() int {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		r.Header.Set("If-None-Match", cached)
		handler(w, r)
		cached = w.Header().Get("ETag")
		return w.Code
	}
	for range 2 {
		check(gormproj.Append(db, Deposited{Account: "a-1", Amount: 500}))
		fmt.Println(get(), get())
	}
	// Output:
	// 200 304
	// 200 304
}

func Example_pageByNumberAndSortByName() {
	type Named struct {
		Customer string `proj:"aggregateId"`
		Name     string
	}
	type Customer struct {
		ID, Name string
		SortKey  []byte `gorm:"index"`
	}
	db, remove := openDB()
	defer remove()
	engine, stop := start(db, gormproj.Entity[Customer]("customers",
		gormproj.On(func(e Named, c *Customer) {
			c.Name = e.Name
			c.SortKey = collate.New(language.English).KeyFromString(new(collate.Buffer), e.Name)
		})),
		gormproj.Event[Named]("shop.Named"))
	defer stop()
	check(gormproj.Append(db, Named{"1", "Zoe"}, Named{"2", "adam"}, Named{"3", "Émile"}, Named{"4", "Eve"}))
	check(engine.Sync(ctx))

	const size = 3
	for page := 1; page <= 2; page++ {
		var found []Customer
		check(db.Order("sort_key, id").Offset((page - 1) * size).Limit(size).Find(&found).Error)
		fmt.Println(page, names(found, func(c Customer) string { return c.Name }))
	}
	all, err := gormproj.NewRepository[Customer](engine).Find(ctx, gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("SortKey").Asc()}})
	fmt.Println(names(all, func(c Customer) string { return c.Name }), err)
	// Output:
	// 1 [adam Émile Eve]
	// 2 [Zoe]
	// [adam Émile Eve Zoe] <nil>
}

func names[M any](models []M, name func(M) string) (all []string) {
	for _, m := range models {
		all = append(all, name(m))
	}
	return all
}
