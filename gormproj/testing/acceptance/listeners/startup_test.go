package listeners

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	unregistered  struct{ Account string }
	unimplemented interface{ Nothing() }
	untagged      struct {
		gormproj.Meta
		User string
	}
)

func TestAListenersMistakeNamesProjectionSiteEventAndFix(t *testing.T) {
	mistakes := []struct {
		name       string
		listener   gormproj.Option
		site       string
		event, fix string
	}{
		{"no key", gormproj.On(func(keyless, *account) {}), here(), "keyless", `proj:"aggregateId"`},
		{"no key behind any", gormproj.On(func(any, *account) {}, gormproj.Order(1)), here(), "broadcast", "gormproj.Key["},
		{"unregistered event", gormproj.Listen(func(unregistered) {}), here(), "unregistered", "gormproj.Event["},
		{"unimplemented interface", gormproj.Listen(func(unimplemented) {}), here(), "unimplemented", "gormproj.Event"},
		{"another model", gormproj.On(func(opened, *other) {}), here(), "opened", "listeners.account"},
		{"model by value", gormproj.Listen(func(opened, account) {}), here(), "opened", "take *listeners.account"},
		{"model twice", gormproj.Listen(func(*account, *account, opened) {}), here(), "opened", "remove one"},
		{"delete without model", gormproj.Listen(func(closed) {}, gormproj.Delete()), here(), "closed", "take the model"},
		{"two events", gormproj.Listen(func(opened, closed) {}), here(), "closed", "Delivery"},
		{"no event", gormproj.Listen(func(context.Context, *account) {}), here(), "no event", "add a parameter"},
		{"scalar event", gormproj.Listen(func(string) {}), here(), "string", "struct or an interface"},
		{"wrong result", gormproj.Listen(func(opened) bool { return true }), here(), "opened", "nothing or error"},
		{"two results", gormproj.Listen(func(opened) (int, error) { return 0, nil }), here(), "opened", "nothing or error"},
		{"variadic", gormproj.Listen(func(...opened) {}), here(), "opened", "fixed parameters"},
		{"untagged meta field", gormproj.Listen(func(untagged, opened) {}), here(), "opened", `meta:"key"`},
		{"nil fold", gormproj.On[opened, account](nil), here(), "opened", "pass a function"},
		{"no function", gormproj.Listen(42), here(), "42", "pass a function"},
		{"nil", gormproj.Listen(nil), here(), "nil", "pass a function"},
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		// Spread over two projections, to show that neither hides the other's mistakes.
		var listeners []gormproj.Option
		for _, m := range mistakes {
			listeners = append(listeners, m.listener)
		}
		typed, site := gormproj.On(deposit), here()
		err := startup(t, db, config, accounts(listeners...), gormproj.Effects("mailer", typed))
		testapp.Mentions(t, lineWith(err, site), `"mailer"`, "deposited", "use Listen")
		for _, m := range mistakes {
			t.Run(m.name, func(t *testing.T) {
				testapp.Mentions(t, lineWith(err, m.site), `"accounts"`, m.event, m.fix)
			})
		}
	})
}

// lineWith returns the first line of err that has the text, or nil.
func lineWith(err error, text string) error {
	for line := range strings.Lines(fmt.Sprint(err)) {
		if strings.Contains(line, text) {
			return errors.New(line)
		}
	}
	return nil
}

func TestAProjectionsMistakesAreReportedAtStartup(t *testing.T) {
	fold, notice := gormproj.On(deposit), gormproj.Listen(func(opened) {})
	for name, c := range map[string]struct {
		projections []gormproj.Projection
		mentions    []string
	}{
		"no name":             {[]gormproj.Projection{gormproj.Effects("", notice)}, []string{"name", "required", here()}},
		"name twice":          {[]gormproj.Projection{accounts(fold), gormproj.Effects("accounts", notice)}, []string{`"accounts"`, "rename", here()}},
		"model twice":         {[]gormproj.Projection{accounts(fold), gormproj.InMemory[account]("twin", fold)}, []string{`"accounts"`, `"twin"`, "listeners.account", here()}},
		"global with key":     {[]gormproj.Projection{accounts(fold, gormproj.Global(), gormproj.Key[deposited]("Account"))}, []string{`"accounts"`, "Global", "remove"}},
		"global with keyfunc": {[]gormproj.Projection{accounts(fold, gormproj.Global(), gormproj.KeyFunc(deposited.Owner))}, []string{`"accounts"`, "Global", "remove"}},
		"init of other type":  {[]gormproj.Projection{accounts(fold, gormproj.Init(func() other { return other{} }))}, []string{`"accounts"`, "func() listeners.account", here()}},
		"init of other key":   {[]gormproj.Projection{accounts(fold, gormproj.Init(func(int) account { return account{} }))}, []string{`"accounts"`, "int", "string", here()}},
		"memory with gorm":    {[]gormproj.Projection{gormproj.InMemory[account]("m", gormproj.Listen(func(opened, *gorm.DB) {}))}, []string{`"m"`, "*gorm.DB", "opened", "Effects", here()}},
		"unpublished model":   {[]gormproj.Projection{accounts(fold), gormproj.Effects("e", gormproj.Listen(func(account) {}))}, []string{`"e"`, `"accounts"`, "PublishState", here()}},
	} {
		t.Run(name, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) {
				testapp.Mentions(t, startup(t, db, config, c.projections...), c.mentions...)
			})
		})
	}
}

func TestANameIsUniqueAcrossCallsAndARefusedCallAddsNothing(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		notice := gormproj.Listen(func(opened) {})
		app := testapp.New(t, db, config, accounts(gormproj.On(deposit)))
		testapp.Mentions(t, app.Register(gormproj.Effects("mailer", notice), gormproj.Effects("accounts", notice)), `"accounts"`, "rename")
		testapp.Must(t, app.Register(gormproj.Effects("mailer", notice)))
	})
}

func TestOneMistakeDoesNotHideAnother(t *testing.T) {
	for name, first := range map[string]gormproj.Option{
		"bad syntax":    gormproj.Key[deposited]("Account +"),
		"unknown field": gormproj.Key[deposited]("Missing"),
		"nil KeyFunc":   gormproj.KeyFunc[deposited, string](nil),
		"bad Init":      gormproj.Init(42),
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				err := startup(t, db, config, accounts(first, gormproj.On(deposit), mark[keyless]("")))
				testapp.Mentions(t, err, "startup_test.go:", "needs a key for listeners.keyless")
			})
		})
	}
}
