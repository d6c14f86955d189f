package build

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Record is a row of gormproj_builds, without its sample.
type Record struct {
	Build
	// Sampled is the position up to which its sample was drawn.
	Sampled int64
}

// Records has a projection's, in the order in which they were first registered.
type Records []Record

// Find returns nil if the build has none.
func (all Records) Find(id string) *Record {
	if i := slices.IndexFunc(all, func(r Record) bool { return r.ID == id }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Read returns those of the projection's builds with the ids, or all if there are no ids.
func Read(ctx context.Context, q dialect.Querier, projection string, ids ...string) (all Records, err error) {
	where, args := "projection = $1", []any{projection}
	if len(ids) > 0 {
		where += " AND build IN (" + dialect.Params(2, len(ids)) + ")"
	}
	for _, id := range ids {
		args = append(args, id)
	}
	var r Record
	var declaration []byte
	err = dialect.Each(ctx, q, "SELECT build, sampled, declaration FROM gormproj_builds WHERE "+where+" ORDER BY first_us", args, []any{&r.ID, &r.Sampled, &declaration}, func() error {
		all = append(all, r)
		return json.Unmarshal(declaration, &all[len(all)-1].Declaration)
	})
	if err != nil {
		return nil, fmt.Errorf("read the projection's builds: %w", err)
	}
	return all, nil
}

// remembered is how many builds of a projection are kept, beside those that have a sample.
const remembered = 64

// Register records the build, unless that has been done, and forgets the oldest ones.
func (b Build) Register(ctx context.Context, tx *database.Tx, projection string) error {
	declaration, err := json.Marshal(b.Declaration)
	if err != nil {
		return err
	}
	// The clock may be too coarse to keep the order.
	added, err := dialect.Changes(ctx, tx, `INSERT INTO gormproj_builds VALUES ($1, $2, (SELECT max(us) FROM (SELECT max(first_us) + 1 AS us
		FROM gormproj_builds WHERE projection = $1 UNION ALL SELECT `+tx.DB.Syntax.Now+`) candidates), 0, $3, '') ON CONFLICT DO NOTHING`, projection, b.ID, string(declaration))
	if added {
		_, err = tx.ExecContext(ctx, `DELETE FROM gormproj_builds WHERE projection = $1 AND sample = '' AND first_us <
			(SELECT first_us FROM gormproj_builds WHERE projection = $1 ORDER BY first_us DESC LIMIT 1 OFFSET $2)`, projection, remembered)
	}
	if err != nil {
		return fmt.Errorf("record the build: %w", err)
	}
	return nil
}

// ReadSample returns a build's encoded sample, which is empty if it has none.
func ReadSample(ctx context.Context, q dialect.Querier, projection, id string) (sample []byte, err error) {
	err = dialect.Each(ctx, q, "SELECT sample FROM gormproj_builds WHERE projection = $1 AND build = $2", []any{projection, id}, []any{&sample}, func() error { return nil })
	if err != nil {
		return nil, fmt.Errorf("read a build's sample: %w", err)
	}
	return sample, nil
}

// WriteSample stores the build's. It deletes those of all other builds but the wanted ones.
func (b Build) WriteSample(ctx context.Context, tx *database.Tx, projection string, through int64, sample []byte, wanted []string) error {
	if err := b.Register(ctx, tx, projection); err != nil { // which a failover may have lost
		return err
	}
	args := []any{projection, b.ID}
	for _, id := range wanted {
		args = append(args, id)
	}
	_, err := tx.ExecContext(ctx, `UPDATE gormproj_builds SET sampled = 0, sample = '' WHERE projection = $1 AND sampled > 0 AND build NOT IN (`+
		dialect.Params(2, 1+len(wanted))+`)`, args...)
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE gormproj_builds SET sampled = $1, sample = $2 WHERE projection = $3 AND build = $4", through, string(sample), projection, b.ID)
	}
	if err != nil {
		return fmt.Errorf("write the build's sample: %w", err)
	}
	return nil
}

// Predates reports whether the build was registered before any that hears the name. It then
// cannot have said what became of such events. That is false if no known build hears them.
func (all Records) Predates(id, name string) bool {
	own := slices.IndexFunc(all, func(r Record) bool { return r.ID == id })
	first := slices.IndexFunc(all, func(r Record) bool { return slices.Contains(r.Declaration.Heard, name) })
	return 0 <= own && own < first
}
