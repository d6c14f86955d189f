package listeners

import (
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const kib = 1 << 10

func TestPayloadsAreLimitedTo16MiB(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var sizes journal[int]
		app := testapp.Start(t, db, config, gormproj.Effects("e", gormproj.Listen(func(e keyless) { sizes.add(len(e.ID)) })))
		const most = 16*kib*kib - len(`{"ID":""}`)
		over := strings.Repeat("x", most+1)
		testapp.Mentions(t, gormproj.Append(db, keyless{"goes with it"}, keyless{over}), "payload", "16 MiB")
		if testing.Short() {
			return // the largest payload is slow to deliver
		}
		app.Deliver(keyless{over[:most]})
		testapp.Equal(t, sizes.take(), []int{most})
	})
}

func TestMetadataIsLimitedTo64KiB(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var sizes journal[int]
		app := testapp.Start(t, db, config, gormproj.Effects("e", gormproj.Listen(func(_ opened, who actor) { sizes.add(len(who.User)) })))
		const most = 64*kib - len(`{"user":""}`)
		over := strings.Repeat("x", most+1)
		ctx := gormproj.WithMetadata(t.Context(), gormproj.Metadata{"user": over})
		testapp.Mentions(t, gormproj.Append(db.WithContext(ctx), opened{"a"}), "metadata", "64 KiB")
		appendWith(t, db, gormproj.Metadata{"user": over[:most]}, opened{"a"})
		app.MustSync()
		testapp.Equal(t, sizes.take(), []int{most})
	})
}

func TestKeysAreLimitedTo1KiB(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, config, accounts(gormproj.On(deposit), gormproj.Key[broadcast]("Accounts"), mark[broadcast]("x")))
		longest := strings.Repeat("k", kib)
		app.Deliver(deposited{longest, 1})
		testapp.Want(app, longest, account{ID: longest, Balance: 1})
		testapp.Mentions(t, gormproj.Append(db, deposited{longest + "k", 1}), "1 KiB")
		testapp.Mentions(t, halt(t, app, broadcast{[]string{"a", longest + "k"}}), "1 KiB")
		testapp.WantAbsent[account](app, "a")
	})
}

func TestAnEventIsLimitedTo100000Keys(t *testing.T) {
	if testing.Short() {
		t.Skip("a very large case")
	}
	type spread struct{ Keys int }
	type tally counter[int]
	const most = 100_000
	keys := make([]int, most+1)
	for i := range keys {
		keys[i] = i
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, inferred, gormproj.InMemory[tally]("tallies",
			gormproj.KeyFunc(func(e spread) []int { return keys[:e.Keys] }),
			gormproj.On(func(_ spread, m *tally) { m.N++ })))
		app.Deliver(spread{most})
		testapp.Mentions(t, halt(t, app, spread{most + 1}), "100,000 keys")
		testapp.Want(app, most-1, tally{most - 1, 1})
	})
}

func TestExpressionsAreLimitedTo4KiB(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		longest := fmt.Sprintf("%*s", 4*kib, "Account")
		err := startup(t, db, config, accounts(gormproj.On(deposit), gormproj.Key[deposited](longest+" ")))
		testapp.Mentions(t, err, `"accounts"`, "limits_test.go:", "4 KiB")
		testapp.Must(t, startup(t, db, config, accounts(gormproj.On(deposit), gormproj.Key[deposited](longest))))
	})
}
