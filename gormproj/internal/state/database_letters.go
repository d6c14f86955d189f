package state

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// tenantField is in a letter's work if that has a tenant. No string in the JSON can contain it, as its quotes would be escaped.
const tenantField = `"tenant":`

// anyVerdict is always true. It lets a count read only the index that begins with the verdict.
const anyVerdict = "verdict IN ('skipped', 'parked', 'discarded', 'late', 'override')"

func (r inDatabase) where(lane Lane, f Filter) (where string, args []any) {
	where, args = "projection = $1 AND lane = $2", []any{r.name, string(lane)}
	and := func(test string, value any) {
		args = append(args, value)
		where += fmt.Sprintf(" AND %s $%d", test, len(args))
	}
	verdict := "verdict"
	if f.ID != "" {
		and("id =", Text(f.ID))
		verdict = "verdict || ''" // so that the planner has only the unique index to choose
	}
	among := func(column string, numbers []int64) {
		if numbers != nil {
			where += " AND " + column + " IN (" + dialect.List(len(numbers), func(i int) string { return strconv.FormatInt(numbers[i], 10) }) + ")"
		}
	}
	among("seq", f.Seqs)
	among("position", f.Positions)
	if f.Key != nil {
		and("stage =", f.Key.Stage)
		and("key =", f.Key.Key)
	}
	if f.Tenant != "" {
		name, _ := json.Marshal(f.Tenant) //nolint:errchkjson // a string always encodes
		args = append(args, tenantField+string(name))
		test := r.db.Syntax.Find("work", dialect.Params(len(args), 1)) + " > 0"
		if f.OrNoTenant {
			test += " OR " + r.db.Syntax.Find("work", "'"+tenantField+"'") + " = 0"
		}
		where += " AND (" + test + ")"
	}
	if f.Pending {
		where += " AND " + verdict + " IN ('parked', 'skipped')"
	}
	if f.Verdict != "" {
		and(verdict+" =", string(f.Verdict))
	}
	if f.Through > 0 {
		and("position >", f.After)
		and("position <=", f.Through)
	}
	if f.DueFrom > 0 {
		and("due >=", f.DueFrom)
	}
	if f.AfterSeq > 0 {
		and("seq >", f.AfterSeq)
	}
	return where, args
}

func (r inDatabase) Letters(ctx context.Context, q dialect.Querier, lane Lane, f Filter) ([]Letter, error) {
	where, args := r.where(lane, f)
	order := " ORDER BY seq"
	if f.Through > 0 {
		order = " ORDER BY position, seq"
	}
	if f.Limit > 0 {
		order += fmt.Sprint(" LIMIT ", f.Limit)
	}
	var letters []Letter
	var l Letter
	var work string
	var failed int64
	err := dialect.Each(ctx, q, "SELECT seq, position, stage, key, verdict, attempts, failed_us, error, stack, work, input, due FROM gormproj_dead_letters WHERE "+where+order,
		args, []any{&l.Seq, &l.Position, &l.Stage, &l.Key, &l.Verdict, &l.Attempts, &failed, &l.Error, &l.Stack, &work, &l.Input, &l.Due}, func() error {
			l.Failed, l.Work = time.UnixMicro(failed).UTC(), Work{}
			err := json.Unmarshal([]byte(work), &l.Work)
			letters = append(letters, l)
			return err
		})
	if err != nil {
		return nil, fmt.Errorf("read dead letters: %w", err)
	}
	return letters, nil
}

func (r inDatabase) CountByKey(ctx context.Context, q dialect.Querier, lane Lane, verdict Verdict) (map[StageKey]int, error) {
	counts := map[StageKey]int{}
	var key StageKey
	var count int
	err := dialect.Each(ctx, q, "SELECT stage, key, count(*) FROM gormproj_dead_letters WHERE projection = $1 AND lane = $2 AND verdict = $3 GROUP BY stage, key",
		[]any{r.name, string(lane), string(verdict)}, []any{&key.Stage, &key.Key, &count}, func() error { counts[key] = count; return nil })
	return counts, err
}

func (r inDatabase) Count(ctx context.Context, q dialect.Querier, tenant string) (map[Verdict]int, error) {
	where, args := r.where(Live, Filter{Tenant: tenant, OrNoTenant: true})
	where += " AND " + anyVerdict
	if tenant != "" { // a letter of format 1 names none, so its event decides
		args = append(args, Text(tenant))
		where += fmt.Sprintf(" AND (%s > 0 OR (SELECT e.tenant FROM gormproj_events e WHERE e.position = gormproj_dead_letters.position) = $%d)",
			r.db.Syntax.Find("work", "'"+tenantField+"'"), len(args))
	}
	counts := map[Verdict]int{}
	var verdict Verdict
	var count int
	err := dialect.Each(ctx, q, "SELECT verdict, count(*) FROM gormproj_dead_letters WHERE "+where+" GROUP BY verdict",
		args, []any{&verdict, &count}, func() error { counts[verdict] = count; return nil })
	return counts, err
}

func (r inDatabase) Record(ctx context.Context, tx *database.Tx, lane Lane, letters ...Letter) error {
	for _, l := range letters {
		if err := r.record(ctx, tx, lane, l); err != nil {
			return fmt.Errorf("record a dead letter: %w", err)
		}
	}
	return nil
}

// record gives a new letter a seq beyond all the others. A sequence would not, once it has been restarted, as by a move
// through logical replication. The clock keeps transactions that run at the same time from choosing the same number.
func (r inDatabase) record(ctx context.Context, tx *database.Tx, lane Lane, l Letter) error {
	work, err := json.Marshal(l.Work)
	if err != nil {
		return err
	}
	outcome := []any{string(l.Verdict), l.Attempts, l.Failed.UnixMicro(), Text(l.Error), Text(l.Stack), l.Input, l.Position, l.Due, r.name, string(lane), l.ID()}
	const update = `UPDATE gormproj_dead_letters SET verdict = $1, attempts = $2, failed_us = $3, error = $4, stack = $5, input = $6, position = $7, due = $8
		WHERE projection = $9 AND lane = $10 AND id = $11`
	insert := `INSERT INTO gormproj_dead_letters (verdict, attempts, failed_us, error, stack, input, position, due, projection, lane, id, stage, key, work, seq)
		VALUES (` + dialect.Params(1, 14) + `, (SELECT max(seq) FROM (SELECT max(seq) + 1 AS seq FROM gormproj_dead_letters UNION ALL SELECT ` + r.db.Syntax.Now + `) candidates))
		ON CONFLICT DO NOTHING`
	for { // neither writes if another transaction has just taken the number
		inserted, err := dialect.Changes(ctx, tx, insert, append(outcome, l.Stage, l.Key, string(work))...)
		if inserted || err != nil {
			return err
		}
		updated, err := dialect.Changes(ctx, tx, update, outcome...)
		if updated || err != nil {
			return err
		}
	}
}

func (r inDatabase) Remove(ctx context.Context, tx *database.Tx, lane Lane, f Filter) error {
	where, args := r.where(lane, f)
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_dead_letters WHERE "+where, args...)
	return err
}
