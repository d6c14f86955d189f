package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// rowSettings make a value's text the same in every session. row_security turns rows that a policy would hide into an
// error. enable_seqscan keeps a plan that was made for a small table from scanning it once it has grown.
var rowSettings = []string{
	"TimeZone = 'UTC'", "DateStyle = 'ISO'", "IntervalStyle = 'postgres'", "bytea_output = 'hex'", "extra_float_digits = 3",
	"row_security = off", "enable_seqscan = off",
}

func (capturer) PrepareRows(ctx context.Context, tx dialect.Querier) error {
	return dialect.Exec(ctx, tx, "SET LOCAL jit = off; SET LOCAL "+strings.Join(rowSettings, "; SET LOCAL "))
}

func (capturer) RowSQL(c dialect.Capture, alias string) dialect.RowSQL {
	text := func(_, quoted string) string { return "concat(" + alias + "." + quoted + ")" } // unlike a cast, that is what a client gets
	asJSON := func(name, quoted string) string { return "to_json(" + text(name, quoted) + ")::text" }
	aggregate := dialect.JoinColumns(c.Key, "", text)
	if len(c.Key) > 1 {
		aggregate = "'[' || " + dialect.JoinColumns(c.Key, " || ',' || ", asJSON) + " || ']'"
	}
	row := dialect.RowSQL{
		Aggregate: indexable(aggregate), Tenant: "NULL::text", Metadata: "''::text",
		State: imageSQL(dialect.State, alias, c.Columns), Deletion: imageSQL(dialect.Deletion, alias, c.Identity()),
		Present: c.PresentSQL(alias, func(n int64) string { return fmt.Sprintf("'%d'", n) }), // which suits a boolean too
	}
	if tenant := dialect.QuoteColumn(c.Tenant); c.Tenant != "" {
		row.Tenant = "nullif(" + indexable(text("", tenant)) + ", '')"
		row.Metadata = `('{"tenant-id":' || ` + asJSON("", tenant) + ` || '}')`
	}
	return row
}

// indexable hashes a text that the log's indexes might refuse, which would keep every event from being numbered.
func indexable(text string) string {
	return fmt.Sprintf(`(CASE WHEN octet_length(%[1]s) <= 1024 THEN %[1]s ELSE 'sha256:' || encode(sha256(convert_to(%[1]s, 'UTF8')), 'hex') END COLLATE "C")`, text)
}

// triggerBody logs one row, or all of them before a TRUNCATE.
//
// It reads the row from the table, as the app's own triggers may have changed it again. It tries the row's ctid first, which takes
// no predicate lock that could fail a serializable transaction. Each expression on NEW or OLD names the table, so
// that it is planned again when a column's type changes. The inserts lie outside the block, where they need no subtransaction id.
const triggerBody = `#variable_conflict use_variable {comment}
DECLARE
  new_key text; new_tenant text; new_metadata text; new_payload text;
  old_key text; old_tenant text; old_metadata text; old_payload text;
  failed boolean;
BEGIN
  BEGIN
    IF TG_OP = 'TRUNCATE' THEN
      {insert} SELECT {each deleted} FROM {table} t WHERE {present};
      RETURN NULL;
    ELSIF TG_OP = 'UPDATE' AND {named table} AND record_image_eq(ROW({NEW columns}), ROW({OLD columns})) THEN
      RETURN NULL;
    END IF;
    IF TG_OP <> 'DELETE' THEN
      SELECT {state} INTO new_key, new_tenant, new_metadata, new_payload FROM {table} t WHERE t.ctid = NEW.ctid AND {present};
      IF NOT FOUND THEN
        SELECT {state} INTO new_key, new_tenant, new_metadata, new_payload FROM {table} t WHERE {has NEW key} AND {present};
      END IF;
    END IF;
    IF TG_OP <> 'INSERT' AND {named table} AND (new_key IS NULL OR NOT record_image_eq(ROW({NEW identity}), ROW({OLD identity}))) THEN
      SELECT {OLD deletion} INTO old_key, old_tenant, old_metadata, old_payload
      WHERE {OLD present} AND NOT EXISTS (SELECT FROM {table} t WHERE {has OLD key} AND {present} AND record_image_eq(ROW({identity}), ROW({OLD identity})));
    END IF;
  EXCEPTION WHEN OTHERS THEN
    failed := true;
  END;
  IF failed THEN
    INSERT INTO gormproj_reconciles VALUES ({name}, 'its trigger could not read a row');
    RETURN NULL;
  END IF;
  IF old_key IS NOT NULL THEN {insert} VALUES ({old values}); END IF;
  IF new_key IS NOT NULL THEN {insert} VALUES ({new values}); END IF;
  RETURN NULL;
END`

// rowID rises, which keeps the inserts into the index on ids together.
const rowID = "to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid()"

