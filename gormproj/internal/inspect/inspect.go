// Package inspect answers an operator's questions about models and events: which there are, why a model has its value,
// and what an event has reached. It takes keys and values as people type them, and shows nothing of a tenant
// that the context hides. Its results are the JSON of the dashboard and the command line, so their JSON names must not change.
package inspect

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/projection"
)

// ListBytes caps an answer's list, which ends with the item that crosses it. One payload may be 16 MiB.
const ListBytes = 1 << 20

// InputError is a mistake in what was typed.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// Models are those of one projection that is registered here.
type Models struct {
	engine *engine.Engine
	p      *projection.Projection
}

// ModelsOf returns those of the projection with the title.
func ModelsOf(e *engine.Engine, title string) (Models, error) {
	p := e.Find(title)
	if p.Plan == nil || p.Plan.Shape == nil {
		return Models{}, fmt.Errorf("projection %q: %w: this process has no models by that name", title, projection.ErrNotFound)
	}
	return Models{e, p}, nil
}

// atOneMoment calls read with a view of the projection's stores and records in which no transaction commits.
func atOneMoment(ctx context.Context, p *projection.Projection, read func(dialect.Querier) error) error {
	db := p.Env.DB
	if p.InMemory() {
		return db.ReadMemory(func() error { return read(db) })
	}
	return db.Snapshot(ctx, db.DB, func(conn *sql.Conn) error { return read(conn) })
}

// JSON encodes a value of the app's. If that fails, it returns a JSON string with the reason.
func JSON(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		return JSON("cannot be shown: " + err.Error())
	}
	return encoded
}

var errOtherCode = errors.New("other code has the rows, so this process cannot read what is kept beside them")
