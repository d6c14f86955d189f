package state

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// RepairKind says what a repair has changed. The values are stored.
type RepairKind string

// The kinds of repair.
const (
	// Resolved means that a dead letter was retried or discarded.
	Resolved   RepairKind = "resolved"
	KeyRebuilt RepairKind = "key rebuilt"
	Rebuilt    RepairKind = "rebuilt"
	Redacted   RepairKind = "redacted"
	Erased     RepairKind = "erased"
	// LossAccepted means that deleted events were given up.
	LossAccepted RepairKind = "loss accepted"
	// Pruned stands for a projection's repairs up to its number, which have been deleted.
	Pruned RepairKind = "pruned"
)

// Repair is a change to the past, as it is told to every lane that it may concern. It commits with that change.
// A removal is a redaction or an erasure.
type Repair struct {
	// Seq rises in the order of the commits.
	Seq int64 `json:"-"`
	// Projection has made the repair. It is empty for one of the log.
	Projection string     `json:"-"`
	Kind       RepairKind `json:"-"`
	// Tenant is the hash of the one that was erased, or that Key belongs to.
	Tenant string `json:"-"`

	// Keys are those of the Stage's models that it concerns. Key is the letter's own.
	Keys  []string `json:"keys,omitempty"`
	Stage string   `json:"stage,omitempty"`
	Key   string   `json:"key,omitempty"`
	// Position is that of the letter, or else where the projection stood if it has lost published events.
	Position int64 `json:"position,omitempty"`
	// Was and Became are the letter's verdicts. Became is empty for parked work that was applied.
	Was    Verdict `json:"was,omitempty"`
	Became Verdict `json:"became,omitempty"`
	// Asked is set for a rebuild that someone asked for.
	Asked bool `json:"asked,omitempty"`
	// For is the number of the removal that a projection has made the repair for, if any.
	For int64 `json:"for,omitempty"`

	// Names are those that the redacted or erased events have had. Positions are those of the redacted ones, in order.
	Names     []string `json:"names,omitempty"`
	Positions []int64  `json:"positions,omitempty"`
	// KeptKeys are the projections in which each redacted event is known to have the keys that it had.
	KeptKeys []string `json:"keptKeys,omitempty"`
	// KeptIDs is set if each has its name, its tenant and its stored aggregate id.
	KeptIDs bool `json:"keptIDs,omitempty"`
	// Partly is set if the erased tenant has events left, from other sources.
	Partly bool `json:"partly,omitempty"`
}

// Removal returns the number of the redaction or the erasure that the repair is, or is for. It is 0 for any other.
func (r Repair) Removal() int64 {
	if r.Kind == Redacted || r.Kind == Erased {
		return r.Seq
	}
	return r.For
}

// Concerns reports whether a redaction or an erasure has had an event with one of the names.
func (r Repair) Concerns(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.Names, name) })
}

// RecordRepair stores a repair, and returns its number. It locks the log's head, so it belongs at the end of tx.
func RecordRepair(ctx context.Context, tx *database.Tx, r Repair) (seq int64, err error) {
	detail, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	if err := tx.Open(); err != nil {
		return 0, err
	}
	// Taking the clock avoids reusing a number that a failover lost, and dates the repair.
	now := tx.DB.Syntax.Now
	err = dialect.One(ctx, tx, "UPDATE gormproj_log_head SET repair = CASE WHEN repair < "+now+" THEN "+now+" ELSE repair + 1 END RETURNING repair", nil, &seq)
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO gormproj_repairs (seq, projection, kind, tenant, detail) VALUES ($1, $2, $3, $4, $5)",
			seq, r.Projection, string(r.Kind), r.Tenant, string(detail))
	}
	if err != nil {
		return 0, fmt.Errorf("record the repair: %w", err)
	}
	return seq, nil
}

// LastRepair returns the number of the last repair that has committed.
func LastRepair(ctx context.Context, q dialect.Querier) (seq int64, err error) {
	err = dialect.One(ctx, q, "SELECT repair FROM gormproj_log_head", nil, &seq)
	return seq, err
}

// Repairs returns those of the log and of the projections whose numbers are in the range (after, through].
func Repairs(ctx context.Context, q dialect.Querier, projections []string, after, through int64) (repairs []Repair, err error) {
	args := []any{after, through, ""}
	for _, name := range projections {
		args = append(args, name)
	}
	var row Repair
	var detail string
	err = dialect.Each(ctx, q, "SELECT seq, projection, kind, tenant, detail FROM gormproj_repairs WHERE seq > $1 AND seq <= $2 AND projection IN ("+
		dialect.Params(3, 1+len(projections))+") ORDER BY seq", args, []any{&row.Seq, &row.Projection, &row.Kind, &row.Tenant, &detail}, func() error {
		repairs = append(repairs, row)
		return json.Unmarshal([]byte(detail), &repairs[len(repairs)-1])
	})
	if err != nil {
		return nil, fmt.Errorf("read the repairs: %w", err)
	}
	return repairs, nil
}

// repairsKeptFor is how long a projection may stay away and still follow each repair by itself.
const repairsKeptFor = 7 * 24 * time.Hour

// prunable is the condition that a repair may be deleted. Removals stay, as a projection that missed one could never tell what to remove.
const prunable = "kind NOT IN ('redacted', 'erased')"

// PruneRepairs turns the last of each projection's old repairs into a Pruned one, and deletes those before it.
func PruneRepairs(ctx context.Context, db *database.DB) error {
	var found bool
	old := fmt.Sprint(prunable, " AND seq < ", db.Syntax.Now, " - ", repairsKeptFor.Microseconds())
	err := dialect.One(ctx, db, "SELECT EXISTS (SELECT 1 FROM gormproj_repairs WHERE kind <> 'pruned' AND "+old+")", nil, &found)
	if err != nil || !found {
		return err
	}
	return db.Atomically(ctx, func(tx *database.Tx) error { return prune(ctx, tx, old) })
}

// ForgetKeys prunes those repairs of the projection that name keys, as a removal may have done away with one of those.
func ForgetKeys(ctx context.Context, tx *database.Tx, projection string) error {
	return prune(ctx, tx, "kind IN ('resolved', 'key rebuilt') AND projection = $1", projection)
}

func prune(ctx context.Context, tx *database.Tx, condition string, args ...any) error {
	found, err := dialect.Changes(ctx, tx, `UPDATE gormproj_repairs SET kind = 'pruned', tenant = '', detail = '{}'
		WHERE seq IN (SELECT max(seq) FROM gormproj_repairs WHERE `+condition+` GROUP BY projection)`, args...)
	if !found {
		return err
	}
	return dialect.Exec(ctx, tx, `DELETE FROM gormproj_repairs AS r WHERE `+prunable+`
		AND seq < (SELECT max(seq) FROM gormproj_repairs WHERE kind = 'pruned' AND projection = r.projection)`)
}

// UnstoredRepairers returns the projections that have made repairs and have no stored records, as they are in memory or retired.
func UnstoredRepairers(ctx context.Context, q dialect.Querier) ([]string, error) {
	return dialect.All[string](ctx, q, "SELECT DISTINCT projection FROM gormproj_repairs WHERE projection <> '' AND projection NOT IN (SELECT name FROM gormproj_controls)")
}

// EraseRepairs deletes the repairs that name the keys of the tenant with the hash.
func EraseRepairs(ctx context.Context, tx *database.Tx, tenantHash string) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_repairs WHERE tenant = $1 AND kind <> 'erased'", tenantHash)
	return err
}
