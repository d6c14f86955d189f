package main

import (
	"fmt"
	"os"
	"time"

	"github.com/projections/projections/gormproj"
)

// upgrade times New on a long log without tenants, which the release with format 2 has left.
func upgrade(d *database) {
	events := sized(2_000_000)
	dump := must(os.ReadFile("acceptance/format/testdata/" + d.kind + "-2.sql"))
	must(must(d.DB.DB()).Exec(string(dump)))
	// The ids have the length of a UUID, and rise as Append's do.
	d.exec(fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT position + 1 FROM gormproj_head UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO gormproj_events (position, id, name, aggregate, kind, time_us, trace, metadata, payload)
		SELECT n, '0199c82c-c000-7000-8000-' || (100000000000 + n), 'bank.MoneyMoved', 'acct-' || (n %% 100000), 0, n, '', '{"request":"r-' || n || '"}',
			'{"account":"acct-' || (n %% 100000) || '","amount":12345,"reference":"ref-' || n || '"}' FROM numbers`, events))
	d.exec(fmt.Sprint("UPDATE gormproj_head SET position = ", events))
	d.finishSetup()
	took := timed(func() { must(gormproj.New(d.DB, gormproj.Config{})) })
	d.note("upgrade from format 2", "%s for %d events", took.Round(time.Millisecond), d.count("gormproj_events"))
}
