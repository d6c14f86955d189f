package engine

import (
	"context"
	"strings"

	"github.com/projections/projections/gormproj/internal/eventlog"
)

// ModelsSQL returns the DDL that the registered projections need beyond the library's own tables.
func (e *Engine) ModelsSQL(ctx context.Context) (string, error) {
	var statements []string
	for _, p := range e.Projections() {
		if p.Table() == nil {
			continue
		}
		definition, err := p.Table().Definition(ctx)
		if err != nil {
			return "", projectionError(p.Name, err)
		}
		statements = append(statements, definition...)
	}
	if e.hasTenants() {
		statements = append(statements, eventlog.TenantIndex(e.env.DB.Syntax).Create(""))
	}
	if len(statements) == 0 {
		return "", nil
	}
	return strings.Join(statements, ";\n\n") + ";\n", nil
}
