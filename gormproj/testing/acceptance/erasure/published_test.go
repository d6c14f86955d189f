package erasure_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// startPruning returns a process that prunes published events at once.
func startPruning(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) process {
	config := config
	config.PublishGrace = time.Millisecond
	return process{testapp.Start(t, d.Open(t), config, projections...), t, gormproj.AllTenants(testapp.Context(t))}
}

// prune publishes an event that nothing hears, and waits until that has been pruned.
func (p process) prune() {
	testapp.Must(p.t, gormproj.Publish(p.DB, Ordered{ID: "to be pruned"}))
	p.Deliver(Ordered{ID: "last"})
	testapp.Until(p.t, "it is pruned", func() bool { return !strings.Contains(fmt.Sprint(p.payloads()), "to be pruned") })
}

func TestAnErasureKnowsOfPublishedEventsThatWerePruned(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := startPruning(t, d, gormproj.Entity[Person]("people", gormproj.On(func(e Registered, p *Person) { p.Name = e.Name }, gormproj.IgnoreOnRebuild())))
		testapp.Must(t, gormproj.Publish(p.DB.WithContext(gormproj.WithTenant(p.ctx, marker)), ann))
		p.prune()
		p.wantTraces("gormproj_pruned", "people")
		p.erase(marker)
		p.wantTraces()
	})
}

func TestMetadataThatWasInheritedThroughAPublishedEventIsRedacted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := startPruning(t, d, gormproj.Effects("welcome",
			gormproj.Listen(func(e Registered, tx *gorm.DB) error { return gormproj.Publish(tx, Welcomed{e.ID}) }, gormproj.IgnoreOnRebuild()),
			gormproj.Listen(func(_ Welcomed, tx *gorm.DB) error { return gormproj.Append(tx, Visited{ID: "robot"}) }, gormproj.IgnoreOnRebuild())))
		p.appendAs("", marker, ann)
		syncAll(p, p)
		p.prune()
		testapp.Must(t, p.redact("ann"))
		p.wantTraces()
	})
}

func TestAResetThatWouldUndoWhatPublishedEventsCausedAwaitsRebuild(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		testapp.Must(t, d.Open(t).AutoMigrate(&Mail{}))
		p := start(t, d, gormproj.Effects("mails",
			gormproj.Listen(func(e Registered, tx *gorm.DB) error { return tx.Create(&Mail{e.Name}).Error }),
			gormproj.OnReset(func(_ context.Context, tx *gorm.DB) error { return tx.Exec("DELETE FROM mails").Error })))
		testapp.Must(t, gormproj.Publish(p.DB, bob))
		p.Deliver(ann)
		testapp.Mentions(t, p.redact("ann"), `"mails"`, "published events Registered", "call Rebuild")
		testapp.Must(t, p.Rebuild(p.ctx, "mails"))
		testapp.Must(t, p.redact("ann"))
		p.wantTraces()
	})
}
