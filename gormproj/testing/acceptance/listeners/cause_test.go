package listeners

import (
	"context"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// causeKey is spelled out, as it is stored.
const causeKey = "gormproj.causeId"

type sighting struct {
	ID       string
	Metadata gormproj.Metadata
}

// reactions starts an app with the listeners, and returns a function that
// waits for the events that they append and returns all that were delivered.
func reactions(t *testing.T, db *gorm.DB, listeners ...any) func() []sighting {
	t.Helper()
	var seen journal[sighting]
	opts := []gormproj.Option{gormproj.Listen(func(_ any, d gormproj.Delivery, md gormproj.Metadata) { seen.add(sighting{d.EventID, md}) })}
	for _, listener := range listeners {
		opts = append(opts, gormproj.Listen(listener, gormproj.IgnoreOnRebuild()))
	}
	app := testapp.Start(t, db, config, gormproj.Effects("reactions", opts...))
	return func() []sighting {
		for range len(listeners) + 1 {
			app.MustSync()
		}
		return seen.take()
	}
}

func TestAListenersEventInheritsMetadataAndRecordsItsCause(t *testing.T) {
	bonus := deposited{"a", 1}
	for name, write := range map[string]func(ctx context.Context, tx *gorm.DB) error{
		"append":  func(_ context.Context, tx *gorm.DB) error { return gormproj.Append(tx, bonus) },
		"publish": func(_ context.Context, tx *gorm.DB) error { return gormproj.Publish(tx, bonus) },
		"nested transaction": func(_ context.Context, tx *gorm.DB) error {
			return tx.Transaction(func(tx *gorm.DB) error { return gormproj.Append(tx, bonus) })
		},
		"prepared statements, another context": func(_ context.Context, tx *gorm.DB) error {
			return gormproj.Append(tx.Session(&gorm.Session{PrepareStmt: true, Context: context.Background()}), bonus)
		},
		"another context": func(_ context.Context, tx *gorm.DB) error {
			return gormproj.Append(tx.WithContext(context.Background()), bonus)
		},
	} {
		t.Run(name, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) {
				delivered := reactions(t, db, func(ctx context.Context, _ opened, tx *gorm.DB) error { return write(ctx, tx) })
				appendWith(t, db, gormproj.Metadata{"tenant": "acme", "big": int64(1<<53 + 1)}, opened{"a"})
				seen := delivered()
				testapp.Equal(t, len(seen), 2)
				testapp.Equal(t, seen[1].Metadata, gormproj.Metadata{"tenant": "acme", "big": int64(1<<53 + 1), causeKey: seen[0].ID})
			})
		})
	}
}

func TestEachEventInAChainOfCausesNamesTheOneBefore(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		delivered := reactions(t, db,
			func(ctx context.Context, e opened, tx *gorm.DB) error {
				ctx = gormproj.WithMetadata(ctx, gormproj.Metadata{"user": "bonus-scheme"})
				return gormproj.Append(tx.WithContext(ctx), deposited{e.Account, 1})
			},
			func(e deposited, tx *gorm.DB) error { return gormproj.Append(tx, closed{e.Account}) })
		appendWith(t, db, gormproj.Metadata{"tenant": "acme", "user": "ann"}, opened{"a"})
		seen := delivered()
		testapp.Equal(t, len(seen), 3)
		for i := range 2 {
			testapp.Equal(t, seen[i+1].Metadata, gormproj.Metadata{"tenant": "acme", "user": "bonus-scheme", causeKey: seen[i].ID})
		}
	})
}

func TestMetadataAtTheSizeLimitCanBeInherited(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		delivered := reactions(t, db,
			func(e opened, tx *gorm.DB) error { return gormproj.Append(tx, deposited{e.Account, 1}) },
			func(e deposited, tx *gorm.DB) error { return gormproj.Append(tx, closed{e.Account}) })
		filler := strings.Repeat("x", 64<<10-len(`{"k":""}`))
		appendWith(t, db, gormproj.Metadata{"k": filler}, opened{"a"})
		seen := delivered()
		testapp.Equal(t, len(seen), 3)
		testapp.Equal(t, seen[2].Metadata, gormproj.Metadata{"k": filler, causeKey: seen[1].ID})
	})
}
