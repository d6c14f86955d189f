package track

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/shape"
)

// The log has a change under its key and its tenant as the table spells them. A row
// that GORM would spell otherwise cannot be read, but a removal must still find its changes.

func isUUID(f *shape.Field) bool { return f != nil && f.Base() == reflect.TypeFor[uuid.UUID]() }

// checkSpelling refuses a part of a key that GORM would not find by its value.
func checkSpelling(key *shape.Field, value driver.Value) error {
	const fix = "as GORM writes it: correct it, or make the field a string"
	text, isText := value.(string)
	switch {
	case isUUID(key):
		if id, err := uuid.Parse(text); err != nil || id.String() != text {
			return fmt.Errorf("column %s is not a UUID in lower case with hyphens, %s", key.Column, fix)
		}
	case isText && key.Class == shape.Int && key.IsPlainKey():
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) != text {
			return fmt.Errorf("column %s is not an integer in its shortest form, %s", key.Column, fix)
		}
	}
	return nil
}

var anyUUID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// misspellings returns how a text may begin that has one of the UUIDs in the encoded ones spelled otherwise.
// Each ends at the first character that differs, so they are few, and an index finds them.
func misspellings(syntax *dialect.Syntax, encoded ...string) (beginnings []string) {
	for _, text := range encoded {
		for _, at := range anyUUID.FindAllStringIndex(text, -1) {
			before, id := text[:at[0]], text[at[0]:at[1]]
			binary := uuid.MustParse(id)
			for _, start := range []string{"{", "u", "U", id[:8] + id[9:10], id[:8] + strings.ToUpper(id[9:10]), syntax.BytesAsText(binary[:])} {
				beginnings = append(beginnings, before+start)
			}
			for i := range len(id) {
				if capital := strings.ToUpper(id[i : i+1]); capital != id[i:i+1] {
					beginnings = append(beginnings, before+id[:i]+capital)
				}
			}
		}
	}
	return beginnings
}

// EachMisspelled calls fn with the table's changes that may have one of the encoded keys, or the tenant, with a UUID spelled otherwise.
// Unless the tenant is "", they are all its own.
func EachMisspelled(ctx context.Context, p *projection.Projection, ids []string, tenant string, fn func(*eventlog.Event)) error {
	db, s := p.Env.DB, p.Plan.Shape
	var aggregates, tenants []string
	if slices.ContainsFunc(s.PrimaryKey(), isUUID) {
		aggregates = misspellings(db.Syntax, ids...)
	}
	if isUUID(s.Tenant) && uuid.Validate(tenant) == nil {
		tenants = misspellings(db.Syntax, tenant)
	}
	positions, err := eventlog.RowsBeginningWith(ctx, db, p.Plan.Rows.Name, aggregates, tenants)
	if err != nil {
		return err
	}
	codec := NewCodec(db, p.Plan)
	return eventlog.EachAt(ctx, db, positions, func(e *eventlog.Event) {
		if tenant == "" || s.TenantOf(codec.Salvage(e.Payload)) == tenant {
			fn(e)
		}
	})
}

// EraseMisspelled removes the table's changes that have the tenant spelled otherwise, and fails if it still has such a row.
// No projection has read them, so none need follow.
func EraseMisspelled(ctx context.Context, p *projection.Projection, tenant string) error {
	if !isUUID(p.Plan.Shape.Tenant) {
		return nil
	}
	if _, err := p.Env.Log.Drain(ctx); err != nil {
		return err
	}
	var positions []int64
	spellings := map[string]bool{}
	err := EachMisspelled(ctx, p, nil, tenant, func(e *eventlog.Event) {
		positions, spellings[e.Tenant()] = append(positions, e.Position), true
	})
	if err != nil || len(positions) == 0 {
		return err
	}
	for spelled := range spellings {
		if err := checkTenantGone(ctx, p.Env, p.Plan.Capture, spelled); err != nil {
			return err
		}
	}
	if err := p.Env.Log.PrepareRemoval(ctx); err != nil {
		return err
	}
	for some := range slices.Chunk(positions, 1000) {
		if err := p.Env.DB.Atomically(ctx, func(tx *database.Tx) error { return eventlog.Remove(ctx, tx, some) }); err != nil {
			return err
		}
	}
	return nil
}
