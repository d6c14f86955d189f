package state

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Titles maps the names that apps give projections to those of their records. The two differ after a
// rename, which moves nothing, so that processes with either title can share the work. It is safe for concurrent use.
type Titles struct{ renames atomic.Pointer[[]rename] }

// rename is a row of gormproj_renames.
type rename struct{ title, name string }

// Load reads the stored renames.
func (t *Titles) Load(ctx context.Context, q dialect.Querier) error {
	var renames []rename
	var r rename
	err := dialect.Each(ctx, q, "SELECT title, projection FROM gormproj_renames ORDER BY since_us DESC", nil, []any{&r.title, &r.name}, func() error {
		renames = append(renames, r)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the projections' names: %w", err)
	}
	t.renames.Store(&renames)
	return nil
}

func (t *Titles) find(matches func(rename) bool, otherwise string) rename {
	if renames := t.renames.Load(); renames != nil {
		if i := slices.IndexFunc(*renames, matches); i >= 0 {
			return (*renames)[i]
		}
	}
	return rename{otherwise, otherwise}
}

// Of returns the latest title of the records with the name.
func (t *Titles) Of(name string) string {
	return t.find(func(r rename) bool { return r.name == name }, name).title
}

// NameOf returns the name of the records that have, or have had, the title.
func (t *Titles) NameOf(title string) string {
	return t.find(func(r rename) bool { return r.title == title }, title).name
}

// Resolve is NameOf for a projection that may have had a former title.
func (t *Titles) Resolve(ctx context.Context, q dialect.Querier, title, former string) (string, error) {
	own, earlier := t.NameOf(title), t.NameOf(former)
	if former == "" || own == earlier {
		return own, nil
	}
	// One that is kept in memory has no other record than its builds.
	var hasStarted, formerStarted, formerRegistered bool
	err := dialect.One(ctx, q, `SELECT EXISTS (SELECT 1 FROM gormproj_controls WHERE name = $1), EXISTS (SELECT 1 FROM gormproj_controls WHERE name = $2),
		EXISTS (SELECT 1 FROM gormproj_builds WHERE projection = $2)`, []any{own, earlier}, &hasStarted, &formerStarted, &formerRegistered)
	switch {
	case hasStarted && formerStarted:
		return "", fmt.Errorf("it has RenamedFrom(%q), but has already run under both names: Retire the one whose checkpoint you do not want", former)
	case !hasStarted && (formerStarted || formerRegistered):
		return earlier, err
	}
	return own, err
}

// Record makes a title the latest of the records with the name.
func (t *Titles) Record(ctx context.Context, db *database.DB, title, name string) error {
	if t.Of(name) == title {
		return nil
	}
	_, err := db.ExecContext(ctx, "INSERT INTO gormproj_renames VALUES ($1, $2, "+db.Syntax.Now+") ON CONFLICT (title) DO UPDATE SET since_us = excluded.since_us", title, name)
	if err != nil {
		return fmt.Errorf("record the new name: %w", err)
	}
	return t.Load(ctx, db)
}
