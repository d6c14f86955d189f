package state

import (
	"context"
	"encoding/json"
	"fmt"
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
	// Positions are those of the redacted events, in order, and Names those of the erased ones.
	Positions []int64  `json:"positions,omitempty"`
	Names     []string `json:"names,omitempty"`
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

// PruneRepairs turns the last of each projection's old repairs into a Pruned one, and deletes those before it.
func PruneRepairs(ctx context.Context, db *database.DB) error {
	var old bool
	cutoff := fmt.Sprint(db.Syntax.Now, " - ", repairsKeptFor.Microseconds())
	err := dialect.One(ctx, db, "SELECT EXISTS (SELECT 1 FROM gormproj_repairs WHERE kind <> 'pruned' AND seq < "+cutoff+")", nil, &old)
	if err != nil || !old {
		return err
	}
	return db.Atomically(ctx, func(tx *database.Tx) error {
		return dialect.Exec(ctx, tx,
			`UPDATE gormproj_repairs SET kind = 'pruned', tenant = '', detail = '{}'
				WHERE seq IN (SELECT max(seq) FROM gormproj_repairs WHERE seq < `+cutoff+` GROUP BY projection)`,
			`DELETE FROM gormproj_repairs AS r WHERE seq < (SELECT max(seq) FROM gormproj_repairs WHERE kind = 'pruned' AND projection = r.projection)`)
	})
}

// EraseRepairs deletes the repairs that name the keys of the tenant with the hash.
func EraseRepairs(ctx context.Context, tx *database.Tx, tenantHash string) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_repairs WHERE tenant = $1 AND kind <> 'erased'", tenantHash)
	return err
}
