package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/shape"
)

// mostColumns is well within what either database allows in one expression.
const mostColumns = 400

// checkTrackOptions refuses what is for a projection that folds events, and the reverse.
func (c *compiler) checkTrackOptions() {
	if c.Kind != Tracked {
		if c.KeepHistory || len(c.DroppedColumns) > 0 {
			c.problem("at %s it has KeepHistory or DroppedColumn, which are for Track: remove that", c.Site)
		}
		return
	}
	tuned := c.Global || c.Synchronous || c.Lockable || c.BatchHooks || c.ManualRebuild || c.Init != nil || c.Reset != nil
	if c.shapesModels() || tuned || c.Policy != Halt || c.Partitions != 1 || c.Version != 1 {
		c.problem("Track at %s only publishes the table's rows, so it takes just KeepHistory, DroppedColumn, Shared and RenamedFrom: move the other options to a projection that is made From it", c.Site)
	}
}

// addRows routes a tracked table's changes to its stage.
func (c *compiler) addRows() {
	s := c.Shape
	if c.Kind != Tracked || s == nil {
		return
	}
	c.Capture = captureOf(event.RowName(c.Name), s)
	switch {
	case strings.HasPrefix(strings.ToLower(s.Table[strings.LastIndex(s.Table, ".")+1:]), "gormproj_"):
		c.problem("Track at %s names the table %s, which is the library's: track the app's own", c.Site, s.Table)
	case len(s.Fields) > mostColumns:
		c.problem("Track at %s has %d columns: track a smaller struct, with at most %d", c.Site, len(s.Fields), mostColumns)
	}
	for _, column := range c.DroppedColumns {
		if column == "" || slices.Contains(c.Capture.Columns, column) {
			c.problem("DroppedColumn(%q) at %s names no column that has gone: pass one that %s no longer has", column, c.Site, c.Model)
		}
	}
	indexed := c.hasPlainKey() && !slices.Contains(s.PrimaryKey(), s.Tenant)
	c.Rows = event.NewRowType(c.Name, c.Title, c.Site, c.Model, cmp.Or(s.OwnKey, s.Key), indexed)
	c.Events[c.Rows] = &Route{Folds: true, rows: true, keys: keyOfRow}
}

func captureOf(name string, s *shape.Shape) dialect.Capture {
	c := dialect.Capture{Name: name, Table: s.Table}
	for _, f := range s.Fields {
		c.Columns = append(c.Columns, f.Column)
	}
	slices.Sort(c.Columns)
	for _, f := range s.PrimaryKey() {
		c.Key = append(c.Key, f.Column)
	}
	if s.Tenant != nil {
		c.Tenant = s.Tenant.Column
	}
	flags := map[string]*int64{}
	for f, present := range s.DeletionFlags() { // any other flag is tested when the row is decoded
		if number, isNumber := present.(int64); isNumber {
			flags[f.Column] = &number
		} else if present == nil {
			flags[f.Column] = nil
		}
	}
	if len(flags) > 0 {
		c.Flags = flags
	}
	return c
}

func keyOfRow(value, entry any, into []string) ([]string, error) {
	if value == nil {
		return into, nil
	}
	return append(into, entry.(*eventlog.Event).Row.Key), nil
}

// hasPlainKey reports whether a tracked table's stored aggregate id is the encoding of its primary key.
func (p *Plan) hasPlainKey() bool {
	return !slices.ContainsFunc(p.Shape.PrimaryKey(), func(f *shape.Field) bool { return !f.IsPlainKey() })
}

// AggregateOf returns the stored id under which the events of a key are likely to be found.
func (p *Plan) AggregateOf(key string) string {
	if p.Kind == Tracked && slices.Contains(p.Shape.PrimaryKey(), p.Shape.Tenant) {
		return key
	}
	return p.WithoutTenant(key)
}

// Compacted returns the chain's tracked tables whose logs keep only each row's latest state.
func (c Chain) Compacted() []*Plan {
	return slices.DeleteFunc(slices.Clone(c), func(stage *Plan) bool { return stage.Kind != Tracked || stage.KeepHistory })
}

// checkBelowCompacted makes sure that the projection's rows follow from such tables' present rows.
func (c *compiler) checkBelowCompacted() {
	compacted := c.Chain.Compacted()
	if len(compacted) == 0 || c.Kind == Tracked || c.Shape == nil {
		return
	}
	for _, l := range c.Bound {
		if l.Model != nil {
			c.problem("the listener at %s takes the model, so its rows depend on history, but the log keeps only the latest rows of its upstream %q: "+
				"add gormproj.KeepHistory() to that Track, or use only From, Join, Collect and Group here", l.Site, compacted[0].Title)
		}
	}
	c.Shape.LeaveTimestamps()
}
