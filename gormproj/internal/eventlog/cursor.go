package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// Cursor reads the events that may concern one aggregate or key. Unless
// its candidates need a scan, that costs time by their number, not by the log's length.
type Cursor struct {
	// Names, unless nil, are the only events wanted.
	Names []string
	// Candidates is nil for all events.
	Candidates *event.Candidates
	// Tenant, if set, is the only one whose events are wanted.
	Tenant string
	// StopAtGap makes a gap a GapError, at the latest when the cursor comes to it.
	StopAtGap bool

	// positions are those of the candidates in the range (after, through].
	positions      []int64
	after, through int64
}

const (
	// listedPositions bounds a Cursor's memory.
	listedPositions = 1 << 16
	// positionsPerPage bounds the parameters of one query.
	positionsPerPage = 512
)

// Read returns the first page of the range (after, through], and the position through which it has searched.
func (c *Cursor) Read(ctx context.Context, q dialect.Querier, after, through int64) ([]Event, int64, error) {
	if err := c.resolve(ctx, q); err != nil {
		return nil, 0, err
	}
	s := Selection{After: after, Through: through, Names: c.Names, Full: true, StopAtGap: c.StopAtGap, candidates: c.Candidates}
	if c.Tenant == "" && !c.findsByID() {
		s.Through = min(through, after+16*denseSpan)
		return Read(ctx, q, s)
	}
	if after < c.after || after >= c.through {
		if err := c.list(ctx, q, after, through); err != nil {
			return nil, 0, err
		}
	}
	first, _ := slices.BinarySearch(c.positions, after+1)
	s.positions, s.Through = c.positions[first:], min(through, c.through)
	if len(s.positions) == 0 {
		return nil, s.Through, nil
	}
	if len(s.positions) > positionsPerPage {
		s.positions = s.positions[:positionsPerPage]
		s.Through = min(s.Through, s.positions[positionsPerPage-1])
	}
	return Read(ctx, q, s)
}

// resolve adds the names whose aggregate id has moved, perhaps in another process's code, to those that take a scan.
func (c *Cursor) resolve(ctx context.Context, q dialect.Querier) error {
	if c.Candidates == nil || len(c.Candidates.ByID) == 0 {
		return nil
	}
	moved, err := movedNames(ctx, q, c.Candidates.ByID)
	if err != nil {
		return err
	}
	resolved := *c.Candidates
	resolved.Whole, resolved.ByID = slices.Concat(resolved.Whole, moved), nil
	c.Candidates = &resolved
	return nil
}

// SkipAbsentNames spares a scan for names that the log lacks. The cursor must then read no further than the present head.
func (c *Cursor) SkipAbsentNames(ctx context.Context, q dialect.Querier) error {
	if c.Candidates == nil || len(c.Candidates.Whole) == 0 {
		return nil
	}
	catalog, err := ReadCatalog(ctx, q)
	if err != nil {
		return err
	}
	present := *c.Candidates
	present.Whole = slices.DeleteFunc(slices.Clone(present.Whole), func(name string) bool { return len(catalog.Named(name)) == 0 })
	c.Candidates = &present
	return nil
}

func (c *Cursor) findsByID() bool { return c.Candidates != nil && len(c.Candidates.Whole) == 0 }

// listing returns a query for the candidates' positions in the range ($1, $2], which the indexes can serve.
func (c *Cursor) listing(args *arguments) string {
	// Adding 0 keeps the planner from walking the whole log in the order of its primary key.
	const inRange = "SELECT position FROM gormproj_events WHERE position + 0 > $1 AND position + 0 <= $2 AND "
	if !c.findsByID() {
		return inRange + ofTenant(args, "tenant", c.Tenant)
	}
	wanted := inRange + ofTenant(args, "tenant || ''", c.Tenant) // an aggregate's index finds far fewer events
	queries := []string{wanted + " AND " + in(args, "aggregate", c.Candidates.IDs)}
	if names := c.Candidates.WithoutID; len(names) > 0 {
		queries = append(queries, wanted+" AND aggregate IS NULL AND "+in(args, "name", names))
	}
	return strings.Join(queries, " UNION ALL ")
}

// list finds the candidates' positions.
func (c *Cursor) list(ctx context.Context, q dialect.Querier, after, through int64) error {
	args := arguments{after, through}
	query := c.listing(&args)
	if c.StopAtGap { // a gap is listed first, as its negated position
		query += " UNION ALL SELECT -position FROM (SELECT " + FirstGapSQL("$1", "$2") + " AS position) gap WHERE position > 0"
	}
	c.positions, c.after, c.through = nil, 0, 0
	positions, err := dialect.All[int64](ctx, q, fmt.Sprintf("SELECT position FROM (%s) found ORDER BY position + 0 LIMIT %d", query, listedPositions), args...)
	switch {
	case err != nil:
		return fmt.Errorf("read the log: %w", err)
	case len(positions) > 0 && positions[0] < 0:
		return DescribeGaps(ctx, q, -positions[0])
	}
	c.positions, c.after, c.through = positions, after, through
	if len(positions) == listedPositions {
		c.through = positions[listedPositions-1]
	}
	return nil
}

// Each calls fn with every event in the range (after, through], until it returns false or an error. It holds no connection meanwhile.
func (c *Cursor) Each(ctx context.Context, q dialect.Querier, after, through int64, fn func(page []Event) (bool, error)) error {
	for after < through {
		page, reached, err := c.Read(ctx, q, after, through)
		if err != nil {
			return err
		}
		after = reached
		if len(page) == 0 {
			continue
		}
		if more, err := fn(page); !more || err != nil {
			return err
		}
	}
	return nil
}

// arguments are those of a statement that is being built.
type arguments []any

// in returns the condition that the column has one of the values, and adds them to args.
func in[T any](args *arguments, column string, values []T) string {
	if len(values) == 0 {
		return "false"
	}
	condition := column + " IN (" + dialect.Params(len(*args)+1, len(values)) + ")"
	for _, value := range values {
		*args = append(*args, value)
	}
	return condition
}

// amongCandidates returns a condition that uses no index, for a scan of a range.
func amongCandidates(args *arguments, c *event.Candidates) string {
	condition := in(args, "coalesce(aggregate, '')", c.IDs) + " OR aggregate IS NULL AND " + in(args, "name", c.WithoutID) + " OR " + in(args, "name", c.Whole)
	if len(c.ByID) > 0 {
		forms := dialect.List(len(c.ByID), func(i int) string { return strconv.FormatInt(c.ByID[i].ID, 10) })
		condition += " OR coalesce(form, 0) NOT IN (" + forms + ") AND " + in(args, "name", c.WithoutID)
	}
	return "(" + condition + ")"
}