// body is on one line, as in Refuse.
func (p capturer) body(c dialect.Capture) string {
	row, old, table := p.RowSQL(c, "t"), p.RowSQL(c, "OLD"), dialect.Quote(c.Table)
	hasKeyOf := func(alias string) string {
		return dialect.JoinColumns(c.Key, " AND ", func(_, quoted string) string { return "t." + quoted + " = " + alias + "." + quoted })
	}
	insert, eachDeleted := c.OutboxRow(&syntax, rowID, row.Aggregate, row.Tenant, row.Metadata, row.Deletion)
	_, oldValues := c.OutboxRow(&syntax, rowID, "old_key", "old_tenant", "old_metadata", "old_payload")
	_, newValues := c.OutboxRow(&syntax, rowID, "new_key", "new_tenant", "new_metadata", "new_payload")
	return strings.NewReplacer(
		"{comment}", c.Comment(), "{name}", literal(c.Name), "{table}", table, "{named table}", literal(table)+"::regclass IS NOT NULL",
		"{insert}", insert, "{each deleted}", eachDeleted, "{old values}", oldValues, "{new values}", newValues,
		"{state}", strings.Join([]string{row.Aggregate, row.Tenant, row.Metadata, row.State}, ", "),
		"{OLD deletion}", strings.Join([]string{old.Aggregate, old.Tenant, old.Metadata, old.Deletion}, ", "),
		"{present}", row.Present, "{OLD present}", old.Present, "{has NEW key}", hasKeyOf("NEW"), "{has OLD key}", hasKeyOf("OLD"),
		"{NEW columns}", dialect.ColumnsOf("NEW", c.Columns), "{OLD columns}", dialect.ColumnsOf("OLD", c.Columns),
		"{identity}", dialect.ColumnsOf("t", c.Identity()), "{NEW identity}", dialect.ColumnsOf("NEW", c.Identity()), "{OLD identity}", dialect.ColumnsOf("OLD", c.Identity()),
	).Replace(strings.Join(strings.Fields(triggerBody), " "))
}

// functionSQL gives the function the rights and the schemas of the role that runs it, and not a writer's temporary tables.
func (p capturer) functionSQL(c dialect.Capture) []string {
	function := dialect.CapturePrefix(c.Name)
	return []string{
		fmt.Sprintf("CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER\n  SET %s SET lc_monetary FROM CURRENT\n  AS $gormproj$%s$gormproj$",
			function, strings.Join(rowSettings, " SET "), p.body(c)),
		"DO $$ BEGIN EXECUTE 'ALTER FUNCTION " + function + "() SET search_path = ' || " +
			"(SELECT string_agg(quote_ident(s), ', ') FROM unnest(current_schemas(false)) s) || ', pg_temp'; END $$",
		"REVOKE ALL ON FUNCTION " + function + "() FROM PUBLIC",
	}
}

func (p capturer) CaptureSQL(_ context.Context, _ dialect.Querier, c dialect.Capture) ([]string, error) {
	function, table := dialect.CapturePrefix(c.Name), dialect.Quote(c.Table)
	return slices.Concat(p.ReleaseSQL(c.Name), p.functionSQL(c), []string{
		fmt.Sprintf("CREATE TRIGGER %[1]s AFTER INSERT OR UPDATE OR DELETE ON %[2]s FOR EACH ROW EXECUTE FUNCTION %[1]s()", function, table),
		fmt.Sprintf("CREATE TRIGGER %[1]s_truncate BEFORE TRUNCATE ON %[2]s FOR EACH STATEMENT EXECUTE FUNCTION %[1]s()", function, table),
	}), nil
}

// Capture keeps the triggers if it can, as dropping them would wait for readers too.
func (p capturer) Capture(ctx context.Context, tx dialect.Querier, c dialect.Capture, patience time.Duration) error {
	table, err := p.InspectTracked(ctx, tx, c)
	if err != nil {
		return err
	}
	statements, _ := p.CaptureSQL(ctx, tx, c)
	mode := "SHARE ROW EXCLUSIVE"
	drops, err := p.HasCapture(ctx, tx, c.Name)
	switch {
	case err != nil:
		return err
	case table.Installed != nil:
		statements = p.functionSQL(c)
	case drops: // taking one lock after the other could deadlock
		mode = "ACCESS EXCLUSIVE"
	}
	lock := fmt.Sprintf("SET LOCAL lock_timeout = %d; LOCK TABLE ONLY %s IN %s MODE", patience.Milliseconds(), dialect.Quote(c.Table), mode)
	return dialect.Exec(ctx, tx, slices.Insert(statements, 0, lock)...)
}

func (capturer) ReleaseSQL(name string) []string {
	return []string{"DROP FUNCTION IF EXISTS " + dialect.CapturePrefix(name) + "() CASCADE"}
}

func (capturer) HasCapture(ctx context.Context, q dialect.Querier, name string) (has bool, err error) {
	err = dialect.One(ctx, q, "SELECT to_regproc($1) IS NOT NULL", []any{dialect.CapturePrefix(name)}, &has)
	return has, err
}
