package engine

import (
	"context"
	"strings"
)

// ModelsSQL returns the DDL that the registered projections need beyond the library's own tables.
func (e *Engine) ModelsSQL(ctx context.Context) (string, error) {
	var statements []string
	for _, p := range e.Projections() {
		var definition []string
		var err error
		switch {
		case p.Tracks():
			definition, err = e.env.DB.Dialect.CaptureSQL(ctx, e.env.DB, p.Plan.Capture)
		case p.Table() != nil:
			definition, err = p.Table().Definition(ctx)
		}
		if err != nil {
			return "", projectionError(p.Title, err)
		}
		statements = append(statements, definition...)
	}
	if len(statements) == 0 {
		return "", nil
	}
	return strings.Join(statements, ";\n\n") + ";\n", nil
}
