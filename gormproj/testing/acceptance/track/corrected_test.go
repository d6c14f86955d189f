package track_test

import (
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	wideGauge struct {
		ID    int64
		Level float64
	}
	narrowGauge struct {
		ID    int64
		Level int8
	}
)

func (wideGauge) TableName() string   { return "gauges" }
func (narrowGauge) TableName() string { return "gauges" }

func TestCorrectingTheRowsThatARebuildFailedOnStartsItAgain(t *testing.T) {
	const query = "SELECT id, CAST(level AS bigint) AS n FROM gauges ORDER BY id"
	narrow := []gormproj.Projection{gormproj.Track[narrowGauge]("gauges"), gormproj.Entity[Load]("levels", gormproj.From(func(g narrowGauge, l *Load) { l.N = int64(g.Level) }))}
	cfg := gormproj.Config{Attempts: 1, PollInterval: quick.PollInterval}
	for name, restarts := range map[string]bool{"while it runs": false, "while it is stopped": true} {
		t.Run(name, func(t *testing.T) {
			each(t, func(d desk) {
				d.seed(1)
				d.exec("CREATE TABLE gauges (id bigint PRIMARY KEY, level bigint)", "INSERT INTO gauges VALUES (1, 1), (2, 2), (3, 3)")
				app := d.start(cfg, gormproj.Track[wideGauge]("gauges"), gormproj.Track[Agent]("agents"),
					gormproj.Entity[Load]("levels", gormproj.From(func(g wideGauge, l *Load) { l.N = int64(g.Level) })))
				app.MustSync()
				d.exec("UPDATE agents SET name = 'other'", "UPDATE gauges SET level = 300 WHERE id = 2", "UPDATE agents SET name = 'yet another'", "UPDATE gauges SET level = 300 WHERE id = 3")
				app.MustSync()
				app.MustStop()

				failsOn := func(row string) {
					testapp.Until(d, "the rebuild has failed on "+row, func() bool {
						status := app.StatusOf("levels")
						return status.State == gormproj.StateOutdated && strings.Contains(status.Error, row)
					})
				}
				app = d.start(cfg, narrow...)
				failsOn("id 2")
				d.exec("UPDATE gauges SET level = 301 WHERE id = 2", "UPDATE gauges SET level = 30 WHERE id = 2")
				failsOn("id 3")
				if restarts {
					app.MustStop()
				}
				d.exec("DELETE FROM gauges WHERE id = 3")
				if restarts {
					app = d.start(cfg, narrow...)
				}
				testapp.Until(d, "it is live", func() bool { return app.StatusOf("levels").State == gormproj.StateLive })
				equalsSQL[Load](d, app, query)
			})
		})
	}
}
