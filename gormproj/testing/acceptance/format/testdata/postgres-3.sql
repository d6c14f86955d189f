CREATE FUNCTION gormproj_record_gaps() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN EXECUTE 'INSERT INTO ' || quote_ident(TG_TABLE_SCHEMA) || '.gormproj_gaps SELECT position, position, 1 FROM ' || CASE TG_OP WHEN 'DELETE' THEN 'deleted' ELSE TG_RELID::regclass::text END || ' WHERE kind <> 1 ON CONFLICT DO NOTHING'; RETURN NULL; END $$;
CREATE FUNCTION gormproj_track_33271ebd59ff() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET row_security TO 'off'
    SET enable_seqscan TO 'off'
    SET lc_monetary TO 'C'
    SET search_path FROM CURRENT
    AS $$#variable_conflict use_variable /* gormproj eyJuYW1lIjoiZ29ybXByb2oudGFibGU6YWdlbnRzIiwidGFibGUiOiJhZ2VudHMiLCJjb2x1bW5zIjpbImlkIiwibmFtZSJdLCJrZXkiOlsiaWQiXX0 */ DECLARE new_key text; new_tenant text; new_metadata text; new_payload text; old_key text; old_tenant text; old_metadata text; old_payload text; failed boolean; BEGIN BEGIN IF TG_OP = 'TRUNCATE' THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) SELECT to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:agents', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id")::text) FROM "agents" t WHERE 1 = 1; RETURN NULL; ELSIF TG_OP = 'UPDATE' AND E'"agents"'::regclass IS NOT NULL AND record_image_eq(ROW(NEW."id", NEW."name"), ROW(OLD."id", OLD."name")) THEN RETURN NULL; END IF; IF TG_OP <> 'DELETE' THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'name'::text, pg_typeof(coalesce(t."name", NULL))::oid, t."name")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "agents" t WHERE t.ctid = NEW.ctid AND 1 = 1; IF NOT FOUND THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'name'::text, pg_typeof(coalesce(t."name", NULL))::oid, t."name")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "agents" t WHERE t."id" = NEW."id" AND 1 = 1; END IF; END IF; IF TG_OP <> 'INSERT' AND E'"agents"'::regclass IS NOT NULL AND (new_key IS NULL OR NOT record_image_eq(ROW(NEW."id"), ROW(OLD."id"))) THEN SELECT (CASE WHEN octet_length(concat(OLD."id")) <= 1024 THEN concat(OLD."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(OLD."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(OLD."id", NULL))::oid, OLD."id")::text) INTO old_key, old_tenant, old_metadata, old_payload WHERE 1 = 1 AND NOT EXISTS (SELECT FROM "agents" t WHERE t."id" = OLD."id" AND 1 = 1 AND record_image_eq(ROW(t."id"), ROW(OLD."id"))); END IF; EXCEPTION WHEN OTHERS THEN failed := true; END; IF failed THEN INSERT INTO gormproj_reconciles VALUES (E'gormproj.table:agents', 'its trigger could not read a row'); RETURN NULL; END IF; IF old_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:agents', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', old_key, old_tenant, old_metadata, old_payload); END IF; IF new_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:agents', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', new_key, new_tenant, new_metadata, new_payload); END IF; RETURN NULL; END$$;
CREATE FUNCTION gormproj_track_3686a232aac7() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET row_security TO 'off'
    SET enable_seqscan TO 'off'
    SET lc_monetary TO 'C'
    SET search_path FROM CURRENT
    AS $$#variable_conflict use_variable /* gormproj eyJuYW1lIjoiZ29ybXByb2oudGFibGU6dGlja2V0cyIsInRhYmxlIjoidGlja2V0cyIsImNvbHVtbnMiOlsiYWdlbnRfaWQiLCJjbG9zZWQiLCJkdWUiLCJob3VycyIsImlkIiwic2NhbiIsInN1YmplY3QiXSwia2V5IjpbImlkIl19 */ DECLARE new_key text; new_tenant text; new_metadata text; new_payload text; old_key text; old_tenant text; old_metadata text; old_payload text; failed boolean; BEGIN BEGIN IF TG_OP = 'TRUNCATE' THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) SELECT to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:tickets', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id")::text) FROM "tickets" t WHERE 1 = 1; RETURN NULL; ELSIF TG_OP = 'UPDATE' AND E'"tickets"'::regclass IS NOT NULL AND record_image_eq(ROW(NEW."agent_id", NEW."closed", NEW."due", NEW."hours", NEW."id", NEW."scan", NEW."subject"), ROW(OLD."agent_id", OLD."closed", OLD."due", OLD."hours", OLD."id", OLD."scan", OLD."subject")) THEN RETURN NULL; END IF; IF TG_OP <> 'DELETE' THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'agent_id'::text, pg_typeof(coalesce(t."agent_id", NULL))::oid, t."agent_id", E'closed'::text, pg_typeof(coalesce(t."closed", NULL))::oid, t."closed", E'due'::text, pg_typeof(coalesce(t."due", NULL))::oid, t."due", E'hours'::text, pg_typeof(coalesce(t."hours", NULL))::oid, t."hours", E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'scan'::text, pg_typeof(coalesce(t."scan", NULL))::oid, t."scan", E'subject'::text, pg_typeof(coalesce(t."subject", NULL))::oid, t."subject")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "tickets" t WHERE t.ctid = NEW.ctid AND 1 = 1; IF NOT FOUND THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'agent_id'::text, pg_typeof(coalesce(t."agent_id", NULL))::oid, t."agent_id", E'closed'::text, pg_typeof(coalesce(t."closed", NULL))::oid, t."closed", E'due'::text, pg_typeof(coalesce(t."due", NULL))::oid, t."due", E'hours'::text, pg_typeof(coalesce(t."hours", NULL))::oid, t."hours", E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'scan'::text, pg_typeof(coalesce(t."scan", NULL))::oid, t."scan", E'subject'::text, pg_typeof(coalesce(t."subject", NULL))::oid, t."subject")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "tickets" t WHERE t."id" = NEW."id" AND 1 = 1; END IF; END IF; IF TG_OP <> 'INSERT' AND E'"tickets"'::regclass IS NOT NULL AND (new_key IS NULL OR NOT record_image_eq(ROW(NEW."id"), ROW(OLD."id"))) THEN SELECT (CASE WHEN octet_length(concat(OLD."id")) <= 1024 THEN concat(OLD."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(OLD."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(OLD."id", NULL))::oid, OLD."id")::text) INTO old_key, old_tenant, old_metadata, old_payload WHERE 1 = 1 AND NOT EXISTS (SELECT FROM "tickets" t WHERE t."id" = OLD."id" AND 1 = 1 AND record_image_eq(ROW(t."id"), ROW(OLD."id"))); END IF; EXCEPTION WHEN OTHERS THEN failed := true; END; IF failed THEN INSERT INTO gormproj_reconciles VALUES (E'gormproj.table:tickets', 'its trigger could not read a row'); RETURN NULL; END IF; IF old_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:tickets', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', old_key, old_tenant, old_metadata, old_payload); END IF; IF new_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:tickets', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', new_key, new_tenant, new_metadata, new_payload); END IF; RETURN NULL; END$$;
CREATE FUNCTION gormproj_track_8621c6178e11() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET row_security TO 'off'
    SET enable_seqscan TO 'off'
    SET lc_monetary TO 'C'
    SET search_path FROM CURRENT
    AS $$#variable_conflict use_variable /* gormproj eyJuYW1lIjoiZ29ybXByb2oudGFibGU6Y29tbWVudHMiLCJ0YWJsZSI6ImNvbW1lbnRzIiwiY29sdW1ucyI6WyJib2R5IiwiZGVsZXRlZF9hdCIsImlkIiwicG9zdGVkIiwidGlja2V0X2lkIl0sImtleSI6WyJpZCJdLCJmbGFncyI6eyJkZWxldGVkX2F0IjpudWxsfX0 */ DECLARE new_key text; new_tenant text; new_metadata text; new_payload text; old_key text; old_tenant text; old_metadata text; old_payload text; failed boolean; BEGIN BEGIN IF TG_OP = 'TRUNCATE' THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) SELECT to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:comments', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id")::text) FROM "comments" t WHERE 1 = 1 AND t."deleted_at" IS NULL; RETURN NULL; ELSIF TG_OP = 'UPDATE' AND E'"comments"'::regclass IS NOT NULL AND record_image_eq(ROW(NEW."body", NEW."deleted_at", NEW."id", NEW."posted", NEW."ticket_id"), ROW(OLD."body", OLD."deleted_at", OLD."id", OLD."posted", OLD."ticket_id")) THEN RETURN NULL; END IF; IF TG_OP <> 'DELETE' THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'body'::text, pg_typeof(coalesce(t."body", NULL))::oid, t."body", E'deleted_at'::text, pg_typeof(coalesce(t."deleted_at", NULL))::oid, t."deleted_at", E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'posted'::text, pg_typeof(coalesce(t."posted", NULL))::oid, t."posted", E'ticket_id'::text, pg_typeof(coalesce(t."ticket_id", NULL))::oid, t."ticket_id")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "comments" t WHERE t.ctid = NEW.ctid AND 1 = 1 AND t."deleted_at" IS NULL; IF NOT FOUND THEN SELECT (CASE WHEN octet_length(concat(t."id")) <= 1024 THEN concat(t."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(t."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('+' || ROW(E'body'::text, pg_typeof(coalesce(t."body", NULL))::oid, t."body", E'deleted_at'::text, pg_typeof(coalesce(t."deleted_at", NULL))::oid, t."deleted_at", E'id'::text, pg_typeof(coalesce(t."id", NULL))::oid, t."id", E'posted'::text, pg_typeof(coalesce(t."posted", NULL))::oid, t."posted", E'ticket_id'::text, pg_typeof(coalesce(t."ticket_id", NULL))::oid, t."ticket_id")::text) INTO new_key, new_tenant, new_metadata, new_payload FROM "comments" t WHERE t."id" = NEW."id" AND 1 = 1 AND t."deleted_at" IS NULL; END IF; END IF; IF TG_OP <> 'INSERT' AND E'"comments"'::regclass IS NOT NULL AND (new_key IS NULL OR NOT record_image_eq(ROW(NEW."id"), ROW(OLD."id"))) THEN SELECT (CASE WHEN octet_length(concat(OLD."id")) <= 1024 THEN concat(OLD."id") ELSE 'sha256:' || encode(sha256(convert_to(concat(OLD."id"), 'UTF8')), 'hex') END COLLATE "C"), NULL::text, ''::text, ('-' || ROW(E'id'::text, pg_typeof(coalesce(OLD."id", NULL))::oid, OLD."id")::text) INTO old_key, old_tenant, old_metadata, old_payload WHERE 1 = 1 AND OLD."deleted_at" IS NULL AND NOT EXISTS (SELECT FROM "comments" t WHERE t."id" = OLD."id" AND 1 = 1 AND t."deleted_at" IS NULL AND record_image_eq(ROW(t."id"), ROW(OLD."id"))); END IF; EXCEPTION WHEN OTHERS THEN failed := true; END; IF failed THEN INSERT INTO gormproj_reconciles VALUES (E'gormproj.table:comments', 'its trigger could not read a row'); RETURN NULL; END IF; IF old_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:comments', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', old_key, old_tenant, old_metadata, old_payload); END IF; IF new_key IS NOT NULL THEN INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload) VALUES (to_hex((date_part('epoch', clock_timestamp()) * 1000)::bigint) || '-' || gen_random_uuid(), E'gormproj.table:comments', 4, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, '', new_key, new_tenant, new_metadata, new_payload); END IF; RETURN NULL; END$$;
CREATE TABLE accounts (
    id text NOT NULL,
    balance bigint,
    opened timestamp with time zone
);
CREATE TABLE agents (
    id bigint NOT NULL,
    name text
);
CREATE TABLE cards (
    id text NOT NULL,
    name text,
    paid bigint
);
CREATE TABLE comments (
    id bigint NOT NULL,
    ticket_id bigint,
    posted timestamp with time zone,
    body text,
    deleted_at timestamp with time zone
);
CREATE TABLE crowds (
    tenant text NOT NULL,
    id text NOT NULL,
    states bigint
);
CREATE TABLE demands (
    id text NOT NULL,
    units bigint
);
CREATE TABLE fees (
    id text NOT NULL,
    cents bigint
);
CREATE TABLE gormproj_builds (
    projection text NOT NULL COLLATE pg_catalog."C",
    build text NOT NULL COLLATE pg_catalog."C",
    first_us bigint NOT NULL,
    sampled bigint NOT NULL,
    declaration text NOT NULL,
    sample text NOT NULL
);
CREATE TABLE gormproj_catalog (
    name text NOT NULL COLLATE pg_catalog."C",
    form bigint NOT NULL,
    published boolean NOT NULL,
    first_position bigint NOT NULL,
    last_position bigint NOT NULL
);
CREATE TABLE gormproj_checkpoints (
    projection text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    "position" bigint NOT NULL,
    stamp bigint NOT NULL,
    revision bigint NOT NULL,
    stopped text NOT NULL,
    reason text NOT NULL,
    mark bigint NOT NULL,
    stream_end bigint
);
CREATE TABLE gormproj_controls (
    name text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    state text NOT NULL
);
CREATE TABLE gormproj_copies (
    owner text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    model bytea NOT NULL
);
CREATE TABLE gormproj_counts (
    after_position bigint NOT NULL,
    through_position bigint NOT NULL,
    events bigint
);
CREATE TABLE gormproj_dead_letters (
    seq bigint NOT NULL,
    projection text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    stage text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    verdict text NOT NULL,
    attempts integer NOT NULL,
    failed_us bigint NOT NULL,
    error text NOT NULL,
    stack text NOT NULL,
    work text NOT NULL,
    input bytea,
    due bigint DEFAULT 0 NOT NULL
);
CREATE TABLE gormproj_erasures (
    tenant_hash text NOT NULL COLLATE pg_catalog."C",
    names text NOT NULL,
    renewed_us bigint DEFAULT 0 NOT NULL
);
CREATE TABLE gormproj_events (
    "position" bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    aggregate text COLLATE pg_catalog."C",
    tenant text COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    fingerprint text COLLATE pg_catalog."C",
    placement bigint,
    via text COLLATE pg_catalog."C",
    via_position bigint,
    form bigint,
    kind smallint NOT NULL,
    time_us bigint NOT NULL,
    traceparent text NOT NULL,
    metadata text NOT NULL,
    payload text NOT NULL
);
CREATE TABLE gormproj_forms (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    aggregate text NOT NULL,
    layout text NOT NULL,
    lacks text NOT NULL
);
CREATE TABLE gormproj_gaps (
    first_position bigint NOT NULL,
    last_position bigint NOT NULL,
    missing bigint NOT NULL
);
CREATE TABLE gormproj_heartbeats (
    process text NOT NULL COLLATE pg_catalog."C",
    projection text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    expires_us bigint NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    stall text DEFAULT ''::text NOT NULL
);
CREATE TABLE gormproj_installation (
    id integer NOT NULL,
    models_schema text NOT NULL,
    table_prefix text NOT NULL,
    CONSTRAINT gormproj_installation_id_check CHECK ((id = 1))
);
CREATE TABLE gormproj_lock_rules (
    projection text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    rules text NOT NULL,
    stamp bigint NOT NULL,
    unaware text
);
CREATE TABLE gormproj_locks (
    projection text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn bigint DEFAULT 0 NOT NULL
);
CREATE TABLE gormproj_log_head (
    id integer NOT NULL,
    "position" bigint NOT NULL,
    passed bigint NOT NULL,
    passed_us bigint NOT NULL,
    source text DEFAULT ''::text NOT NULL,
    repair bigint DEFAULT 0 NOT NULL,
    relayed boolean DEFAULT false NOT NULL,
    CONSTRAINT gormproj_log_head_id_check CHECK ((id = 1))
);
CREATE TABLE gormproj_migrations (
    format integer NOT NULL,
    oldest integer NOT NULL
);
CREATE TABLE gormproj_outbox (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    aggregate text COLLATE pg_catalog."C",
    tenant text COLLATE pg_catalog."C",
    form bigint,
    kind smallint NOT NULL,
    time_us bigint NOT NULL,
    traceparent text NOT NULL,
    metadata text NOT NULL,
    payload text NOT NULL
)
WITH (vacuum_truncate='false');
ALTER TABLE gormproj_outbox ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME gormproj_outbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE gormproj_pruned (
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE gormproj_reconciles (
    name text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL
);
CREATE TABLE gormproj_renames (
    title text NOT NULL COLLATE pg_catalog."C",
    projection text NOT NULL COLLATE pg_catalog."C",
    since_us bigint NOT NULL
);
CREATE TABLE gormproj_repairs (
    seq bigint NOT NULL,
    projection text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL
);
CREATE TABLE gormproj_shard_rules (
    name text NOT NULL COLLATE pg_catalog."C",
    everywhere boolean NOT NULL
);
CREATE TABLE gormproj_tracks (
    projection text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL
);
CREATE TABLE lines (
    account_id text NOT NULL,
    number bigint NOT NULL,
    amount bigint
);
CREATE TABLE members (
    id text NOT NULL,
    name text,
    payments text
);
CREATE TABLE open_tickets (
    id bigint NOT NULL,
    subject text,
    agent_id bigint,
    closed boolean,
    hours numeric,
    due timestamp with time zone,
    scan bytea,
    agent text,
    latest text
);
CREATE TABLE orders (
    tenant text NOT NULL,
    id text NOT NULL,
    product text,
    name text,
    cost bigint,
    made_by text
);
CREATE TABLE products (
    id text NOT NULL,
    name text,
    price bigint
);
CREATE TABLE quota (
    tenant text NOT NULL,
    id text NOT NULL,
    units bigint,
    made_by text
);
CREATE TABLE revenues (
    tenant text NOT NULL,
    id text NOT NULL,
    orders bigint,
    cost bigint,
    made_by text
);
CREATE TABLE rolls (
    id text NOT NULL,
    states bigint
);
CREATE TABLE rooms (
    tenant text NOT NULL,
    id text NOT NULL,
    visits bigint
);
CREATE TABLE scores (
    id text NOT NULL,
    points bigint
);
CREATE TABLE threads (
    id bigint NOT NULL,
    comments bigint,
    last bigint
);
CREATE TABLE tickets (
    id bigint NOT NULL,
    subject text,
    agent_id bigint,
    closed boolean,
    hours numeric,
    due timestamp with time zone,
    scan bytea
);
CREATE TABLE totals (
    id text NOT NULL,
    states bigint,
    sum bigint
);
CREATE TABLE trails_json (
    _key text NOT NULL COLLATE pg_catalog."C",
    _document jsonb NOT NULL,
    _layout bigint NOT NULL,
    tenant text COLLATE pg_catalog."C"
);
INSERT INTO accounts VALUES ('a-1', 24, '2020-01-02 03:04:05.000006+00');
INSERT INTO accounts VALUES ('žluť', 30, '2020-01-02 03:04:05.000006+00');
INSERT INTO accounts VALUES ('o''b"%', 36, '2020-01-02 03:04:05.000006+00');
INSERT INTO agents VALUES (2, 'Bobby');
INSERT INTO agents VALUES (1, 'Annie');
INSERT INTO cards VALUES ('m-1', 'Ada', 1);
INSERT INTO cards VALUES ('m-2', 'Ben', 2);
INSERT INTO cards VALUES ('m-3', 'Secret Name', 3);
INSERT INTO comments VALUES (1, 1, '2020-01-02 04:04:05.000006+00', '1', NULL);
INSERT INTO comments VALUES (2, 1, '2020-01-02 05:04:05.000006+00', '2', NULL);
INSERT INTO comments VALUES (3, 1, '2020-01-02 06:04:05.000006+00', '3', NULL);
INSERT INTO comments VALUES (4, 1, '2020-01-02 07:04:05.000006+00', '4', NULL);
INSERT INTO comments VALUES (5, 1, '2020-01-02 08:04:05.000006+00', '5', NULL);
INSERT INTO comments VALUES (6, 1, '2020-01-02 09:04:05.000006+00', '6', NULL);
INSERT INTO comments VALUES (7, 1, '2020-01-02 10:04:05.000006+00', '7', NULL);
INSERT INTO comments VALUES (8, 1, '2020-01-02 11:04:05.000006+00', '8', NULL);
INSERT INTO comments VALUES (9, 1, '2020-01-02 12:04:05.000006+00', '9', NULL);
INSERT INTO comments VALUES (10, 1, '2020-01-02 13:04:05.000006+00', '10', NULL);
INSERT INTO comments VALUES (11, 1, '2020-01-02 14:04:05.000006+00', '11', NULL);
INSERT INTO comments VALUES (12, 1, '2020-01-02 15:04:05.000006+00', '12', NULL);
INSERT INTO comments VALUES (13, 1, '2020-01-02 16:04:05.000006+00', '13', NULL);
INSERT INTO comments VALUES (14, 1, '2020-01-02 17:04:05.000006+00', '14', NULL);
INSERT INTO comments VALUES (15, 1, '2020-01-02 18:04:05.000006+00', '15', NULL);
INSERT INTO comments VALUES (16, 1, '2020-01-02 19:04:05.000006+00', '16', NULL);
INSERT INTO comments VALUES (17, 1, '2020-01-02 20:04:05.000006+00', '17', NULL);
INSERT INTO comments VALUES (18, 1, '2020-01-02 21:04:05.000006+00', '18', NULL);
INSERT INTO comments VALUES (19, 1, '2020-01-02 22:04:05.000006+00', '19', NULL);
INSERT INTO comments VALUES (20, 1, '2020-01-02 23:04:05.000006+00', '20', NULL);
INSERT INTO comments VALUES (21, 1, '2020-01-03 00:04:05.000006+00', '21', NULL);
INSERT INTO comments VALUES (22, 1, '2020-01-03 01:04:05.000006+00', '22', NULL);
INSERT INTO comments VALUES (23, 1, '2020-01-03 02:04:05.000006+00', '23', NULL);
INSERT INTO comments VALUES (24, 1, '2020-01-03 03:04:05.000006+00', '24', NULL);
INSERT INTO comments VALUES (25, 1, '2020-01-03 04:04:05.000006+00', '25', NULL);
INSERT INTO comments VALUES (26, 1, '2020-01-03 05:04:05.000006+00', '26', NULL);
INSERT INTO comments VALUES (27, 1, '2020-01-03 06:04:05.000006+00', '27', NULL);
INSERT INTO comments VALUES (28, 1, '2020-01-03 07:04:05.000006+00', '28', NULL);
INSERT INTO comments VALUES (29, 1, '2020-01-03 08:04:05.000006+00', '29', NULL);
INSERT INTO comments VALUES (30, 1, '2020-01-03 09:04:05.000006+00', '30', NULL);
INSERT INTO comments VALUES (31, 1, '2020-01-03 10:04:05.000006+00', '31', NULL);
INSERT INTO comments VALUES (32, 1, '2020-01-03 11:04:05.000006+00', '32', NULL);
INSERT INTO comments VALUES (33, 1, '2020-01-03 12:04:05.000006+00', '33', NULL);
INSERT INTO comments VALUES (34, 1, '2020-01-03 13:04:05.000006+00', '34', NULL);
INSERT INTO comments VALUES (35, 1, '2020-01-03 14:04:05.000006+00', '35', NULL);
INSERT INTO comments VALUES (36, 1, '2020-01-03 15:04:05.000006+00', '36', NULL);
INSERT INTO comments VALUES (37, 1, '2020-01-03 16:04:05.000006+00', '37', NULL);
INSERT INTO comments VALUES (38, 1, '2020-01-03 17:04:05.000006+00', '38', NULL);
INSERT INTO comments VALUES (39, 1, '2020-01-03 18:04:05.000006+00', '39', NULL);
INSERT INTO comments VALUES (40, 1, '2020-01-03 19:04:05.000006+00', '40', NULL);
INSERT INTO comments VALUES (41, 1, '2020-01-03 20:04:05.000006+00', '41', NULL);
INSERT INTO comments VALUES (42, 1, '2020-01-03 21:04:05.000006+00', '42', NULL);
INSERT INTO comments VALUES (43, 1, '2020-01-03 22:04:05.000006+00', '43', NULL);
INSERT INTO comments VALUES (44, 1, '2020-01-03 23:04:05.000006+00', '44', NULL);
INSERT INTO comments VALUES (45, 1, '2020-01-04 00:04:05.000006+00', '45', NULL);
INSERT INTO comments VALUES (46, 1, '2020-01-04 01:04:05.000006+00', '46', NULL);
INSERT INTO comments VALUES (47, 1, '2020-01-04 02:04:05.000006+00', '47', NULL);
INSERT INTO comments VALUES (48, 1, '2020-01-04 03:04:05.000006+00', '48', NULL);
INSERT INTO comments VALUES (49, 1, '2020-01-04 04:04:05.000006+00', '49', NULL);
INSERT INTO comments VALUES (50, 1, '2020-01-04 05:04:05.000006+00', '50', NULL);
INSERT INTO comments VALUES (51, 1, '2020-01-04 06:04:05.000006+00', '51', NULL);
INSERT INTO comments VALUES (52, 1, '2020-01-04 07:04:05.000006+00', '52', NULL);
INSERT INTO comments VALUES (53, 1, '2020-01-04 08:04:05.000006+00', '53', NULL);
INSERT INTO comments VALUES (54, 1, '2020-01-04 09:04:05.000006+00', '54', NULL);
INSERT INTO comments VALUES (55, 1, '2020-01-04 10:04:05.000006+00', '55', NULL);
INSERT INTO comments VALUES (56, 1, '2020-01-04 11:04:05.000006+00', '56', NULL);
INSERT INTO comments VALUES (57, 1, '2020-01-04 12:04:05.000006+00', '57', NULL);
INSERT INTO comments VALUES (58, 1, '2020-01-04 13:04:05.000006+00', '58', NULL);
INSERT INTO comments VALUES (59, 1, '2020-01-04 14:04:05.000006+00', '59', NULL);
INSERT INTO comments VALUES (60, 1, '2020-01-04 15:04:05.000006+00', '60', NULL);
INSERT INTO comments VALUES (61, 1, '2020-01-04 16:04:05.000006+00', '61', NULL);
INSERT INTO comments VALUES (62, 1, '2020-01-04 17:04:05.000006+00', '62', NULL);
INSERT INTO comments VALUES (63, 1, '2020-01-04 18:04:05.000006+00', '63', NULL);
INSERT INTO comments VALUES (65, 1, '2020-01-04 20:04:05.000006+00', '65', NULL);
INSERT INTO comments VALUES (66, 1, '2020-01-04 21:04:05.000006+00', '66', '2027-01-02 11:53:40.886698+00');
INSERT INTO crowds VALUES ('branch', 'crowds', 2);
INSERT INTO crowds VALUES ('hooli', 'crowds', 1);
INSERT INTO crowds VALUES ('umbrella', 'crowds', 1);
INSERT INTO crowds VALUES ('acme', 'crowds', 1);
INSERT INTO demands VALUES ('demand', 10);
INSERT INTO fees VALUES ('m-1', 1010);
INSERT INTO fees VALUES ('m-2', 5020);
INSERT INTO fees VALUES ('m-3', 30);
INSERT INTO gormproj_builds VALUES ('crowds', 'a8ba1371c7e6e9cc414bdf7b', 1798890813251810, 109, '{"stages":{"crowds":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"},"tenant":{"kind":"string"}}},"key":["tenant","id","only crowds"],"uses":[{"verb":"listens to","upstream":"rooms"}]},"rooms":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"tenant":{"kind":"string"},"visits":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"club.Visited":false}}},"heard":["club.Visited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":86,"columns":[{"stage":"rooms","field":"\"keys\""},{"stage":"rooms","field":"\"models\""},{"stage":"rooms","field":"id"},{"stage":"rooms","field":"tenant"},{"stage":"rooms","field":"visits"},{"stage":"crowds","field":"\"keys\""},{"stage":"crowds","field":"\"models\""},{"stage":"crowds","field":"id"},{"stage":"crowds","field":"states"},{"stage":"crowds","field":"tenant"}],"cases":[[{"p":86,"i":41631,"c":2,"d":"fiC0b7JtTQmnTq3c/EZ12aQqg18="}],[{"p":82,"i":9580,"c":2,"d":"Cb27N1XM8ImKE/DO4TGzEFDjDrg="},{"p":83,"i":26909,"c":2,"d":"rEOncmRzxfA3yvDO4TGzEFJfDrg="}],[{"p":85,"i":19753,"c":2,"d":"IuhlnqlhejZ39BdR1hCoVTRpmII="}],[{"p":86,"i":41631,"c":2,"d":"fiC0b7JtTQmnTq3c/EZ12aQqg18="}],[{"p":82,"i":9580,"c":2,"d":"Cb27N1XM8ImKE/DO4TGzEFDjDrg="},{"p":83,"i":26909,"c":2,"d":"rEOncmRzxfA3yvDO4TGzEFJfDrg="}],[{"p":85,"i":19753,"c":2,"d":"IuhlnqlhejZ39BdR1hCoVTRpmII="}]]}');
INSERT INTO gormproj_builds VALUES ('talks', '5942a0405dd734e91ac6cad8', 1798890814711399, 0, '{"stages":{"comments":{"model":{"kind":"object","fields":{"body":{"kind":"string"},"deleted_at":{"kind":"time"},"id":{"kind":"integer"},"posted":{"kind":"time"},"ticket_id":{"kind":"integer"}}},"key":["id"],"replayed":{"gormproj.table:comments":false}},"talks":{"model":{"kind":"object","fields":{"comments":{"kind":"integer"},"id":{"kind":"integer"},"last":{"kind":"integer"}}},"key":["id"],"uses":[{"verb":"totals","upstream":"comments","detail":"and deletes models with it"}]}},"heard":["gormproj.table:comments"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '');
INSERT INTO gormproj_builds VALUES ('rooms', 'e144428d30a9d211197f19da', 1798890813239988, 109, '{"stages":{"rooms":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"tenant":{"kind":"string"},"visits":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"club.Visited":false}}},"heard":["club.Visited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":86,"columns":[{"stage":"rooms","field":"\"keys\""},{"stage":"rooms","field":"\"models\""},{"stage":"rooms","field":"id"},{"stage":"rooms","field":"tenant"},{"stage":"rooms","field":"visits"}],"cases":[[{"p":86,"i":41631,"c":1,"d":"fiC0b7JtTQmnTg=="}],[{"p":82,"i":9580,"c":1,"d":"Cb27N1XM8ImKEw=="}],[{"p":85,"i":19753,"c":1,"d":"IuhlnqlhejZ39A=="}],[{"p":83,"i":26909,"c":1,"d":"rEPsOw6n1Wettw=="}],[{"p":86,"i":41631,"c":1,"d":"fiC0b7JtTQmnTg=="}],[{"p":85,"i":19753,"c":1,"d":"IuhlnqlhejZ39A=="}]]}');
INSERT INTO gormproj_builds VALUES ('revenues', '58d958ad98d166a1ee05d19d', 1798890826054176, 109, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}},"revenues":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"orders":{"kind":"integer"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"uses":[{"verb":"totals","upstream":"orders","detail":"and deletes models with it"}]}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":109,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"},{"stage":"revenues","field":"\"keys\""},{"stage":"revenues","field":"\"models\""},{"stage":"revenues","field":"cost"},{"stage":"revenues","field":"id"},{"stage":"revenues","field":"made_by"},{"stage":"revenues","field":"orders"},{"stage":"revenues","field":"tenant"}],"cases":[[{"p":104,"i":23885,"c":2,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":108,"i":58005,"c":2,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDpoTJQWkM7pRgqdjhndXQ=="}],[{"p":103,"i":4051,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":105,"i":46902,"c":2,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVGf1plbfA2yu2siKeF5aA=="},{"p":106,"i":1015,"c":2,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI6f1plbJcGyu2sipK15aA=="},{"p":109,"i":11203,"c":2,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUTh5p8msHSKb9pRS9K1mA=="}],[{"p":103,"i":4051,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":105,"i":46902,"c":2,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVGf1plbfA2yu2siKeF5aA=="}],[{"p":103,"i":4051,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":109,"i":11203,"c":2,"d":"AACp96XokIQJJ2oDBj5WpZ+vAsNO2/PmOLbh5gXLirPXtG8vpyU8MA=="}],[{"p":104,"i":23885,"c":2,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":108,"i":58005,"c":2,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDpoTJQWkM7pRgqdjhndXQ=="}]]}');
INSERT INTO gormproj_builds VALUES ('search', '5cf7e53d85526e166ba5a786', 1798890814718049, 90, '{"stages":{"agents":{"model":{"kind":"object","fields":{"id":{"kind":"integer"},"name":{"kind":"string"}}},"key":["id"],"replayed":{"gormproj.table:agents":false}},"comments":{"model":{"kind":"object","fields":{"body":{"kind":"string"},"deleted_at":{"kind":"time"},"id":{"kind":"integer"},"posted":{"kind":"time"},"ticket_id":{"kind":"integer"}}},"key":["id"],"replayed":{"gormproj.table:comments":false}},"open-tickets":{"model":{"kind":"object","fields":{"agent":{"kind":"string"},"agent_id":{"kind":"integer"},"closed":{"kind":"boolean"},"due":{"kind":"time"},"hours":{"kind":"number"},"id":{"kind":"integer"},"latest":{"kind":"string"},"scan":{"kind":"bytes"},"subject":{"kind":"string"}}},"key":["id"],"joins":[{"verb":"joins","upstream":"agents","detail":"on agent_id"}],"collections":[{"verb":"collects","upstream":"comments","detail":"on ticket_id with the condition and order 60e0d90093d8"}],"uses":[{"verb":"takes","upstream":"comments","detail":"with the Limit 2 in Collect number 1, after 1 joins"},{"verb":"is made from","upstream":"tickets"}],"deleteWhen":true},"tickets":{"model":{"kind":"object","fields":{"agent_id":{"kind":"integer"},"closed":{"kind":"boolean"},"due":{"kind":"time"},"hours":{"kind":"number"},"id":{"kind":"integer"},"scan":{"kind":"bytes"},"subject":{"kind":"string"}}},"key":["id"],"replayed":{"gormproj.table:tickets":false}}},"mirrored":"open-tickets","heard":["gormproj.table:agents","gormproj.table:comments","gormproj.table:tickets"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":90,"drawn":88,"recent":3,"columns":[{"stage":"agents","field":"\"keys\""},{"stage":"agents","field":"\"models\""},{"stage":"agents","field":"id"},{"stage":"agents","field":"name"},{"stage":"comments","field":"\"keys\""},{"stage":"comments","field":"\"models\""},{"stage":"comments","field":"body"},{"stage":"comments","field":"deleted_at"},{"stage":"comments","field":"id"},{"stage":"comments","field":"posted"},{"stage":"comments","field":"ticket_id"},{"stage":"tickets","field":"\"keys\""},{"stage":"tickets","field":"\"models\""},{"stage":"tickets","field":"agent_id"},{"stage":"tickets","field":"closed"},{"stage":"tickets","field":"due"},{"stage":"tickets","field":"hours"},{"stage":"tickets","field":"id"},{"stage":"tickets","field":"scan"},{"stage":"tickets","field":"subject"},{"stage":"open-tickets","field":"\"keys\""},{"stage":"open-tickets","field":"\"models\""},{"stage":"open-tickets","field":"agent"},{"stage":"open-tickets","field":"agent_id"},{"stage":"open-tickets","field":"closed"},{"stage":"open-tickets","field":"due"},{"stage":"open-tickets","field":"hours"},{"stage":"open-tickets","field":"id"},{"stage":"open-tickets","field":"latest"},{"stage":"open-tickets","field":"scan"},{"stage":"open-tickets","field":"subject"}],"cases":[[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":4,"i":19625,"d":"AABrhgIPyLJD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":65,"i":36555,"d":"AABrhgIPyLK2v+0+eVgbqk9JVeUCnQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":66,"i":33057,"d":"AABrhgIPyLI/BceMYMiYEiAD63mbjAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":67,"i":51965,"d":"AABrhgIPyLJfA24X8hjjWz+SUCHuUwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAG4X8hjjWz+SUCHuU0Pea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg8xvW21fDw="},{"p":70,"i":16604,"d":"AABrhgIPyLIAAG4X8hjjWz+SUCHuUyamuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg8xvW21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/X6jzU8zV07ZQQfxOwAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+LMW21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAH6jzU8zV07ZQQfxOwAAuY3isAXtMFcQE2u5h+urPgAAa4ZJMgIPsl8WIUUwAg+LMW21fDw="}],[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":67,"i":51965,"d":"AABrhgIPyLJfA6aLkVBLSR+PZKhSxwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAKaLkVBLSR+PZKhSx0Pea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg9p7W21fDw="},{"p":70,"i":16604,"d":"AABrhgIPyLIAAKaLkVBLSR+PZKhSxyamuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg9p7W21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/bcXbIebRS7WVY5VrwAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+LMW21fDw="},{"p":77,"i":27872,"d":"AABrhgIPyLKOx/HxOwOiQx5Dyon1VAAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+ppm21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAPHxOwOiQx5Dyon1VAAAuY3isAXtMFcQE2u5h+urPgAAa4ZJMgIPsl8WIUUwAg+ppm21fDw="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":88,"i":771,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAJU9pWSsmVqn8IusmRAv8IvYEQAApWR9NayZWqfwi6yZEC99NfCL2BE="}],[{"p":3,"i":51378,"d":"JqZOB2mqeYcAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":73,"i":1367,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5x5/a+FbdmiRxcekGViRwf6wAA5/b/fL4Vt2aJHFx6QZUgMIkcH+s="},{"p":80,"i":23122,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAF4z1yNAmrY8p2noPGihp2kNiQAA1yOs70Catjynaeg8aKHIAadpDYk="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":37,"i":10123,"d":"AAAAAAAAAADZFPJr5J7nD1yQKOHMuQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":38,"i":19868,"d":"AAAAAAAAAAC/u5F/SUbIwsYiIvEYxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":39,"i":20562,"d":"AAAAAAAAAACqaggksB2KsV0yfkskMQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":46,"i":34212,"d":"AAAAAAAAAADTXUzvs3N+3H8kSDObewAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF577dAmYQzqOx5m0SCwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":2,"i":14822,"d":"aKnUcx4Bi+UAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":78,"i":49997,"d":"AADUcx4Bi+UAAAAAAAAAAAAAAAAAAGip1HMeAZZ2MrEDwR4BMrFZAgAA1HOL5R4BlnYysQPBHgEJNzKxWQI="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":5,"i":15786,"d":"AAAAAAAAAABoqT/5Z0CVKCAQ/z9FRAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":6,"i":2241,"d":"AAAAAAAAAAAmpo4AbzOvXom6FLol5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":7,"i":59451,"d":"AAAAAAAAAAAOW9kiUInRVhyT5WXRaQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM8hPFS7vo0Of3NqKPwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":39,"i":20562,"d":"AAAAAAAAAACqanalZtfB75cQW1oLbAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":46,"i":34212,"d":"AAAAAAAAAADTXbtwai22GrkCJUKCtgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF5y1euSBIDN2Pw3z5RgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":48,"i":7105,"d":"AAAAAAAAAACSEq51ULjVSU38F7TxEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jNRxXOVwE55Qxm9TIgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":61,"i":55368,"d":"AAAAAAAAAADyYM2OSgFg7lu8uaq3rQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":62,"i":47846,"d":"AAAAAAAAAAB7ygusnxYqgCZzSm7/XwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":63,"i":56465,"d":"AAAAAAAAAACUq0WmZ/J19oV/WhznxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":64,"i":6431,"d":"AAAAAAAAAABSuxXPDUXxm+NNPDeh/QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":65,"i":36555,"d":"AAAAAAAAAAC2v5eH3QOqzjCHeuGiiwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":6,"i":2241,"d":"AAAAAAAAAAAmpk4HB/MaNmmqFXvgoQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":7,"i":59451,"d":"AAAAAAAAAAAOW5kp6Uk8LvyD5iaMJQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM4hWre5aeyOP3ZtE+wAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":9,"i":43211,"d":"AAAAAAAAAAAOcXBMi7Xjl2UkVyOFowAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqqulO6Jpg1PvI2XLexQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM1qzbj+AxCkbDrC65QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":9,"i":43211,"d":"AAAAAAAAAAAOcUKpTAYJ4GqwiDj7jQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqqrurqOuHHQFUCodUrwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":11,"i":12555,"d":"AAAAAAAAAACVPegN2F36a3rfxBLB3QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":12,"i":39530,"d":"AAAAAAAAAACNgQFl3iDpRY/fmbS4YwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":33,"i":60660,"d":"AAAAAAAAAADJfmJL/L7d3IlrpOaj5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":34,"i":29415,"d":"AAAAAAAAAAA8Tk1pLBkvcQ/bIap+ZwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":35,"i":20786,"d":"AAAAAAAAAABGKTAF17EFL/FfSXcuzgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":36,"i":45303,"d":"AAAAAAAAAAADJ/b4u0I3QPPoEcAoqQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":37,"i":10123,"d":"AAAAAAAAAADZFH3d9ka72E5pI2bzUwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF5910+I30aSactXV4nwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":48,"i":7105,"d":"AAAAAAAAAACSEl6LkCWBppcJCa1waQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jISHnFIccOdduGjSewAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":50,"i":22582,"d":"AAAAAAAAAABOvbXPm2/7pqZ1WoBzmwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":51,"i":53756,"d":"AAAAAAAAAADbBE3Q2S8QfqIq6JxKGwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":57,"i":63826,"d":"AAAAAAAAAABjiS/KgnJGyG7VvOJlxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":58,"i":63582,"d":"AAAAAAAAAADKtTKcdPvreG9dsnh/tQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":59,"i":6201,"d":"AAAAAAAAAAB3bqkk2G/0cJGSo4VzrwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":60,"i":41426,"d":"AAAAAAAAAAB1VXFbNNbm+QTuIQluHgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":61,"i":55368,"d":"AAAAAAAAAADyYNNj1T3lcF6bw3gjvAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqquSIBn/ftJizmYpbMQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":11,"i":12555,"d":"AAAAAAAAAACVPRDqNfFTAhI+UxXIXwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":12,"i":39530,"d":"AAAAAAAAAACNgSpCO7RB3Cc+KLe+5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":13,"i":58101,"d":"AAAAAAAAAABuMnSGi+IdDZK5fqHpaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRMRORfnH+i2/PB6b4gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":12,"i":39530,"d":"AAAAAAAAAACNgRlYBcPu2hUA1aL2hgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":13,"i":58101,"d":"AAAAAAAAAABuMmOcVfHKC4B7K4whCQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRLNkEAh0+BuB6QnTgwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":15,"i":14259,"d":"AAAAAAAAAAARUR61luUh34box7ErwQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":28,"i":13942,"d":"AAAAAAAAAADT/NZaY2eSBExpejKHdwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jJGCtcf9QVJjxfZkIQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":50,"i":22582,"d":"AAAAAAAAAABOvcLKtOTcdxF7aA4FQQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":51,"i":53756,"d":"AAAAAAAAAADbBFrL8qTxTw0w9irbwQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":52,"i":979,"d":"AAAAAAAAAACOfmjivvCon+OqajnUrQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":53,"i":44948,"d":"AAAAAAAAAAAjCINH24abS45MPlxWFQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":53,"i":44948,"d":"AAAAAAAAAAAjCBplHJbyrKqi1COBaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":54,"i":56319,"d":"AAAAAAAAAAAA9x2AVS6APK2CgVaJmQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":55,"i":7886,"d":"AAAAAAAAAAAaKF9Pvqb6foacb6LgVAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":56,"i":27957,"d":"AAAAAAAAAACBe4ennMDXCyd98FZQlwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":57,"i":63826,"d":"AAAAAAAAAABjibdxHzId05ZSrTi2XAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRLtOY7ENZJ0V1Li0iQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":15,"i":14259,"d":"AAAAAAAAAAARUSaf6o66Swh8s2AMxwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":28,"i":13942,"d":"AAAAAAAAAADT/N5EtxAqcM39ZeFofQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":29,"i":61080,"d":"AAAAAAAAAACXKT3gLVlcHhZjrLY9/gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":30,"i":22394,"d":"AAAAAAAAAADZJ6Tmn8Z71amAF2FmDAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":28,"i":13942,"d":"AAAAAAAAAADT/LelzIJwJcWBsoFbtgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":29,"i":61080,"d":"AAAAAAAAAACXKRdBQsuh0w3n+VYxNwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":30,"i":22394,"d":"AAAAAAAAAADZJ35HtTjBiqEEZAFZRQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":31,"i":30238,"d":"AAAAAAAAAADIqtgoNMyTyYvo4074AwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":32,"i":61211,"d":"AAAAAAAAAAAJbg07ISyxboMvK7LQ+AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAAAAAAAAAAAAAAAAAEPea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg8RhG21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/RCM2zdP/A9H8OYC6AAAa4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg9HD221fDw="},{"p":77,"i":27872,"d":"AABrhgIPyLKOx0tmqbNW+v60ZeGijQAAa4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg+ppm21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAEtmqbNW+v60ZeGijQAAa4YCD7JfFiFFMAIPbbV8PAAAa4ZJMgIPsl8WIUUwAg+ppm21fDw="}],[{"p":3,"i":51378,"d":"JqZOB2mqeYcAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":73,"i":1367,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5x5/a+FbdmiRxcekGViRwf6wAA5/b/fL4Vt2aJHFx6QZUgMIkcH+s="},{"p":90,"i":38361,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5xAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":89,"i":9299,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT28nQAAeQK7t+SlGFV9PeSllqS7t309vJ0="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":89,"i":9299,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT28nQAAeQK7t+SlGFV9PeSllqS7t309vJ0="}]]}');
INSERT INTO gormproj_builds VALUES ('products', 'fed066dd8c60513523040a2a', 1798890825936281, 109, '{"stages":{"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Listed"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":109,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"}],"cases":[[{"p":104,"i":23885,"c":1,"d":"+X9xUgZ9zKo66Q=="}],[{"p":103,"i":4051,"c":1,"d":"91Wp96XokIQJJw=="}]]}');
INSERT INTO gormproj_builds VALUES ('quotas', '88a3eedcd5ab8a7d276b8b37', 1798890825955867, 109, '{"stages":{"quotas":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"made_by":{"kind":"string"},"tenant":{"kind":"string"},"units":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":109,"columns":[{"stage":"quotas","field":"\"keys\""},{"stage":"quotas","field":"\"models\""},{"stage":"quotas","field":"id"},{"stage":"quotas","field":"made_by"},{"stage":"quotas","field":"tenant"},{"stage":"quotas","field":"units"}],"cases":[[{"p":109,"i":11203,"c":1,"d":"4eYFy9e0by88MC8P"}],[{"p":105,"i":46902,"c":1,"d":"n9aZW7K7ayJ5aCnh"},{"p":106,"i":1015,"c":1,"d":"n9aZW7K7ayJ5aL+A"}],[{"p":108,"i":58005,"c":1,"d":"aEyUFulGCp3dXRPP"}],[{"p":105,"i":46902,"c":1,"d":"n9aZW7K7ayJ5aCnh"},{"p":106,"i":1015,"c":1,"d":"n9aZW7K7ayJ5aL+A"}]]}');
INSERT INTO gormproj_builds VALUES ('talks', '44b0b1cae0b420bf8a88ed11', 1798890820036298, 90, '{"stages":{"comments":{"model":{"kind":"object","fields":{"body":{"kind":"string"},"deleted_at":{"kind":"time"},"id":{"kind":"integer"},"posted":{"kind":"time"},"ticket_id":{"kind":"integer"}}},"key":["id"],"replayed":{"gormproj.table:comments":false}},"talks":{"model":{"kind":"object","fields":{"comments":{"kind":"integer"},"id":{"kind":"integer"},"last":{"kind":"integer"}}},"key":["id"],"uses":[{"verb":"totals","upstream":"comments","detail":"and deletes models with it"}]}},"heard":["gormproj.table:comments"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":90,"drawn":88,"columns":[{"stage":"comments","field":"\"keys\""},{"stage":"comments","field":"\"models\""},{"stage":"comments","field":"body"},{"stage":"comments","field":"deleted_at"},{"stage":"comments","field":"id"},{"stage":"comments","field":"posted"},{"stage":"comments","field":"ticket_id"},{"stage":"talks","field":"\"keys\""},{"stage":"talks","field":"\"models\""},{"stage":"talks","field":"comments"},{"stage":"talks","field":"id"},{"stage":"talks","field":"last"}],"cases":[[{"p":4,"i":19625,"c":1,"d":"Q95rhqmaYncCDxc7Ag9D3muGAg8CDwIP"},{"p":66,"i":33057,"c":1,"d":"PwVF1JEK3t/SyazPmv5D3muGMT0CD/gB"},{"p":67,"i":51965,"c":1,"d":"XwPsXyJaKijyWBF37cVD3muGq7gCDxc5"},{"p":76,"i":42022,"c":1,"d":"V/386/2ReiQBnwJd8K1D3muGWzUCD1ml"},{"p":77,"i":27872,"c":1,"d":"jsc3xcwNgSLxDHdYkFJD3muGagsCDwyH"}],[{"p":43,"i":5936,"c":1,"d":"XhDVnqQO36aZGb1J3xRD3muGAg8CDyUF"},{"p":44,"i":59075,"c":1,"d":"iY0TL89wLJvaR25BBH1D3muGMT0CD8OA"},{"p":45,"i":49607,"c":1,"d":"1kaGdqvsI2MxWnLzu/dD3muGq7gCD0fh"},{"p":46,"i":34212,"c":1,"d":"013LQa9CF45TTDzbM0FD3muGWzUCDyhE"},{"p":47,"i":6420,"c":1,"d":"hec9L/41qYB32dsVqdFD3muGagsCDxvl"}],[{"p":4,"i":19625,"c":1,"d":"Q95rhqmaYncCDxc7Ag9D3muGAg8CDwIP"},{"p":5,"i":15786,"c":1,"d":"aKk/+WdAlSggEP8/RURD3muGMT0CDzE9"},{"p":6,"i":2241,"c":1,"d":"JqaOAG8zr16JuhS6JeVD3muGq7gCD6u4"},{"p":7,"i":59451,"c":1,"d":"DlvZIlCJ0VYck+Vl0WlD3muGWzUCD1s1"},{"p":8,"i":1689,"c":1,"d":"XjPITxUu76NDn9zaij9D3muGagsCD2oL"}],[{"p":36,"i":45303,"c":1,"d":"AyfG8+ORMhECichJ+dtD3muGAg8CD2lo"},{"p":37,"i":10123,"c":1,"d":"2RRN2B6VtqldCtnvxIVD3muGMT0CD7Dt"},{"p":38,"i":19868,"c":1,"d":"v7vs7IM9mFzGnNP/EJFD3muGq7gCDytH"},{"p":39,"i":20562,"c":1,"d":"qmpjkeoUWktdrC9ZG/1D3muGWzUCD4lI"},{"p":40,"i":22308,"c":1,"d":"yjXd8tCSKC/AHxr19+FD3muGagsCD5Y+"}],[{"p":4,"i":19625,"c":1,"d":"Q95rhqmaYncCDxc7Ag9D3muGAg8CDwIP"},{"p":62,"i":47846,"c":1,"d":"e8qppP6vLAnMxqf/ScFD3muGMT0CD3TT"},{"p":63,"i":56465,"c":1,"d":"lKvjnseLd38r0retMidD3muGq7gCD8z6"},{"p":64,"i":6431,"c":1,"d":"Uruzx2ze8ySJoJnI7F9D3muGWzUCD0bn"},{"p":65,"i":36555,"c":1,"d":"tr81fzycrFfW2thy7O1D3muGagsCD9DO"},{"p":66,"i":33057,"c":1,"d":"PwUPzSQMKL+nlG4GhdxD3muGeYYCD/gB"}],[{"p":45,"i":49607,"c":1,"d":"1kZzR9x89shXEwSyt3pD3muGAg8CD0fh"},{"p":46,"i":34212,"c":1,"d":"0124Et/S6vN5Bc6aLsRD3muGMT0CDyhE"},{"p":47,"i":6420,"c":1,"d":"hecqAC7FfOWdkmzUpVRD3muGq7gCDxvl"},{"p":48,"i":7105,"c":1,"d":"khKrF8ZdCiIN/8EMnR5D3muGWzUCDwy8"},{"p":49,"i":9138,"c":1,"d":"f4zRE9KKpOxeU2/H/zBD3muGagsCD3FA"}],[{"p":4,"i":19625,"c":1,"d":"Q95rhqmaYncCDxc7Ag9D3muGAg8CDwIP"},{"p":6,"i":2241,"c":1,"d":"Jqa5jbGNfK1ruSy24rBD3muGMT0CD6u4"},{"p":7,"i":59451,"c":1,"d":"DlsEr5LjnqX+kv1hjjRD3muGq7gCD1s1"},{"p":8,"i":1689,"c":1,"d":"XjPz3FeIvPIlnvTWRwpD3muGWzUCD2oL"},{"p":9,"i":43211,"c":1,"d":"DnHb0jVPRg5nM25eh7JD3muGagsCD3mG"},{"p":10,"i":60166,"c":1,"d":"KqpU1JI0w0v91/Ct4NRD3muGeYYCD96P"}],[{"p":8,"i":1689,"c":1,"d":"XjPvLcSlHk0nDPd1uNZD3muGAg8CD2oL"},{"p":9,"i":43211,"c":1,"d":"DnHXI6Jsp2looXD9+X5D3muGMT0CD3mG"},{"p":10,"i":60166,"c":1,"d":"KqpQJf9RJKb/RfNMUqBD3muGq7gCD96P"},{"p":11,"i":12555,"c":1,"d":"lT18hy7Dl/R40KzXv85D3muGWzUCD3aW"},{"p":12,"i":39530,"c":1,"d":"jYGV3zSGhs6N0IJ5tlRD3muGagsCD66f"}],[{"p":4,"i":19625,"c":1,"d":"Q95rhqmaYncCDxc7Ag9D3muGAg8CDwIP"},{"p":5,"i":15786,"c":1,"d":"aKk/+WdAlSggEP8/RURD3muGMT0CDzE9"},{"p":6,"i":2241,"c":1,"d":"JqaOAG8zr16JuhS6JeVD3muGq7gCD6u4"},{"p":7,"i":59451,"c":1,"d":"DlvZIlCJ0VYck+Vl0WlD3muGWzUCD1s1"},{"p":8,"i":1689,"c":1,"d":"XjPITxUu76NDn9zaij9D3muGagsCD2oL"},{"p":9,"i":43211,"c":1,"d":"DnGwRfL1eL+FNFZiyudD3muGeYYCD3mG"},{"p":10,"i":60166,"c":1,"d":"KqopR0/a9fwb2NixJAlD3muG3o8CD96P"},{"p":11,"i":12555,"c":1,"d":"lT1VqX9MaUqVY5I8kTdD3muGdpYCD3aW"},{"p":12,"i":39530,"c":1,"d":"jYFvAYUPWCSqY2feh71D3muGrp8CD66f"},{"p":13,"i":58101,"c":1,"d":"bjK5RdU9M1UV3r3IskBD3muGa9UCD2vV"},{"p":14,"i":46975,"c":1,"d":"cUQJDY9U3kKw5HtFZLpD3muGqQsCD6kL"},{"p":15,"i":14259,"c":1,"d":"EVF0XhYxiykcS1ntvPhD3muGjcoCD43K"},{"p":16,"i":56409,"c":1,"d":"gD60Oex5jFQ2AtgKK4tD3muGT1ICD09S"},{"p":17,"i":49736,"c":1,"d":"df05YO1AI5Yy2ZLCpotD3muG+noCD/p6"},{"p":18,"i":1777,"c":1,"d":"YUwfiUA5a++v8UkUud1D3muGZckCD2XJ"},{"p":19,"i":55408,"c":1,"d":"PS/RB2QfJbqprxRmfTdD3muGYAICD2AC"},{"p":20,"i":55393,"c":1,"d":"/3kWKg4DZ7Rlvhb4TAVD3muGkA4CD5AO"},{"p":21,"i":9601,"c":1,"d":"wo5k89IUuzrGERWhg5lD3muGyjwCD8o8"},{"p":22,"i":54581,"c":1,"d":"Xdn480wmm7+Xh8CBESdD3muGnccCD53H"},{"p":23,"i":15738,"c":1,"d":"kkbuvX4RJsIOwM2QWI9D3muGHscCDx7H"},{"p":24,"i":26734,"c":1,"d":"e1BeCCFSxuOj4NOqokVD3muGxpkCD8aZ"},{"p":25,"i":8972,"c":1,"d":"BBfWZ0w+Bf9y4dAyGBRD3muG4SECD+Eh"},{"p":26,"i":25870,"c":1,"d":"S0IpxpuvJK8yWTqBJsRD3muGGJACDxiQ"},{"p":27,"i":41502,"c":1,"d":"637r+6cgLcamFvuXLIND3muGo/wCD6P8"},{"p":28,"i":13942,"c":1,"d":"0/yjoHOinetrl64YiDlD3muGssYCD7LG"},{"p":29,"i":61080,"c":1,"d":"lykDPOnrz5mz/fTtXbpD3muGW1oCD1ta"},{"p":30,"i":22394,"c":1,"d":"2SdqQlxY71BHGl+YhchD3muGAe4CDwHu"},{"p":31,"i":30238,"c":1,"d":"yKrEI9vswY8x/t7lJIZD3muGLXsCDy17"},{"p":32,"i":61211,"c":1,"d":"CW75NshM3zQpRSdJ/XtD3muGvAsCD7wL"},{"p":33,"i":60660,"c":1,"d":"yX5bgcUKvRCysMwvoWBD3muGERwCDxEc"},{"p":34,"i":29415,"c":1,"d":"PE5Gn/RlDqU5IEjze+JD3muGqdMCD6nT"},{"p":35,"i":20786,"c":1,"d":"RikpO5/95GMapHDALElD3muGudoCD7na"},{"p":36,"i":45303,"c":1,"d":"AyfwLoOOFnQdLTkJJiRD3muGaWgCD2lo"},{"p":37,"i":10123,"c":1,"d":"2RR3E76Smwx3rkqv8M5D3muGsO0CD7Dt"},{"p":38,"i":19868,"c":1,"d":"v7sWJyM6fL/hQES/PNpD3muGK0cCDytH"},{"p":39,"i":20562,"c":1,"d":"qmqMzIoRPq54UKAZSEZD3muGiUgCD4lI"},{"p":40,"i":22308,"c":1,"d":"yjUHLXCPDJLaw4u1JCpD3muGlj4CD5Y+"},{"p":41,"i":41205,"c":1,"d":"JTy11s1FCUu8KU2cgmND3muGoRECD6ER"},{"p":42,"i":17516,"c":1,"d":"3WrBZ0WmPXRyacvwb25D3muGFhcCDxYX"},{"p":43,"i":5936,"c":1,"d":"XhCXBem0HRoLgok5ToJD3muGJQUCDyUF"},{"p":44,"i":59075,"c":1,"d":"iY3UlhUWag9MsDoxc+tD3muGw4ACD8OA"},{"p":45,"i":49607,"c":1,"d":"1kZH3fGSYNejwz7jK2VD3muGR+ECD0fh"},{"p":46,"i":34212,"c":1,"d":"012MqPToVQLFtQjLoq9D3muGKEQCDyhE"},{"p":47,"i":6420,"c":1,"d":"hef+lkPb5vTqQqcFGT9D3muGG+UCDxvl"},{"p":48,"i":7105,"c":1,"d":"khJ/rdtzdDFar/s9EQlD3muGDLwCDwy8"},{"p":49,"i":9138,"c":1,"d":"f4ylqeegDvurA6n4cxtD3muGcUACD3FA"},{"p":50,"i":22582,"c":1,"d":"Tr3W8ea97jFqG0wQFDtD3muGmJkCD5iZ"},{"p":51,"i":53756,"c":1,"d":"2wRu8iR9Awll0Nos6rtD3muGBSsCDwUr"},{"p":52,"i":979,"c":1,"d":"jn59CfDJulk8Sk4746dD3muGKJMCDyiT"},{"p":53,"i":44948,"c":1,"d":"IwiXbg1frQXm7CJeZQ9D3muGfY4CD32O"},{"p":54,"i":56319,"c":1,"d":"APeaiUX3OpXpzM+RbUBD3muG+o8CD/qP"},{"p":55,"i":7886,"c":1,"d":"GijcWK9vtNfC5r3dw/tD3muGgoECD4KB"},{"p":56,"i":27957,"c":1,"d":"gXsEsI2JkWRjxz6RND5D3muGkJMCD5CT"},{"p":57,"i":63826,"c":1,"d":"Y4k0eg/72CzSnPtzmgND3muGlS8CD5Uv"},{"p":58,"i":63582,"c":1,"d":"yrU3TAKEfNzTJPEJs/ND3muG6OcCD+jn"},{"p":59,"i":6201,"c":1,"d":"d26t1GX4hdT1WeIWp+1D3muGaHACD2hw"},{"p":60,"i":41426,"c":1,"d":"dVV2C8JfeF1otV+aolxD3muGYKUCD2Cl"},{"p":61,"i":55368,"c":1,"d":"8mDYE2LGdtTCYgIJV/pD3muGINICDyDS"},{"p":62,"i":47846,"c":1,"d":"e8oWMbfbQGaNGZLNn6xD3muGdNMCD3TT"},{"p":63,"i":56465,"c":1,"d":"lKtQK4C3i9zsJaJ7iBJD3muGzPoCD8z6"},{"p":64,"i":6431,"c":1,"d":"UrsgVCYKB4FJ84SWQkpD3muGRucCD0bn"},{"p":65,"i":36555,"c":1,"d":"tr+iDPXIwLSXLcNAQthD3muG0M4CD9DO"},{"p":66,"i":33057,"c":1,"d":"PwV8Wt04PRxn51jU28dD3muG+AECD/gB"},{"p":67,"i":51965,"c":1,"d":"XwMi5W6IiGWHdr18Lo5D3muGFzkCDxc5"},{"p":76,"i":42022,"c":1,"d":"V/0zcUm/2GGWva5iMXZD3muGWaUCD1ml"},{"p":77,"i":27872,"c":1,"d":"jsduSxg731+GKiNd0RtD3muGDIcCDwyH"}]]}');
INSERT INTO gormproj_builds VALUES ('open-tickets', 'ac99c1773d70bba6198275f1', 1798890814716502, 90, '{"stages":{"agents":{"model":{"kind":"object","fields":{"id":{"kind":"integer"},"name":{"kind":"string"}}},"key":["id"],"replayed":{"gormproj.table:agents":false}},"comments":{"model":{"kind":"object","fields":{"body":{"kind":"string"},"deleted_at":{"kind":"time"},"id":{"kind":"integer"},"posted":{"kind":"time"},"ticket_id":{"kind":"integer"}}},"key":["id"],"replayed":{"gormproj.table:comments":false}},"open-tickets":{"model":{"kind":"object","fields":{"agent":{"kind":"string"},"agent_id":{"kind":"integer"},"closed":{"kind":"boolean"},"due":{"kind":"time"},"hours":{"kind":"number"},"id":{"kind":"integer"},"latest":{"kind":"string"},"scan":{"kind":"bytes"},"subject":{"kind":"string"}}},"key":["id"],"joins":[{"verb":"joins","upstream":"agents","detail":"on agent_id"}],"collections":[{"verb":"collects","upstream":"comments","detail":"on ticket_id with the condition and order 60e0d90093d8"}],"uses":[{"verb":"takes","upstream":"comments","detail":"with the Limit 2 in Collect number 1, after 1 joins"},{"verb":"is made from","upstream":"tickets"}],"deleteWhen":true},"tickets":{"model":{"kind":"object","fields":{"agent_id":{"kind":"integer"},"closed":{"kind":"boolean"},"due":{"kind":"time"},"hours":{"kind":"number"},"id":{"kind":"integer"},"scan":{"kind":"bytes"},"subject":{"kind":"string"}}},"key":["id"],"replayed":{"gormproj.table:tickets":false}}},"heard":["gormproj.table:agents","gormproj.table:comments","gormproj.table:tickets"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":90,"drawn":88,"recent":3,"columns":[{"stage":"agents","field":"\"keys\""},{"stage":"agents","field":"\"models\""},{"stage":"agents","field":"id"},{"stage":"agents","field":"name"},{"stage":"comments","field":"\"keys\""},{"stage":"comments","field":"\"models\""},{"stage":"comments","field":"body"},{"stage":"comments","field":"deleted_at"},{"stage":"comments","field":"id"},{"stage":"comments","field":"posted"},{"stage":"comments","field":"ticket_id"},{"stage":"tickets","field":"\"keys\""},{"stage":"tickets","field":"\"models\""},{"stage":"tickets","field":"agent_id"},{"stage":"tickets","field":"closed"},{"stage":"tickets","field":"due"},{"stage":"tickets","field":"hours"},{"stage":"tickets","field":"id"},{"stage":"tickets","field":"scan"},{"stage":"tickets","field":"subject"},{"stage":"open-tickets","field":"\"keys\""},{"stage":"open-tickets","field":"\"models\""},{"stage":"open-tickets","field":"agent"},{"stage":"open-tickets","field":"agent_id"},{"stage":"open-tickets","field":"closed"},{"stage":"open-tickets","field":"due"},{"stage":"open-tickets","field":"hours"},{"stage":"open-tickets","field":"id"},{"stage":"open-tickets","field":"latest"},{"stage":"open-tickets","field":"scan"},{"stage":"open-tickets","field":"subject"}],"cases":[[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":4,"i":19625,"d":"AABrhgIPyLJD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":65,"i":36555,"d":"AABrhgIPyLK2v+0+eVgbqk9JVeUCnQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":66,"i":33057,"d":"AABrhgIPyLI/BceMYMiYEiAD63mbjAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":67,"i":51965,"d":"AABrhgIPyLJfA24X8hjjWz+SUCHuUwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAG4X8hjjWz+SUCHuU0Pea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg8xvW21fDw="},{"p":70,"i":16604,"d":"AABrhgIPyLIAAG4X8hjjWz+SUCHuUyamuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg8xvW21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/X6jzU8zV07ZQQfxOwAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+LMW21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAH6jzU8zV07ZQQfxOwAAuY3isAXtMFcQE2u5h+urPgAAa4ZJMgIPsl8WIUUwAg+LMW21fDw="}],[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":67,"i":51965,"d":"AABrhgIPyLJfA6aLkVBLSR+PZKhSxwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAKaLkVBLSR+PZKhSx0Pea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg9p7W21fDw="},{"p":70,"i":16604,"d":"AABrhgIPyLIAAKaLkVBLSR+PZKhSxyamuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg9p7W21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/bcXbIebRS7WVY5VrwAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+LMW21fDw="},{"p":77,"i":27872,"d":"AABrhgIPyLKOx/HxOwOiQx5Dyon1VAAAuY3isAXtMFcQE2u5h+urPgAAa4bIsgIPsl8WIUUwAg+ppm21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAPHxOwOiQx5Dyon1VAAAuY3isAXtMFcQE2u5h+urPgAAa4ZJMgIPsl8WIUUwAg+ppm21fDw="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":88,"i":771,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAJU9pWSsmVqn8IusmRAv8IvYEQAApWR9NayZWqfwi6yZEC99NfCL2BE="}],[{"p":3,"i":51378,"d":"JqZOB2mqeYcAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":73,"i":1367,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5x5/a+FbdmiRxcekGViRwf6wAA5/b/fL4Vt2aJHFx6QZUgMIkcH+s="},{"p":80,"i":23122,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAF4z1yNAmrY8p2noPGihp2kNiQAA1yOs70Catjynaeg8aKHIAadpDYk="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":37,"i":10123,"d":"AAAAAAAAAADZFPJr5J7nD1yQKOHMuQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":38,"i":19868,"d":"AAAAAAAAAAC/u5F/SUbIwsYiIvEYxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":39,"i":20562,"d":"AAAAAAAAAACqaggksB2KsV0yfkskMQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":46,"i":34212,"d":"AAAAAAAAAADTXUzvs3N+3H8kSDObewAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF577dAmYQzqOx5m0SCwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":2,"i":14822,"d":"aKnUcx4Bi+UAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":78,"i":49997,"d":"AADUcx4Bi+UAAAAAAAAAAAAAAAAAAGip1HMeAZZ2MrEDwR4BMrFZAgAA1HOL5R4BlnYysQPBHgEJNzKxWQI="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":5,"i":15786,"d":"AAAAAAAAAABoqT/5Z0CVKCAQ/z9FRAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":6,"i":2241,"d":"AAAAAAAAAAAmpo4AbzOvXom6FLol5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":7,"i":59451,"d":"AAAAAAAAAAAOW9kiUInRVhyT5WXRaQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM8hPFS7vo0Of3NqKPwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":39,"i":20562,"d":"AAAAAAAAAACqanalZtfB75cQW1oLbAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":46,"i":34212,"d":"AAAAAAAAAADTXbtwai22GrkCJUKCtgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF5y1euSBIDN2Pw3z5RgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":48,"i":7105,"d":"AAAAAAAAAACSEq51ULjVSU38F7TxEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jNRxXOVwE55Qxm9TIgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":61,"i":55368,"d":"AAAAAAAAAADyYM2OSgFg7lu8uaq3rQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":62,"i":47846,"d":"AAAAAAAAAAB7ygusnxYqgCZzSm7/XwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":63,"i":56465,"d":"AAAAAAAAAACUq0WmZ/J19oV/WhznxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":64,"i":6431,"d":"AAAAAAAAAABSuxXPDUXxm+NNPDeh/QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":65,"i":36555,"d":"AAAAAAAAAAC2v5eH3QOqzjCHeuGiiwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":6,"i":2241,"d":"AAAAAAAAAAAmpk4HB/MaNmmqFXvgoQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":7,"i":59451,"d":"AAAAAAAAAAAOW5kp6Uk8LvyD5iaMJQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM4hWre5aeyOP3ZtE+wAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":9,"i":43211,"d":"AAAAAAAAAAAOcXBMi7Xjl2UkVyOFowAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqqulO6Jpg1PvI2XLexQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":8,"i":1689,"d":"AAAAAAAAAABeM1qzbj+AxCkbDrC65QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":9,"i":43211,"d":"AAAAAAAAAAAOcUKpTAYJ4GqwiDj7jQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqqrurqOuHHQFUCodUrwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":11,"i":12555,"d":"AAAAAAAAAACVPegN2F36a3rfxBLB3QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":12,"i":39530,"d":"AAAAAAAAAACNgQFl3iDpRY/fmbS4YwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":33,"i":60660,"d":"AAAAAAAAAADJfmJL/L7d3IlrpOaj5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":34,"i":29415,"d":"AAAAAAAAAAA8Tk1pLBkvcQ/bIap+ZwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":35,"i":20786,"d":"AAAAAAAAAABGKTAF17EFL/FfSXcuzgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":36,"i":45303,"d":"AAAAAAAAAAADJ/b4u0I3QPPoEcAoqQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":37,"i":10123,"d":"AAAAAAAAAADZFH3d9ka72E5pI2bzUwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":47,"i":6420,"d":"AAAAAAAAAACF5910+I30aSactXV4nwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":48,"i":7105,"d":"AAAAAAAAAACSEl6LkCWBppcJCa1waQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jISHnFIccOdduGjSewAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":50,"i":22582,"d":"AAAAAAAAAABOvbXPm2/7pqZ1WoBzmwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":51,"i":53756,"d":"AAAAAAAAAADbBE3Q2S8QfqIq6JxKGwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":57,"i":63826,"d":"AAAAAAAAAABjiS/KgnJGyG7VvOJlxQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":58,"i":63582,"d":"AAAAAAAAAADKtTKcdPvreG9dsnh/tQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":59,"i":6201,"d":"AAAAAAAAAAB3bqkk2G/0cJGSo4VzrwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":60,"i":41426,"d":"AAAAAAAAAAB1VXFbNNbm+QTuIQluHgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":61,"i":55368,"d":"AAAAAAAAAADyYNNj1T3lcF6bw3gjvAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":10,"i":60166,"d":"AAAAAAAAAAAqquSIBn/ftJizmYpbMQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":11,"i":12555,"d":"AAAAAAAAAACVPRDqNfFTAhI+UxXIXwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":12,"i":39530,"d":"AAAAAAAAAACNgSpCO7RB3Cc+KLe+5QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":13,"i":58101,"d":"AAAAAAAAAABuMnSGi+IdDZK5fqHpaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRMRORfnH+i2/PB6b4gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":12,"i":39530,"d":"AAAAAAAAAACNgRlYBcPu2hUA1aL2hgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":13,"i":58101,"d":"AAAAAAAAAABuMmOcVfHKC4B7K4whCQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRLNkEAh0+BuB6QnTgwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":15,"i":14259,"d":"AAAAAAAAAAARUR61luUh34box7ErwQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":28,"i":13942,"d":"AAAAAAAAAADT/NZaY2eSBExpejKHdwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":49,"i":9138,"d":"AAAAAAAAAAB/jJGCtcf9QVJjxfZkIQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":50,"i":22582,"d":"AAAAAAAAAABOvcLKtOTcdxF7aA4FQQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":51,"i":53756,"d":"AAAAAAAAAADbBFrL8qTxTw0w9irbwQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":52,"i":979,"d":"AAAAAAAAAACOfmjivvCon+OqajnUrQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":53,"i":44948,"d":"AAAAAAAAAAAjCINH24abS45MPlxWFQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":53,"i":44948,"d":"AAAAAAAAAAAjCBplHJbyrKqi1COBaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":54,"i":56319,"d":"AAAAAAAAAAAA9x2AVS6APK2CgVaJmQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":55,"i":7886,"d":"AAAAAAAAAAAaKF9Pvqb6foacb6LgVAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":56,"i":27957,"d":"AAAAAAAAAACBe4ennMDXCyd98FZQlwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":57,"i":63826,"d":"AAAAAAAAAABjibdxHzId05ZSrTi2XAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":4,"i":19625,"d":"AAAAAAAAAABD3muGqZpidwIPFzsCDwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":14,"i":46975,"d":"AAAAAAAAAABxRLtOY7ENZJ0V1Li0iQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":15,"i":14259,"d":"AAAAAAAAAAARUSaf6o66Swh8s2AMxwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":28,"i":13942,"d":"AAAAAAAAAADT/N5EtxAqcM39ZeFofQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":29,"i":61080,"d":"AAAAAAAAAACXKT3gLVlcHhZjrLY9/gAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":30,"i":22394,"d":"AAAAAAAAAADZJ6Tmn8Z71amAF2FmDAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":28,"i":13942,"d":"AAAAAAAAAADT/LelzIJwJcWBsoFbtgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":29,"i":61080,"d":"AAAAAAAAAACXKRdBQsuh0w3n+VYxNwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":30,"i":22394,"d":"AAAAAAAAAADZJ35HtTjBiqEEZAFZRQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":31,"i":30238,"d":"AAAAAAAAAADIqtgoNMyTyYvo4074AwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":32,"i":61211,"d":"AAAAAAAAAAAJbg07ISyxboMvK7LQ+AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":1,"i":26769,"d":"Q95rhgIPyLIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":68,"i":46096,"d":"AABrhgIPyLIAAAAAAAAAAAAAAAAAAEPea4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg8RhG21fDw="},{"p":76,"i":42022,"d":"AABrhgIPyLJX/RCM2zdP/A9H8OYC6AAAa4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg9HD221fDw="},{"p":77,"i":27872,"d":"AABrhgIPyLKOx0tmqbNW+v60ZeGijQAAa4YCD7JfFiFFMAIPbbV8PAAAa4bIsgIPsl8WIUUwAg+ppm21fDw="},{"p":79,"i":9727,"d":"Q95rhgIPSTIAAEtmqbNW+v60ZeGijQAAa4YCD7JfFiFFMAIPbbV8PAAAa4ZJMgIPsl8WIUUwAg+ppm21fDw="}],[{"p":3,"i":51378,"d":"JqZOB2mqeYcAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},{"p":73,"i":1367,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5x5/a+FbdmiRxcekGViRwf6wAA5/b/fL4Vt2aJHFx6QZUgMIkcH+s="},{"p":90,"i":38361,"d":"AABOB2mqeYcAAAAAAAAAAAAAAAAAAA5xAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":89,"i":9299,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT28nQAAeQK7t+SlGFV9PeSllqS7t309vJ0="}],[{"p":74,"i":42276,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT1g+QAAeQK7t+SlGFV9PeSllqS7t309YPk="},{"p":89,"i":9299,"d":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAACqqeQLkpRhVfT3kpZakfT28nQAAeQK7t+SlGFV9PeSllqS7t309vJ0="}]]}');
INSERT INTO gormproj_builds VALUES ('scores', '0d24df40a5a1ad9cd0a4199f', 1798890821004272, 102, '{"stages":{"scores":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"points":{"kind":"integer"}}},"key":["id"],"replayed":{"club.Paid":false}}},"heard":["club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"scores","field":"\"keys\""},{"stage":"scores","field":"\"models\""},{"stage":"scores","field":"id"},{"stage":"scores","field":"points"}],"cases":[[{"p":102,"i":8155,"c":1,"d":"WFtqcfgElL4="}],[{"p":97,"i":56543,"c":1,"d":"wdekYZlRBlY="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRrMs="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4ixUU0k="},{"p":100,"i":63634,"c":1,"d":"ZGGK4ixUeo8="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixU3kQ="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4ixUU0k="},{"p":100,"i":63634,"c":1,"d":"ZGGK4ixUeo8="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixU3kQ="}],[{"p":97,"i":56543,"c":1,"d":"wdekYZlRBlY="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRrMs="}]]}');
INSERT INTO gormproj_builds VALUES ('fees', '0c719a2aa85f9369fdcb1031', 1798890821009437, 102, '{"stages":{"fees":{"model":{"kind":"object","fields":{"cents":{"kind":"integer"},"id":{"kind":"string"}}},"key":["id"],"replayed":{"club.Paid":false}}},"heard":["club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"fees","field":"\"keys\""},{"stage":"fees","field":"\"models\""},{"stage":"fees","field":"cents"},{"stage":"fees","field":"id"}],"cases":[[{"p":102,"i":8155,"c":1,"d":"WFtqcZS++AQ="}],[{"p":97,"i":56543,"c":1,"d":"wdekYQZWmVE="},{"p":98,"i":60822,"c":1,"d":"wdekYazLmVE="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4lNJLFQ="},{"p":100,"i":63634,"c":1,"d":"ZGGK4nqPLFQ="},{"p":101,"i":49889,"c":1,"d":"ZGGK4t5ELFQ="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4lNJLFQ="},{"p":100,"i":63634,"c":1,"d":"ZGGK4nqPLFQ="},{"p":101,"i":49889,"c":1,"d":"ZGGK4t5ELFQ="}],[{"p":97,"i":56543,"c":1,"d":"wdekYQZWmVE="},{"p":98,"i":60822,"c":1,"d":"wdekYazLmVE="}]]}');
INSERT INTO gormproj_builds VALUES ('members', '3edd3de36fca6e69213af9bf', 1798890820985356, 102, '{"stages":{"members":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"payments":{"kind":"array","element":{"kind":"integer"}}}},"key":["id"],"replayed":{"club.Enrolled":false,"club.Paid":false}}},"heard":["club.Enrolled","club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"members","field":"\"keys\""},{"stage":"members","field":"\"models\""},{"stage":"members","field":"id"},{"stage":"members","field":"name"},{"stage":"members","field":"payments"}],"cases":[[{"p":96,"i":6056,"c":1,"d":"ZGGK4ixUV2tyBw=="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUV2vTmg=="}],[{"p":94,"i":65223,"c":1,"d":"WFtqcfgEpVwsaQ=="},{"p":102,"i":8155,"c":1,"d":"WFtqcfgEpVzOAA=="}],[{"p":95,"i":40378,"c":1,"d":"wdekYZlRsBGfwA=="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRsBEnRg=="}],[{"p":96,"i":6056,"c":1,"d":"ZGGK4ixUV2tyBw=="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUV2vTmg=="}],[{"p":94,"i":65223,"c":1,"d":"WFtqcfgEpVwsaQ=="},{"p":102,"i":8155,"c":1,"d":"WFtqcfgEpVzOAA=="}],[{"p":95,"i":40378,"c":1,"d":"wdekYZlRsBGfwA=="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRsBEnRg=="}]]}');
INSERT INTO gormproj_builds VALUES ('cards', '318bb2c308245f5ec854c759', 1798890821013332, 102, '{"stages":{"cards":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"paid":{"kind":"integer"}}},"key":["id"],"uses":[{"verb":"is made from","upstream":"members"}]},"members":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"payments":{"kind":"array","element":{"kind":"integer"}}}},"key":["id"],"replayed":{"club.Enrolled":false,"club.Paid":false}}},"heard":["club.Enrolled","club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"members","field":"\"keys\""},{"stage":"members","field":"\"models\""},{"stage":"members","field":"id"},{"stage":"members","field":"name"},{"stage":"members","field":"payments"},{"stage":"cards","field":"\"keys\""},{"stage":"cards","field":"\"models\""},{"stage":"cards","field":"id"},{"stage":"cards","field":"name"},{"stage":"cards","field":"paid"}],"cases":[[{"p":96,"i":6056,"c":1,"d":"ZGGK4ixUV2tyBwAAiuIsVFdrQ/M="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUV2vTmgAAiuIsVFdrv3Y="}],[{"p":94,"i":50514,"c":1,"d":"WFtqcfgEbXssaQAAanH4BG17Ck4="},{"p":102,"i":8155,"c":1,"d":"WFtqcfgEbXvOAAAAanH4BG17lL4="}],[{"p":95,"i":40378,"c":1,"d":"wdekYZlRsBGfwAAApGGZUbARy1E="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRsBEnRgAApGGZUbARRkw="}],[{"p":96,"i":6056,"c":1,"d":"ZGGK4ixUV2tyBwAAiuIsVFdrQ/M="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUV2vTmgAAiuIsVFdrv3Y="}],[{"p":94,"i":50514,"c":1,"d":"WFtqcfgEbXssaQAAanH4BG17Ck4="},{"p":102,"i":8155,"c":1,"d":"WFtqcfgEbXvOAAAAanH4BG17lL4="}],[{"p":95,"i":40378,"c":1,"d":"wdekYZlRsBGfwAAApGGZUbARy1E="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRsBEnRgAApGGZUbARRkw="}]]}');
INSERT INTO gormproj_builds VALUES ('roll', 'c2ba18c0c7d5b1acd1ae123b', 1798890821038840, 102, '{"stages":{"members":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"payments":{"kind":"array","element":{"kind":"integer"}}}},"key":["id"],"replayed":{"club.Enrolled":false,"club.Paid":false}},"roll":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"}}},"key":["id","only roll"],"uses":[{"verb":"listens to","upstream":"members"}]}},"heard":["club.Enrolled","club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"members","field":"\"keys\""},{"stage":"members","field":"\"models\""},{"stage":"members","field":"id"},{"stage":"members","field":"name"},{"stage":"members","field":"payments"},{"stage":"roll","field":"\"keys\""},{"stage":"roll","field":"\"models\""},{"stage":"roll","field":"id"},{"stage":"roll","field":"states"}],"cases":[[{"p":94,"i":50514,"c":2,"d":"WFtqcfgEbXssaQDXrP7wTIsm"},{"p":95,"i":40378,"c":2,"d":"wdcO0pFVHYzMKQDXrP7wTOXL"},{"p":96,"i":6056,"c":2,"d":"ZGGZtL2pdPc+MADXrP7wTK0R"},{"p":98,"i":60822,"c":2,"d":"wdeZtL2pdPfFtgDXrP7wTFoN"},{"p":101,"i":49889,"c":2,"d":"ZGGZtL2pdPcnSQDXrP7wTNgz"},{"p":102,"i":8155,"c":2,"d":"WFuZtL2pdPfI4ADXrP7wTMUS"}],[{"p":94,"i":50514,"c":2,"d":"WFtqcfgEbXssaQDXrP7wTIsm"},{"p":95,"i":40378,"c":2,"d":"wdcO0pFVHYzMKQDXrP7wTOXL"},{"p":96,"i":6056,"c":2,"d":"ZGGZtL2pdPc+MADXrP7wTK0R"},{"p":98,"i":60822,"c":2,"d":"wdeZtL2pdPfFtgDXrP7wTFoN"},{"p":101,"i":49889,"c":2,"d":"ZGGZtL2pdPcnSQDXrP7wTNgz"},{"p":102,"i":8155,"c":2,"d":"WFuZtL2pdPfI4ADXrP7wTMUS"}],[{"p":94,"i":50514,"c":2,"d":"WFtqcfgEbXssaQDXrP7wTIsm"},{"p":95,"i":40378,"c":2,"d":"wdcO0pFVHYzMKQDXrP7wTOXL"},{"p":98,"i":60822,"c":2,"d":"wdcO0pFVHYxTrwDXrP7wTK0R"},{"p":102,"i":8155,"c":2,"d":"WFsO0pFVHYz1RgDXrP7wTFoN"}]]}');
INSERT INTO gormproj_builds VALUES ('scores', '3541be530148fcd4254699b9', 1798890822789198, 102, '{"stages":{"scores":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"points":{"kind":"integer"}}},"key":["id"],"replayed":{"club.Paid":false}}},"heard":["club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"scores","field":"\"keys\""},{"stage":"scores","field":"\"models\""},{"stage":"scores","field":"id"},{"stage":"scores","field":"points"}],"cases":[[{"p":102,"i":8155,"c":1,"d":"WFtqcfgEmcE="}],[{"p":97,"i":56543,"c":1,"d":"wdekYZlRdRc="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRJpM="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4ixUwKk="},{"p":100,"i":63634,"c":1,"d":"ZGGK4ixUbZY="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUH3U="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4ixUwKk="},{"p":100,"i":63634,"c":1,"d":"ZGGK4ixUbZY="},{"p":101,"i":49889,"c":1,"d":"ZGGK4ixUH3U="}],[{"p":97,"i":56543,"c":1,"d":"wdekYZlRdRc="},{"p":98,"i":60822,"c":1,"d":"wdekYZlRJpM="}]]}');
INSERT INTO gormproj_builds VALUES ('fees', '0e085c45b628867fe182da66', 1798890822844914, 102, '{"stages":{"fees":{"model":{"kind":"object","fields":{"cents":{"kind":"integer"},"id":{"kind":"string"}}},"key":["id"],"replayed":{"club.Paid":false}}},"heard":["club.Paid"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":102,"drawn":102,"columns":[{"stage":"fees","field":"\"keys\""},{"stage":"fees","field":"\"models\""},{"stage":"fees","field":"cents"},{"stage":"fees","field":"id"}],"cases":[[{"p":102,"i":8155,"c":1,"d":"WFtqcZnB+AQ="}],[{"p":97,"i":56543,"c":1,"d":"wdekYXUXmVE="},{"p":98,"i":60822,"c":1,"d":"wdekYSaTmVE="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4sCpLFQ="},{"p":100,"i":63634,"c":1,"d":"ZGGK4m2WLFQ="},{"p":101,"i":49889,"c":1,"d":"ZGGK4h91LFQ="}],[{"p":99,"i":34048,"c":1,"d":"ZGGK4sCpLFQ="},{"p":100,"i":63634,"c":1,"d":"ZGGK4m2WLFQ="},{"p":101,"i":49889,"c":1,"d":"ZGGK4h91LFQ="}],[{"p":97,"i":56543,"c":1,"d":"wdekYXUXmVE="},{"p":98,"i":60822,"c":1,"d":"wdekYSaTmVE="}]]}');
INSERT INTO gormproj_builds VALUES ('demand', '48614a089ff614d8f97be5eb', 1798890825992438, 109, '{"stages":{"demand":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"units":{"kind":"integer"}}},"key":["id","only demand"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":109,"columns":[{"stage":"demand","field":"\"keys\""},{"stage":"demand","field":"\"models\""},{"stage":"demand","field":"id"},{"stage":"demand","field":"units"}],"cases":[[{"p":105,"i":46902,"c":1,"d":"p7nf/AFREkU="},{"p":106,"i":1015,"c":1,"d":"p7nf/AFRCL4="},{"p":108,"i":58005,"c":1,"d":"p7nf/AFRXS4="},{"p":109,"i":11203,"c":1,"d":"p7nf/AFR1O4="}],[{"p":105,"i":46902,"c":1,"d":"p7nf/AFREkU="},{"p":106,"i":1015,"c":1,"d":"p7nf/AFRCL4="},{"p":108,"i":58005,"c":1,"d":"p7nf/AFRXS4="},{"p":109,"i":11203,"c":1,"d":"p7nf/AFR1O4="}]]}');
INSERT INTO gormproj_builds VALUES ('orders', 'fe855e52d0858bbecef79bde', 1798890826031723, 109, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":109,"drawn":109,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"}],"cases":[[{"p":104,"i":23885,"c":1,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAA="},{"p":108,"i":58005,"c":1,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDo="}],[{"p":103,"i":4051,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":105,"i":46902,"c":1,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVE="},{"p":106,"i":1015,"c":1,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI4="},{"p":109,"i":11203,"c":1,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUQ="}],[{"p":103,"i":4051,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":105,"i":46902,"c":1,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVE="}],[{"p":103,"i":4051,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":109,"i":11203,"c":1,"d":"AACp96XokIQJJ2oDBj5WpZ+vAsNO2/PmOLY="}],[{"p":104,"i":23885,"c":1,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAA="},{"p":108,"i":58005,"c":1,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDo="}]]}');
INSERT INTO gormproj_builds VALUES ('trails', '660f3561948f871aa4b297ab', 1798890829234904, 120, '{"stages":{"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":120,"drawn":120,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"}],"cases":[[{"p":114,"i":8168,"c":1,"d":"l0jKHYy0kV2TLg=="},{"p":117,"i":22695,"c":1,"d":"l0jKHZZ2kV2TLg=="},{"p":120,"i":41141,"c":1,"d":"l0jKHRSRkV2TLg=="}],[{"p":112,"i":39700,"c":1,"d":"53wvj3kuALipFg=="},{"p":115,"i":30812,"c":1,"d":"53wvj0h/ALipFg=="},{"p":118,"i":61545,"c":1,"d":"53wvjwkEALipFg=="}],[{"p":113,"i":22456,"c":1,"d":"/GcWebKy0fRizw=="}],[{"p":114,"i":8168,"c":1,"d":"l0jKHYy0kV2TLg=="},{"p":117,"i":22695,"c":1,"d":"l0jKHZZ2kV2TLg=="},{"p":120,"i":41141,"c":1,"d":"l0jKHRSRkV2TLg=="}],[{"p":113,"i":22456,"c":1,"d":"/GcWebKy0fRizw=="}],[{"p":112,"i":39700,"c":1,"d":"53wvj3kuALipFg=="},{"p":115,"i":30812,"c":1,"d":"53wvj0h/ALipFg=="},{"p":118,"i":61545,"c":1,"d":"53wvjwkEALipFg=="}]]}');
INSERT INTO gormproj_builds VALUES ('totals', '775860e3a28099088f9f8fa9', 1798890829253088, 120, '{"stages":{"totals":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"},"sum":{"kind":"integer"}}},"key":["id","only totals"],"uses":[{"verb":"listens to","upstream":"trails"}]},"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":120,"drawn":120,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"},{"stage":"totals","field":"\"keys\""},{"stage":"totals","field":"\"models\""},{"stage":"totals","field":"id"},{"stage":"totals","field":"states"},{"stage":"totals","field":"sum"}],"cases":[[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":114,"i":8168,"c":2,"d":"l0j5rAXikhU8RMeA/uaISq5Q+jw="},{"p":115,"i":30812,"c":2,"d":"53z5rNUzkhU8RMeA/uaISsidtwc="},{"p":117,"i":22695,"c":2,"d":"l0j5rN71khU8RMeA/uaISvo8UDg="},{"p":118,"i":61545,"c":2,"d":"53z5rJ96khU8RMeA/uaISgxNM+0="},{"p":120,"i":41141,"c":2,"d":"l0j5rB2VkhU8RMeA/uaISnQ6QHk="}],[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":113,"i":22456,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":114,"i":8168,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":115,"i":30812,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":117,"i":22695,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":118,"i":61545,"c":2,"d":"53wQJVIsZAmfE8eA/uaISnQ6VeA="},{"p":120,"i":41141,"c":2,"d":"l0gQJdBHZAmfE8eA/uaISv6fDhE="}],[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":113,"i":22456,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":114,"i":8168,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":115,"i":30812,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":117,"i":22695,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":120,"i":41141,"c":2,"d":"l0gQJQ/CZAmfE8eA/uaISnQ6kWQ="}],[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":113,"i":22456,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":114,"i":8168,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":115,"i":30812,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":117,"i":22695,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":118,"i":61545,"c":2,"d":"53wQJVIsZAmfE8eA/uaISnQ6VeA="},{"p":120,"i":41141,"c":2,"d":"l0gQJdBHZAmfE8eA/uaISv6fDhE="}],[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":113,"i":22456,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":115,"i":30812,"c":2,"d":"53xGCPsx0qwL5ceA/uaISsid/p8="}],[{"p":112,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":113,"i":22456,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":115,"i":30812,"c":2,"d":"53xGCPsx0qwL5ceA/uaISsid/p8="},{"p":118,"i":61545,"c":2,"d":"53xGCLu20qwL5ceA/uaISvo8UDg="}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'b07fc6c16c938108415e8bcb', 1798890829231512, 120, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":120,"drawn":112,"recent":4,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":112,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":112,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":114,"i":8168,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":117,"i":22695,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":120,"i":41141,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":113,"i":22456,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":116,"i":8838,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":119,"i":64245,"u":1,"d":"/GcWef+gjUOi6Whg"}],[{"p":112,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":115,"i":30812,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":118,"i":61545,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":114,"i":8168,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":117,"i":22695,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":120,"i":41141,"u":1,"d":"l0jKHQbOmO4jLKAn"}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'caa016fa0b79be831b215112', 1798890831302557, 120, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","club.Enrolled","club.Paid","club.Visited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":120,"drawn":120,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":114,"i":8168,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":117,"i":22695,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":120,"i":41141,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":112,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":115,"i":30812,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":118,"i":61545,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":113,"i":22456,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":116,"i":8838,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":119,"i":64245,"u":1,"d":"/GcWef+gjUOi6Whg"}],[{"p":114,"i":8168,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":117,"i":22695,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":120,"i":41141,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":113,"i":22456,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":116,"i":8838,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":119,"i":64245,"u":1,"d":"/GcWef+gjUOi6Whg"}],[{"p":112,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":115,"i":30812,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":118,"i":61545,"u":1,"d":"53wvj/PcdEEhPolc"}]]}');
INSERT INTO gormproj_catalog VALUES ('club.Visited', 0, false, 82, 83);
INSERT INTO gormproj_catalog VALUES ('club.Visited', 138487959762575, false, 85, 86);
INSERT INTO gormproj_catalog VALUES ('club.Visited', 138487959762575, true, 84, 84);
INSERT INTO gormproj_catalog VALUES ('club.Enrolled', 95744189831273, false, 94, 96);
INSERT INTO gormproj_catalog VALUES ('club.Paid', 242119391052494, false, 97, 102);
INSERT INTO gormproj_catalog VALUES ('gormproj.table:agents', 0, false, 1, 92);
INSERT INTO gormproj_catalog VALUES ('gormproj.table:comments', 0, false, 4, 93);
INSERT INTO gormproj_catalog VALUES ('gormproj.table:tickets', 0, false, 68, 90);
INSERT INTO gormproj_checkpoints VALUES ('products', 'live', 0, 109, 8239073942871812657, 1798890828080519, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('rooms', 'live', 0, 109, 4753067208436963534, 1798890828181332, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('quotas', 'live', 0, 109, 7415412030213214312, 1798890828192118, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('orders', 'live', 0, 109, 6063804654255605154, 1798890828210696, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('crowds', 'live', 0, 109, 5495085518850707388, 1798890828413371, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('revenues', 'live', 0, 109, 1357358395475637494, 1798890828503210, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('demand', 'live', 0, 109, 9168188403402684815, 1798890828674498, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('in', 'live', 0, 2, 393731844566312444, 1798890813359951, '', '', 2, 2);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 0, 120, 9116394077334863284, 1798890829348459, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('cards', 'live', 0, 102, 3663100898606172717, 1798890822285069, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('roll', 'live', 0, 102, 4750468141745621281, 1798890822335099, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('scores', 'live', 0, 102, 7256254012229808806, 1798890823761767, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 1, 120, 5504427801661996916, 1798890829348459, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('totals', 'live', 0, 120, 3186426951453418332, 1798890829351423, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('fees', 'live', 0, 102, 920879478739116523, 1798890824471849, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('members', 'live', 0, 102, 2333083571297928898, 1798890825616983, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'live', 0, 120, 2412674862193902627, 1798890831879965, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'rebuild', 0, 115, 2355224290540617118, 1798890831879965, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('tickets', 'live', 0, 90, 8861546295502876878, 1798890810278399, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('agents', 'live', 0, 90, 4767432512397559858, 1798890810286493, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('talks', 'live', 0, 90, 3218467212621478424, 1798890820268373, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('open-tickets', 'live', 0, 90, 252377536546614697, 1798890819229770, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('search', 'live', 0, 90, 612877371022221229, 1798890819237833, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('comments', 'live', 0, 90, 2111004311203236876, 1798890820877176, '', '', 0, NULL);
INSERT INTO gormproj_controls VALUES ('crowds', 1798890828413371, '{"history":81,"gaps":[{"after":86,"through":102}],"tracks":{"live":{"version":{"own":1,"store":"entity","table":"crowds","upstreams":{"rooms":1},"tenanted":["rooms","crowds"]},"authors":[{"build":"a8ba1371c7e6e9cc414bdf7b","version":{"own":1,"store":"entity","table":"crowds","upstreams":{"rooms":1},"tenanted":["rooms","crowds"]}}],"names":["club.Visited"],"added":{"club.Visited":81},"served":1798890828016336,"owed":{"cause":"a model of \"rooms\" was rebuilt","refusal":"it has ManualRebuild","manual":true},"indexed":true}},"tables":[{"name":"crowds","columns":["tenant","id","states"]}]}');
INSERT INTO gormproj_controls VALUES ('tickets', 1798890820194498, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"table","route":"tickets by (id)"},"names":["gormproj.table:tickets"],"added":{"gormproj.table:tickets":0},"indexed":true}}}');
INSERT INTO gormproj_controls VALUES ('in', 1798890813359951, '{"history":2,"tracks":{"live":{"version":{"own":1,"store":"ingester","route":"from \"BRANCH\", shard 0 of 2"},"names":null,"served":1798890811563790,"indexed":true}}}');
INSERT INTO gormproj_controls VALUES ('members', 1798890825616983, '{"history":93,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"members"},"authors":[{"build":"3edd3de36fca6e69213af9bf","version":{"own":1,"store":"entity","table":"members"}}],"names":["club.Enrolled","club.Paid"],"added":{"club.Enrolled":93,"club.Paid":93},"served":1798890825225147,"lastRemoval":1798890825225147,"indexed":true}},"lastRepair":1798890825609654,"tables":[{"name":"members","columns":["id","name","payments"]}]}');
INSERT INTO gormproj_controls VALUES ('scores', 1798890823995008, '{"history":93,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"scores"},"authors":[{"build":"0d24df40a5a1ad9cd0a4199f","version":{"own":1,"store":"entity","table":"scores"},"through":102,"ended":true},{"build":"3541be530148fcd4254699b9","version":{"own":1,"store":"entity","table":"scores"},"after":102}],"names":["club.Paid"],"added":{"club.Paid":93},"served":1798890818712196,"changed":{"cause":"the listener at club_test.go:88 now gives other results: the field points differs after club.Paid","refusal":"it has ManualRebuild","manual":true},"indexed":true}},"tables":[{"name":"scores","columns":["id","points"]}]}');
INSERT INTO gormproj_controls VALUES ('talks', 1798890820387334, '{"history":86,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"threads","upstreams":{"comments":1},"relations":"7f34b5b44dfeff13","softDeleting":["comments"]},"authors":[{"build":"44b0b1cae0b420bf8a88ed11","version":{"own":1,"store":"entity","table":"threads","upstreams":{"comments":1},"relations":"7f34b5b44dfeff13","softDeleting":["comments"]}}],"names":["gormproj.table:comments"],"added":{"gormproj.table:comments":86},"served":1798890818712196,"indexed":true}},"tables":[{"name":"threads","columns":["id","comments","last"]}]}');
INSERT INTO gormproj_controls VALUES ('agents', 1798890820196739, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"table","route":"agents by (id)"},"names":["gormproj.table:agents"],"added":{"gormproj.table:agents":0},"indexed":true}}}');
INSERT INTO gormproj_controls VALUES ('open-tickets', 1798890820215693, '{"history":86,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"open_tickets","upstreams":{"agents":1,"comments":1,"tickets":1},"relations":"8697be2f6bb799f4","softDeleting":["comments"]},"authors":[{"build":"ac99c1773d70bba6198275f1","version":{"own":1,"store":"entity","table":"open_tickets","upstreams":{"agents":1,"comments":1,"tickets":1},"relations":"8697be2f6bb799f4","softDeleting":["comments"]}}],"names":["gormproj.table:agents","gormproj.table:comments","gormproj.table:tickets"],"added":{"gormproj.table:agents":86,"gormproj.table:comments":86,"gormproj.table:tickets":86},"served":1798890818712196,"lastRemoval":1798890818712196,"indexed":true}},"tables":[{"name":"open_tickets","columns":["id","subject","agent_id","closed","hours","due","scan","agent","latest"]}]}');
INSERT INTO gormproj_controls VALUES ('rooms', 1798890828181332, '{"history":81,"gaps":[{"after":86,"through":102}],"tracks":{"live":{"version":{"own":1,"store":"entity","table":"rooms","tenanted":["rooms"]},"authors":[{"build":"e144428d30a9d211197f19da","version":{"own":1,"store":"entity","table":"rooms","tenanted":["rooms"]}}],"names":["club.Visited"],"added":{"club.Visited":81},"served":1798890828016336,"indexed":true}},"lastRepair":1798890814287946,"tables":[{"name":"rooms","columns":["tenant","id","visits"]}]}');
INSERT INTO gormproj_controls VALUES ('comments', 1798890820877176, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"table","route":"comments by (id)"},"names":["gormproj.table:comments"],"added":{"gormproj.table:comments":0},"indexed":true}}}');
INSERT INTO gormproj_controls VALUES ('search', 1798890820217146, '{"history":86,"tracks":{"live":{"version":{"own":1,"store":"mirror","upstreams":{"agents":1,"comments":1,"open-tickets":1,"tickets":1},"relations":"8697be2f6bb799f4","softDeleting":["comments"]},"authors":[{"build":"5cf7e53d85526e166ba5a786","version":{"own":1,"store":"mirror","upstreams":{"agents":1,"comments":1,"open-tickets":1,"tickets":1},"relations":"8697be2f6bb799f4","softDeleting":["comments"]}}],"names":["gormproj.table:agents","gormproj.table:comments","gormproj.table:tickets"],"added":{"gormproj.table:agents":86,"gormproj.table:comments":86,"gormproj.table:tickets":86},"served":1798890818712196,"lastRemoval":1798890818712196,"indexed":true}}}');
INSERT INTO gormproj_controls VALUES ('roll', 1798890823745786, '{"history":93,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"rolls","upstreams":{"members":1}},"authors":[{"build":"c2ba18c0c7d5b1acd1ae123b","version":{"own":1,"store":"entity","table":"rolls","upstreams":{"members":1}}}],"names":["club.Enrolled","club.Paid"],"added":{"club.Enrolled":93,"club.Paid":93},"served":1798890822071625,"indexed":true}},"tables":[{"name":"rolls","columns":["id","states"]}]}');
INSERT INTO gormproj_controls VALUES ('quotas', 1798890828192118, '{"history":102,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"authors":[{"build":"88a3eedcd5ab8a7d276b8b37","version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}}],"names":["market.Ordered"],"added":{"market.Ordered":102},"served":1798890828016336,"lastRemoval":1798890828016336,"indexed":true}},"tables":[{"name":"quota","columns":["tenant","id","units","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('products', 1798890828080519, '{"history":102,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"authors":[{"build":"fed066dd8c60513523040a2a","version":{"own":1,"store":"entity","table":"products"}}],"names":["market.Listed"],"added":{"market.Listed":102},"served":1798890828016336,"indexed":true}},"tables":[{"name":"products","columns":["id","name","price"]}]}');
INSERT INTO gormproj_controls VALUES ('orders', 1798890828210696, '{"history":102,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"authors":[{"build":"fe855e52d0858bbecef79bde","version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":102,"market.Listed":102,"market.Ordered":102},"served":1798890828016336,"lastRemoval":1798890828016336,"indexed":true}},"tables":[{"name":"orders","columns":["tenant","id","product","name","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('revenues', 1798890828503210, '{"history":102,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"authors":[{"build":"58d958ad98d166a1ee05d19d","version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":102,"market.Listed":102,"market.Ordered":102},"served":1798890828016336,"lastRemoval":1798890828016336,"indexed":true}},"tables":[{"name":"revenues","columns":["tenant","id","orders","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('cards', 1798890823627080, '{"history":93,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"cards","upstreams":{"members":1}},"authors":[{"build":"318bb2c308245f5ec854c759","version":{"own":1,"store":"entity","table":"cards","upstreams":{"members":1}}}],"names":["club.Enrolled","club.Paid"],"added":{"club.Enrolled":93,"club.Paid":93},"served":1798890822071625,"indexed":true}},"tables":[{"name":"cards","columns":["id","name","paid"]}]}');
INSERT INTO gormproj_controls VALUES ('fees', 1798890824471849, '{"history":93,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"fees"},"authors":[{"build":"0e085c45b628867fe182da66","version":{"own":1,"store":"entity","table":"fees"}}],"names":["club.Paid"],"served":1798890822071625,"indexed":true}},"rebuilt":1798890824077673,"rebuildCause":"the listener at club_test.go:89 now gives other results: the field cents differs after club.Paid","rebuildBegan":1798890824084665,"replaced":["0c719a2aa85f9369fdcb1031"],"tables":[{"name":"fees","columns":["id","cents"]}]}');
INSERT INTO gormproj_controls VALUES ('demand', 1798890828674498, '{"history":102,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"authors":[{"build":"48614a089ff614d8f97be5eb","version":{"own":1,"store":"entity","table":"demands"}}],"names":["market.Ordered"],"served":1798890828016336,"lastRemoval":1798890828016336,"indexed":true}},"rebuilt":1798890828088885,"rebuildCause":"a tenant was erased whose events it had applied","rebuildBegan":1798890828195136,"tables":[{"name":"demands","columns":["id","units"]}]}');
INSERT INTO gormproj_controls VALUES ('trails', 1798890831552372, '{"history":111,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"authors":[{"build":"660f3561948f871aa4b297ab","version":{"own":1,"store":"json","table":"trails_json"}}],"names":["bank.Deposited"],"added":{"bank.Deposited":111},"served":1798890828016336,"indexed":true}},"columns":["tenant"],"tables":[{"name":"trails_json","columns":["_key","_document","_layout","tenant"]}]}');
INSERT INTO gormproj_controls VALUES ('accounts', 1798890831924777, '{"history":111,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"authors":[{"build":"b07fc6c16c938108415e8bcb","version":{"own":1,"store":"entity","table":"accounts"},"through":120,"ended":true},{"build":"caa016fa0b79be831b215112","version":{"own":2,"store":"entity","table":"accounts"},"after":120}],"names":["bank.Deposited"],"added":{"bank.Deposited":111},"served":1798890828016336,"changed":{"cause":"its Version is now 2, not 1"},"indexed":true},"rebuild":{"id":1798890831627870,"version":{"own":2,"store":"entity","table":"accounts"},"authors":[{"build":"caa016fa0b79be831b215112","version":{"own":2,"store":"entity","table":"accounts"}}],"names":["bank.Deposited"],"cause":"its Version is now 2, not 1","served":1798890828016336,"indexed":true,"began":1798890831877527}},"tables":[{"name":"accounts","columns":["id","balance","opened"]},{"name":"lines","columns":["account_id","number","amount"]}]}');
INSERT INTO gormproj_controls VALUES ('totals', 1798890831591560, '{"history":111,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"authors":[{"build":"775860e3a28099088f9f8fa9","version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}}],"names":["bank.Deposited"],"added":{"bank.Deposited":111},"served":1798890828016336,"indexed":true}},"tables":[{"name":"totals","columns":["id","states","sum"]}]}');
INSERT INTO gormproj_copies VALUES ('"in"/"note"', '', '\x7b2273657175656e6365223a322c22706f736974696f6e223a322c226964223a22622d32222c2273747265616d43726561746564223a22323032372d30312d30325431313a35333a33332e3135383137353130345a227d');
INSERT INTO gormproj_copies VALUES ('"crowds"/"live"/"rooms"', '["branch","hall"]', '\x0674656e616e7473066272616e6368026964730468616c6c06766973697473690102');
INSERT INTO gormproj_copies VALUES ('"crowds"/"live"/"rooms"', '["branch","pool"]', '\x0674656e616e7473066272616e63680269647304706f6f6c06766973697473690102');
INSERT INTO gormproj_copies VALUES ('"crowds"/"live"/"rooms"', '["hooli","gym"]', '\x0674656e616e747305686f6f6c69026964730367796d06766973697473690102');
INSERT INTO gormproj_copies VALUES ('"crowds"/"live"/"rooms"', '["umbrella","gym"]', '\x0674656e616e747308756d6272656c6c61026964730367796d06766973697473690102');
INSERT INTO gormproj_copies VALUES ('"crowds"/"live"/"rooms"', '["acme","gym"]', '\x0674656e616e74730461636d65026964730367796d06766973697473690102');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '1', '\x026964690102097469636b65745f696469010206706f7374656474088cddd48b89c8cd0504626f6479730131');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '2', '\x026964690104097469636b65745f696469010206706f7374656474088cedf1f4a3c8cd0504626f6479730132');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"agents"', '2', '\x026964690104046e616d657303426f62');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"agents"', '3', '\x026964690106046e616d657303437964');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"agents"', '1', '\x026964690102046e616d657304416e6e61');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '3', '\x026964690106097469636b65745f696469010206706f7374656474088cfd8edebec8cd0504626f6479730133');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '4', '\x026964690108097469636b65745f696469010206706f7374656474088c8dacc7d9c8cd0504626f6479730134');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '1', '\x026964690102097469636b65745f696469010206706f7374656474088cddd48b89c8cd0504626f6479730131');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '2', '\x026964690104097469636b65745f696469010206706f7374656474088cedf1f4a3c8cd0504626f6479730132');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '5', '\x02696469010a097469636b65745f696469010206706f7374656474088c9dc9b0f4c8cd0504626f6479730135');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '3', '\x026964690106097469636b65745f696469010206706f7374656474088cfd8edebec8cd0504626f6479730133');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '6', '\x02696469010c097469636b65745f696469010206706f7374656474088cade6998fc9cd0504626f6479730136');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '7', '\x02696469010e097469636b65745f696469010206706f7374656474088cbd8383aac9cd0504626f6479730137');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '4', '\x026964690108097469636b65745f696469010206706f7374656474088c8dacc7d9c8cd0504626f6479730134');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"agents"', '2', '\x026964690104046e616d657303426f62');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '5', '\x02696469010a097469636b65745f696469010206706f7374656474088c9dc9b0f4c8cd0504626f6479730135');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '6', '\x02696469010c097469636b65745f696469010206706f7374656474088cade6998fc9cd0504626f6479730136');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '7', '\x02696469010e097469636b65745f696469010206706f7374656474088cbd8383aac9cd0504626f6479730137');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000progress"', '', '\x7b22726f756e6473223a332c226661696c75726573223a332c226661696c696e6753696e6365223a313739383839303832303631343937362c22736572766564223a313739383839303831383731323139367d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '8', '\x026964690110097469636b65745f696469010206706f7374656474088ccda0ecc4c9cd0504626f6479730138');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '8', '\x026964690110097469636b65745f696469010206706f7374656474088ccda0ecc4c9cd0504626f6479730138');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"agents"', '3', '\x026964690106046e616d657303437964');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '9', '\x026964690112097469636b65745f696469010206706f7374656474088cddbdd5dfc9cd0504626f6479730139');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '1', '\x026964690102097469636b65745f696469010206706f7374656474088cddd48b89c8cd0504626f6479730131');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"agents"', '1', '\x026964690102046e616d657304416e6e61');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '2', '\x026964690104097469636b65745f696469010206706f7374656474088cedf1f4a3c8cd0504626f6479730132');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '3', '\x026964690106097469636b65745f696469010206706f7374656474088cfd8edebec8cd0504626f6479730133');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '9', '\x026964690112097469636b65745f696469010206706f7374656474088cddbdd5dfc9cd0504626f6479730139');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '10', '\x026964690114097469636b65745f696469010206706f7374656474088ceddabefac9cd0504626f647973023130');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '11', '\x026964690116097469636b65745f696469010206706f7374656474088cfdf7a795cacd0504626f647973023131');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '12', '\x026964690118097469636b65745f696469010206706f7374656474088c8d9591b0cacd0504626f647973023132');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '13', '\x02696469011a097469636b65745f696469010206706f7374656474088c9db2facacacd0504626f647973023133');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '14', '\x02696469011c097469636b65745f696469010206706f7374656474088cadcfe3e5cacd0504626f647973023134');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '15', '\x02696469011e097469636b65745f696469010206706f7374656474088cbdeccc80cbcd0504626f647973023135');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '16', '\x026964690120097469636b65745f696469010206706f7374656474088ccd89b69bcbcd0504626f647973023136');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '17', '\x026964690122097469636b65745f696469010206706f7374656474088cdda69fb6cbcd0504626f647973023137');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '18', '\x026964690124097469636b65745f696469010206706f7374656474088cedc388d1cbcd0504626f647973023138');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '19', '\x026964690126097469636b65745f696469010206706f7374656474088cfde0f1ebcbcd0504626f647973023139');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '20', '\x026964690128097469636b65745f696469010206706f7374656474088c8dfeda86cccd0504626f647973023230');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '21', '\x02696469012a097469636b65745f696469010206706f7374656474088c9d9bc4a1cccd0504626f647973023231');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '22', '\x02696469012c097469636b65745f696469010206706f7374656474088cadb8adbccccd0504626f647973023232');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '23', '\x02696469012e097469636b65745f696469010206706f7374656474088cbdd596d7cccd0504626f647973023233');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '24', '\x026964690130097469636b65745f696469010206706f7374656474088ccdf2fff1cccd0504626f647973023234');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '25', '\x026964690132097469636b65745f696469010206706f7374656474088cdd8fe98ccdcd0504626f647973023235');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '26', '\x026964690134097469636b65745f696469010206706f7374656474088cedacd2a7cdcd0504626f647973023236');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '27', '\x026964690136097469636b65745f696469010206706f7374656474088cfdc9bbc2cdcd0504626f647973023237');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '28', '\x026964690138097469636b65745f696469010206706f7374656474088c8de7a4ddcdcd0504626f647973023238');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '19', '\x026964690126097469636b65745f696469010206706f7374656474088cfde0f1ebcbcd0504626f647973023139');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '20', '\x026964690128097469636b65745f696469010206706f7374656474088c8dfeda86cccd0504626f647973023230');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '21', '\x02696469012a097469636b65745f696469010206706f7374656474088c9d9bc4a1cccd0504626f647973023231');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '22', '\x02696469012c097469636b65745f696469010206706f7374656474088cadb8adbccccd0504626f647973023232');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '23', '\x02696469012e097469636b65745f696469010206706f7374656474088cbdd596d7cccd0504626f647973023233');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '24', '\x026964690130097469636b65745f696469010206706f7374656474088ccdf2fff1cccd0504626f647973023234');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '25', '\x026964690132097469636b65745f696469010206706f7374656474088cdd8fe98ccdcd0504626f647973023235');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '26', '\x026964690134097469636b65745f696469010206706f7374656474088cedacd2a7cdcd0504626f647973023236');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '27', '\x026964690136097469636b65745f696469010206706f7374656474088cfdc9bbc2cdcd0504626f647973023237');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '28', '\x026964690138097469636b65745f696469010206706f7374656474088c8de7a4ddcdcd0504626f647973023238');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '29', '\x02696469013a097469636b65745f696469010206706f7374656474088c9d848ef8cdcd0504626f647973023239');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '30', '\x02696469013c097469636b65745f696469010206706f7374656474088cada1f792cecd0504626f647973023330');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '31', '\x02696469013e097469636b65745f696469010206706f7374656474088cbdbee0adcecd0504626f647973023331');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '32', '\x026964690140097469636b65745f696469010206706f7374656474088ccddbc9c8cecd0504626f647973023332');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '33', '\x026964690142097469636b65745f696469010206706f7374656474088cddf8b2e3cecd0504626f647973023333');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '34', '\x026964690144097469636b65745f696469010206706f7374656474088ced959cfececd0504626f647973023334');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '35', '\x026964690146097469636b65745f696469010206706f7374656474088cfdb28599cfcd0504626f647973023335');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '36', '\x026964690148097469636b65745f696469010206706f7374656474088c8dd0eeb3cfcd0504626f647973023336');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '37', '\x02696469014a097469636b65745f696469010206706f7374656474088c9dedd7cecfcd0504626f647973023337');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '38', '\x02696469014c097469636b65745f696469010206706f7374656474088cad8ac1e9cfcd0504626f647973023338');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '39', '\x02696469014e097469636b65745f696469010206706f7374656474088cbda7aa84d0cd0504626f647973023339');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '40', '\x026964690150097469636b65745f696469010206706f7374656474088ccdc4939fd0cd0504626f647973023430');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '41', '\x026964690152097469636b65745f696469010206706f7374656474088cdde1fcb9d0cd0504626f647973023431');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '42', '\x026964690154097469636b65745f696469010206706f7374656474088cedfee5d4d0cd0504626f647973023432');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '43', '\x026964690156097469636b65745f696469010206706f7374656474088cfd9bcfefd0cd0504626f647973023433');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '44', '\x026964690158097469636b65745f696469010206706f7374656474088c8db9b88ad1cd0504626f647973023434');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '4', '\x026964690108097469636b65745f696469010206706f7374656474088c8dacc7d9c8cd0504626f6479730134');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '5', '\x02696469010a097469636b65745f696469010206706f7374656474088c9dc9b0f4c8cd0504626f6479730135');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '6', '\x02696469010c097469636b65745f696469010206706f7374656474088cade6998fc9cd0504626f6479730136');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '7', '\x02696469010e097469636b65745f696469010206706f7374656474088cbd8383aac9cd0504626f6479730137');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '8', '\x026964690110097469636b65745f696469010206706f7374656474088ccda0ecc4c9cd0504626f6479730138');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '9', '\x026964690112097469636b65745f696469010206706f7374656474088cddbdd5dfc9cd0504626f6479730139');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '10', '\x026964690114097469636b65745f696469010206706f7374656474088ceddabefac9cd0504626f647973023130');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '11', '\x026964690116097469636b65745f696469010206706f7374656474088cfdf7a795cacd0504626f647973023131');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '12', '\x026964690118097469636b65745f696469010206706f7374656474088c8d9591b0cacd0504626f647973023132');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '13', '\x02696469011a097469636b65745f696469010206706f7374656474088c9db2facacacd0504626f647973023133');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '14', '\x02696469011c097469636b65745f696469010206706f7374656474088cadcfe3e5cacd0504626f647973023134');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '15', '\x02696469011e097469636b65745f696469010206706f7374656474088cbdeccc80cbcd0504626f647973023135');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '16', '\x026964690120097469636b65745f696469010206706f7374656474088ccd89b69bcbcd0504626f647973023136');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '17', '\x026964690122097469636b65745f696469010206706f7374656474088cdda69fb6cbcd0504626f647973023137');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '18', '\x026964690124097469636b65745f696469010206706f7374656474088cedc388d1cbcd0504626f647973023138');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '19', '\x026964690126097469636b65745f696469010206706f7374656474088cfde0f1ebcbcd0504626f647973023139');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '20', '\x026964690128097469636b65745f696469010206706f7374656474088c8dfeda86cccd0504626f647973023230');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '21', '\x02696469012a097469636b65745f696469010206706f7374656474088c9d9bc4a1cccd0504626f647973023231');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '45', '\x02696469015a097469636b65745f696469010206706f7374656474088c9dd6a1a5d1cd0504626f647973023435');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '46', '\x02696469015c097469636b65745f696469010206706f7374656474088cadf38ac0d1cd0504626f647973023436');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '47', '\x02696469015e097469636b65745f696469010206706f7374656474088cbd90f4dad1cd0504626f647973023437');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '48', '\x026964690160097469636b65745f696469010206706f7374656474088ccdadddf5d1cd0504626f647973023438');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '49', '\x026964690162097469636b65745f696469010206706f7374656474088cddcac690d2cd0504626f647973023439');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '50', '\x026964690164097469636b65745f696469010206706f7374656474088cede7afabd2cd0504626f647973023530');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '51', '\x026964690166097469636b65745f696469010206706f7374656474088cfd8499c6d2cd0504626f647973023531');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '52', '\x026964690168097469636b65745f696469010206706f7374656474088c8da282e1d2cd0504626f647973023532');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '53', '\x02696469016a097469636b65745f696469010206706f7374656474088c9dbfebfbd2cd0504626f647973023533');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '54', '\x02696469016c097469636b65745f696469010206706f7374656474088caddcd496d3cd0504626f647973023534');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '55', '\x02696469016e097469636b65745f696469010206706f7374656474088cbdf9bdb1d3cd0504626f647973023535');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '56', '\x026964690170097469636b65745f696469010206706f7374656474088ccd96a7ccd3cd0504626f647973023536');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '57', '\x026964690172097469636b65745f696469010206706f7374656474088cddb390e7d3cd0504626f647973023537');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '58', '\x026964690174097469636b65745f696469010206706f7374656474088cedd0f981d4cd0504626f647973023538');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '59', '\x026964690176097469636b65745f696469010206706f7374656474088cfdede29cd4cd0504626f647973023539');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '60', '\x026964690178097469636b65745f696469010206706f7374656474088c8d8bccb7d4cd0504626f647973023630');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '61', '\x02696469017a097469636b65745f696469010206706f7374656474088c9da8b5d2d4cd0504626f647973023631');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '22', '\x02696469012c097469636b65745f696469010206706f7374656474088cadb8adbccccd0504626f647973023232');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '23', '\x02696469012e097469636b65745f696469010206706f7374656474088cbdd596d7cccd0504626f647973023233');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '24', '\x026964690130097469636b65745f696469010206706f7374656474088ccdf2fff1cccd0504626f647973023234');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '25', '\x026964690132097469636b65745f696469010206706f7374656474088cdd8fe98ccdcd0504626f647973023235');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '26', '\x026964690134097469636b65745f696469010206706f7374656474088cedacd2a7cdcd0504626f647973023236');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '27', '\x026964690136097469636b65745f696469010206706f7374656474088cfdc9bbc2cdcd0504626f647973023237');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '62', '\x02696469017c097469636b65745f696469010206706f7374656474088cadc59eedd4cd0504626f647973023632');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '63', '\x02696469017e097469636b65745f696469010206706f7374656474088cbde28788d5cd0504626f647973023633');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '8', '\x026964690110077375626a656374730943616c6c206261636b086167656e745f696469010006636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '64', '\x02696469028001097469636b65745f696469010206706f7374656474088ccdfff0a2d5cd0504626f647973023634');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '7', '\x02696469010e077375626a65637473094465736b206c616d70086167656e745f696469010006636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '1', '\x026964690102077375626a65637473125072696e7465722022c5be22206a616d735c086167656e745f696469010206636c6f736564620005686f75727366083fb999999999999a0364756574088ccdb7a2eec7cd05047363616e780200ff');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '3', '\x026964690106077375626a65637473054261646765086167656e745f696469010206636c6f73656462013105686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000join 0"', '1#', '\x7b226b657973223a5b2233222c2231225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000references"', '3', '\x7b226a6f696e73223a5b7b226b6579223a2231222c22726566657273223a747275657d5d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000join 0"', '0#', '\x7b226b657973223a5b2237222c2238225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '65', '\x02696469028201097469636b65745f696469010206706f7374656474088cdd9cdabdd5cd0504626f647973023635');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000join 0"', '3#', '\x7b226b657973223a5b2235225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000collect 0"', '1#', '\x7b22656e7472696573223a5b226665376666666666666661316630643234616666666665383866303138303030303030303030303030303231203333225d2c226368696c6472656e223a5b312c325d2c22636f756e74223a36362c226c6173744964223a327d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '28', '\x026964690138097469636b65745f696469010206706f7374656474088c8de7a4ddcdcd0504626f647973023238');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '29', '\x02696469013a097469636b65745f696469010206706f7374656474088c9d848ef8cdcd0504626f647973023239');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '30', '\x02696469013c097469636b65745f696469010206706f7374656474088cada1f792cecd0504626f647973023330');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '31', '\x02696469013e097469636b65745f696469010206706f7374656474088cbdbee0adcecd0504626f647973023331');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000collect 0"', '1#2', '\x7b22656e7472696573223a5b226665376666666666666661316630643234616666666665383866303138303030303030303030303030303231203333222c226665376666666666666661316630653035616666666665383866303138303030303030303030303030303230203332222c226665376666666666666661316630656536616666666665383866303138303030303030303030303030303166203331222c226665376666666666666661316630666337616666666665383866303138303030303030303030303030303165203330222c226665376666666666666661316631306138616666666665383866303138303030303030303030303030303164203239222c226665376666666666666661316631313839616666666665383866303138303030303030303030303030303163203238222c226665376666666666666661316631323661616666666665383866303138303030303030303030303030303162203237222c226665376666666666666661316631333462616666666665383866303138303030303030303030303030303161203236222c226665376666666666666661316631343263616666666665383866303138303030303030303030303030303139203235222c226665376666666666666661316631353064616666666665383866303138303030303030303030303030303138203234222c226665376666666666666661316631356565616666666665383866303138303030303030303030303030303137203233222c226665376666666666666661316631366366616666666665383866303138303030303030303030303030303136203232222c226665376666666666666661316631376230616666666665383866303138303030303030303030303030303135203231222c226665376666666666666661316631383931616666666665383866303138303030303030303030303030303134203230222c226665376666666666666661316631393732616666666665383866303138303030303030303030303030303133203139222c226665376666666666666661316631613533616666666665383866303138303030303030303030303030303132203138222c226665376666666666666661316631623334616666666665383866303138303030303030303030303030303131203137222c226665376666666666666661316631633135616666666665383866303138303030303030303030303030303130203136222c226665376666666666666661316631636636616666666665383866303138303030303030303030303030303066203135222c226665376666666666666661316631646437616666666665383866303138303030303030303030303030303065203134222c226665376666666666666661316631656238616666666665383866303138303030303030303030303030303064203133222c226665376666666666666661316631663939616666666665383866303138303030303030303030303030303063203132222c226665376666666666666661316632303761616666666665383866303138303030303030303030303030303062203131222c226665376666666666666661316632313562616666666665383866303138303030303030303030303030303061203130222c2266653766666666666666613166323233636166666666653838663031383030303030303030303030303030392039222c2266653766666666666666613166323331646166666666653838663031383030303030303030303030303030382038222c2266653766666666666666613166323366656166666666653838663031383030303030303030303030303030372037222c2266653766666666666666613166323464666166666666653838663031383030303030303030303030303030362036222c2266653766666666666666613166323563306166666666653838663031383030303030303030303030303030352035222c2266653766666666666666613166323661316166666666653838663031383030303030303030303030303030342034222c2266653766666666666666613166323738326166666666653838663031383030303030303030303030303030332033222c2266653766666666666666613166323836336166666666653838663031383030303030303030303030303030322032222c2266653766666666666666613166323934346166666666653838663031383030303030303030303030303030312031225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '66', '\x02696469028401097469636b65745f696469010206706f7374656474088cedb9c3d8d5cd0504626f647973023636');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000collect 0"', '1#1', '\x7b22656e7472696573223a5b226665376666666666666661316566303233616666666665383866303138303030303030303030303030303432203636222c226665376666666666666661316566313034616666666665383866303138303030303030303030303030303431203635222c226665376666666666666661316566316535616666666665383866303138303030303030303030303030303430203634222c226665376666666666666661316566326336616666666665383866303138303030303030303030303030303366203633222c226665376666666666666661316566336137616666666665383866303138303030303030303030303030303365203632222c226665376666666666666661316566343838616666666665383866303138303030303030303030303030303364203631222c226665376666666666666661316566353639616666666665383866303138303030303030303030303030303363203630222c226665376666666666666661316566363461616666666665383866303138303030303030303030303030303362203539222c226665376666666666666661316566373262616666666665383866303138303030303030303030303030303361203538222c226665376666666666666661316566383063616666666665383866303138303030303030303030303030303339203537222c226665376666666666666661316566386564616666666665383866303138303030303030303030303030303338203536222c226665376666666666666661316566396365616666666665383866303138303030303030303030303030303337203535222c226665376666666666666661316566616166616666666665383866303138303030303030303030303030303336203534222c226665376666666666666661316566623930616666666665383866303138303030303030303030303030303335203533222c226665376666666666666661316566633731616666666665383866303138303030303030303030303030303334203532222c226665376666666666666661316566643532616666666665383866303138303030303030303030303030303333203531222c226665376666666666666661316566653333616666666665383866303138303030303030303030303030303332203530222c226665376666666666666661316566663134616666666665383866303138303030303030303030303030303331203439222c226665376666666666666661316566666635616666666665383866303138303030303030303030303030303330203438222c226665376666666666666661316630306436616666666665383866303138303030303030303030303030303266203437222c226665376666666666666661316630316237616666666665383866303138303030303030303030303030303265203436222c226665376666666666666661316630323938616666666665383866303138303030303030303030303030303264203435222c226665376666666666666661316630333739616666666665383866303138303030303030303030303030303263203434222c226665376666666666666661316630343561616666666665383866303138303030303030303030303030303262203433222c226665376666666666666661316630353362616666666665383866303138303030303030303030303030303261203432222c226665376666666666666661316630363163616666666665383866303138303030303030303030303030303239203431222c226665376666666666666661316630366664616666666665383866303138303030303030303030303030303238203430222c226665376666666666666661316630376465616666666665383866303138303030303030303030303030303237203339222c226665376666666666666661316630386266616666666665383866303138303030303030303030303030303236203338222c226665376666666666666661316630396130616666666665383866303138303030303030303030303030303235203337222c226665376666666666666661316630613831616666666665383866303138303030303030303030303030303234203336222c226665376666666666666661316630623632616666666665383866303138303030303030303030303030303233203335222c226665376666666666666661316630633433616666666665383866303138303030303030303030303030303232203334225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '2', '\x026964690104077375626a656374730356504e086167656e745f696469010406636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"open-tickets\u0000join 0"', '2#', '\x7b226b657973223a5b2232225d7d');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"tickets"', '5', '\x02696469010a077375626a65637473054d6f757365086167656e745f696469010606636c6f736564620005686f75727366083ff8000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '32', '\x026964690140097469636b65745f696469010206706f7374656474088ccddbc9c8cecd0504626f647973023332');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '33', '\x026964690142097469636b65745f696469010206706f7374656474088cddf8b2e3cecd0504626f647973023333');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '34', '\x026964690144097469636b65745f696469010206706f7374656474088ced959cfececd0504626f647973023334');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '35', '\x026964690146097469636b65745f696469010206706f7374656474088cfdb28599cfcd0504626f647973023335');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '29', '\x02696469013a097469636b65745f696469010206706f7374656474088c9d848ef8cdcd0504626f647973023239');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '30', '\x02696469013c097469636b65745f696469010206706f7374656474088cada1f792cecd0504626f647973023330');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '44', '\x026964690158097469636b65745f696469010206706f7374656474088c8db9b88ad1cd0504626f647973023434');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '31', '\x02696469013e097469636b65745f696469010206706f7374656474088cbdbee0adcecd0504626f647973023331');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '45', '\x02696469015a097469636b65745f696469010206706f7374656474088c9dd6a1a5d1cd0504626f647973023435');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '32', '\x026964690140097469636b65745f696469010206706f7374656474088ccddbc9c8cecd0504626f647973023332');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '33', '\x026964690142097469636b65745f696469010206706f7374656474088cddf8b2e3cecd0504626f647973023333');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '34', '\x026964690144097469636b65745f696469010206706f7374656474088ced959cfececd0504626f647973023334');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '35', '\x026964690146097469636b65745f696469010206706f7374656474088cfdb28599cfcd0504626f647973023335');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '36', '\x026964690148097469636b65745f696469010206706f7374656474088c8dd0eeb3cfcd0504626f647973023336');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '37', '\x02696469014a097469636b65745f696469010206706f7374656474088c9dedd7cecfcd0504626f647973023337');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '38', '\x02696469014c097469636b65745f696469010206706f7374656474088cad8ac1e9cfcd0504626f647973023338');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '39', '\x02696469014e097469636b65745f696469010206706f7374656474088cbda7aa84d0cd0504626f647973023339');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '40', '\x026964690150097469636b65745f696469010206706f7374656474088ccdc4939fd0cd0504626f647973023430');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '41', '\x026964690152097469636b65745f696469010206706f7374656474088cdde1fcb9d0cd0504626f647973023431');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '42', '\x026964690154097469636b65745f696469010206706f7374656474088cedfee5d4d0cd0504626f647973023432');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '43', '\x026964690156097469636b65745f696469010206706f7374656474088cfd9bcfefd0cd0504626f647973023433');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '46', '\x02696469015c097469636b65745f696469010206706f7374656474088cadf38ac0d1cd0504626f647973023436');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '36', '\x026964690148097469636b65745f696469010206706f7374656474088c8dd0eeb3cfcd0504626f647973023336');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '37', '\x02696469014a097469636b65745f696469010206706f7374656474088c9dedd7cecfcd0504626f647973023337');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '38', '\x02696469014c097469636b65745f696469010206706f7374656474088cad8ac1e9cfcd0504626f647973023338');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '39', '\x02696469014e097469636b65745f696469010206706f7374656474088cbda7aa84d0cd0504626f647973023339');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '40', '\x026964690150097469636b65745f696469010206706f7374656474088ccdc4939fd0cd0504626f647973023430');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '41', '\x026964690152097469636b65745f696469010206706f7374656474088cdde1fcb9d0cd0504626f647973023431');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '42', '\x026964690154097469636b65745f696469010206706f7374656474088cedfee5d4d0cd0504626f647973023432');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '43', '\x026964690156097469636b65745f696469010206706f7374656474088cfd9bcfefd0cd0504626f647973023433');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '44', '\x026964690158097469636b65745f696469010206706f7374656474088c8db9b88ad1cd0504626f647973023434');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '45', '\x02696469015a097469636b65745f696469010206706f7374656474088c9dd6a1a5d1cd0504626f647973023435');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '46', '\x02696469015c097469636b65745f696469010206706f7374656474088cadf38ac0d1cd0504626f647973023436');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '47', '\x02696469015e097469636b65745f696469010206706f7374656474088cbd90f4dad1cd0504626f647973023437');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '48', '\x026964690160097469636b65745f696469010206706f7374656474088ccdadddf5d1cd0504626f647973023438');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '49', '\x026964690162097469636b65745f696469010206706f7374656474088cddcac690d2cd0504626f647973023439');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '50', '\x026964690164097469636b65745f696469010206706f7374656474088cede7afabd2cd0504626f647973023530');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '51', '\x026964690166097469636b65745f696469010206706f7374656474088cfd8499c6d2cd0504626f647973023531');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '52', '\x026964690168097469636b65745f696469010206706f7374656474088c8da282e1d2cd0504626f647973023532');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '53', '\x02696469016a097469636b65745f696469010206706f7374656474088c9dbfebfbd2cd0504626f647973023533');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '54', '\x02696469016c097469636b65745f696469010206706f7374656474088caddcd496d3cd0504626f647973023534');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '55', '\x02696469016e097469636b65745f696469010206706f7374656474088cbdf9bdb1d3cd0504626f647973023535');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '56', '\x026964690170097469636b65745f696469010206706f7374656474088ccd96a7ccd3cd0504626f647973023536');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '57', '\x026964690172097469636b65745f696469010206706f7374656474088cddb390e7d3cd0504626f647973023537');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '58', '\x026964690174097469636b65745f696469010206706f7374656474088cedd0f981d4cd0504626f647973023538');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '59', '\x026964690176097469636b65745f696469010206706f7374656474088cfdede29cd4cd0504626f647973023539');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '60', '\x026964690178097469636b65745f696469010206706f7374656474088c8d8bccb7d4cd0504626f647973023630');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '61', '\x02696469017a097469636b65745f696469010206706f7374656474088c9da8b5d2d4cd0504626f647973023631');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '62', '\x02696469017c097469636b65745f696469010206706f7374656474088cadc59eedd4cd0504626f647973023632');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '63', '\x02696469017e097469636b65745f696469010206706f7374656474088cbde28788d5cd0504626f647973023633');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '64', '\x02696469028001097469636b65745f696469010206706f7374656474088ccdfff0a2d5cd0504626f647973023634');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '1', '\x026964690102077375626a65637473125072696e7465722022c5be22206a616d735c086167656e745f696469010206636c6f736564620005686f75727366083fb999999999999a0364756574088ccdb7a2eec7cd05047363616e780200ff');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '3', '\x026964690106077375626a65637473054261646765086167656e745f696469010206636c6f73656462013105686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000join 0"', '1#', '\x7b226b657973223a5b2233222c2231225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000references"', '3', '\x7b226a6f696e73223a5b7b226b6579223a2231222c22726566657273223a747275657d5d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000join 0"', '0#', '\x7b226b657973223a5b2237222c2238225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '65', '\x02696469028201097469636b65745f696469010206706f7374656474088cdd9cdabdd5cd0504626f647973023635');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '8', '\x026964690110077375626a656374730943616c6c206261636b086167656e745f696469010006636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000collect 0"', '1#2', '\x7b22656e7472696573223a5b226665376666666666666661316630643234616666666665383866303138303030303030303030303030303231203333222c226665376666666666666661316630653035616666666665383866303138303030303030303030303030303230203332222c226665376666666666666661316630656536616666666665383866303138303030303030303030303030303166203331222c226665376666666666666661316630666337616666666665383866303138303030303030303030303030303165203330222c226665376666666666666661316631306138616666666665383866303138303030303030303030303030303164203239222c226665376666666666666661316631313839616666666665383866303138303030303030303030303030303163203238222c226665376666666666666661316631323661616666666665383866303138303030303030303030303030303162203237222c226665376666666666666661316631333462616666666665383866303138303030303030303030303030303161203236222c226665376666666666666661316631343263616666666665383866303138303030303030303030303030303139203235222c226665376666666666666661316631353064616666666665383866303138303030303030303030303030303138203234222c226665376666666666666661316631356565616666666665383866303138303030303030303030303030303137203233222c226665376666666666666661316631366366616666666665383866303138303030303030303030303030303136203232222c226665376666666666666661316631376230616666666665383866303138303030303030303030303030303135203231222c226665376666666666666661316631383931616666666665383866303138303030303030303030303030303134203230222c226665376666666666666661316631393732616666666665383866303138303030303030303030303030303133203139222c226665376666666666666661316631613533616666666665383866303138303030303030303030303030303132203138222c226665376666666666666661316631623334616666666665383866303138303030303030303030303030303131203137222c226665376666666666666661316631633135616666666665383866303138303030303030303030303030303130203136222c226665376666666666666661316631636636616666666665383866303138303030303030303030303030303066203135222c226665376666666666666661316631646437616666666665383866303138303030303030303030303030303065203134222c226665376666666666666661316631656238616666666665383866303138303030303030303030303030303064203133222c226665376666666666666661316631663939616666666665383866303138303030303030303030303030303063203132222c226665376666666666666661316632303761616666666665383866303138303030303030303030303030303062203131222c226665376666666666666661316632313562616666666665383866303138303030303030303030303030303061203130222c2266653766666666666666613166323233636166666666653838663031383030303030303030303030303030392039222c2266653766666666666666613166323331646166666666653838663031383030303030303030303030303030382038222c2266653766666666666666613166323366656166666666653838663031383030303030303030303030303030372037222c2266653766666666666666613166323464666166666666653838663031383030303030303030303030303030362036222c2266653766666666666666613166323563306166666666653838663031383030303030303030303030303030352035222c2266653766666666666666613166323661316166666666653838663031383030303030303030303030303030342034222c2266653766666666666666613166323738326166666666653838663031383030303030303030303030303030332033222c2266653766666666666666613166323836336166666666653838663031383030303030303030303030303030322032222c2266653766666666666666613166323934346166666666653838663031383030303030303030303030303030312031225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"comments"', '66', '\x02696469028401097469636b65745f696469010206706f7374656474088cedb9c3d8d5cd0504626f647973023636');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000mirrored"', '8', '\x026964690110077375626a656374730943616c6c206261636b086167656e745f696469010006636c6f736564620005686f75727366080000000000000000056167656e747300066c61746573747300');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '7', '\x02696469010e077375626a65637473094465736b206c616d70086167656e745f696469010006636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000collect 0"', '1#', '\x7b22656e7472696573223a5b226665376666666666666661316630643234616666666665383866303138303030303030303030303030303231203333225d2c226368696c6472656e223a5b312c325d2c22636f756e74223a36362c226c6173744964223a327d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000mirrored"', '1', '\x026964690102077375626a65637473125072696e7465722022c5be22206a616d735c086167656e745f696469010206636c6f736564620005686f75727366083fb999999999999a0364756574088ccdb7a2eec7cd05047363616e780200ff056167656e747304416e6e61066c617465737473085b36365d5b36355d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000mirrored"', '7', '\x02696469010e077375626a65637473094465736b206c616d70086167656e745f696469010006636c6f736564620005686f75727366080000000000000000056167656e747300066c61746573747300');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000join 0"', '3#', '\x7b226b657973223a5b2235225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000collect 0"', '1#1', '\x7b22656e7472696573223a5b226665376666666666666661316566303233616666666665383866303138303030303030303030303030303432203636222c226665376666666666666661316566313034616666666665383866303138303030303030303030303030303431203635222c226665376666666666666661316566316535616666666665383866303138303030303030303030303030303430203634222c226665376666666666666661316566326336616666666665383866303138303030303030303030303030303366203633222c226665376666666666666661316566336137616666666665383866303138303030303030303030303030303365203632222c226665376666666666666661316566343838616666666665383866303138303030303030303030303030303364203631222c226665376666666666666661316566353639616666666665383866303138303030303030303030303030303363203630222c226665376666666666666661316566363461616666666665383866303138303030303030303030303030303362203539222c226665376666666666666661316566373262616666666665383866303138303030303030303030303030303361203538222c226665376666666666666661316566383063616666666665383866303138303030303030303030303030303339203537222c226665376666666666666661316566386564616666666665383866303138303030303030303030303030303338203536222c226665376666666666666661316566396365616666666665383866303138303030303030303030303030303337203535222c226665376666666666666661316566616166616666666665383866303138303030303030303030303030303336203534222c226665376666666666666661316566623930616666666665383866303138303030303030303030303030303335203533222c226665376666666666666661316566633731616666666665383866303138303030303030303030303030303334203532222c226665376666666666666661316566643532616666666665383866303138303030303030303030303030303333203531222c226665376666666666666661316566653333616666666665383866303138303030303030303030303030303332203530222c226665376666666666666661316566663134616666666665383866303138303030303030303030303030303331203439222c226665376666666666666661316566666635616666666665383866303138303030303030303030303030303330203438222c226665376666666666666661316630306436616666666665383866303138303030303030303030303030303266203437222c226665376666666666666661316630316237616666666665383866303138303030303030303030303030303265203436222c226665376666666666666661316630323938616666666665383866303138303030303030303030303030303264203435222c226665376666666666666661316630333739616666666665383866303138303030303030303030303030303263203434222c226665376666666666666661316630343561616666666665383866303138303030303030303030303030303262203433222c226665376666666666666661316630353362616666666665383866303138303030303030303030303030303261203432222c226665376666666666666661316630363163616666666665383866303138303030303030303030303030303239203431222c226665376666666666666661316630366664616666666665383866303138303030303030303030303030303238203430222c226665376666666666666661316630376465616666666665383866303138303030303030303030303030303237203339222c226665376666666666666661316630386266616666666665383866303138303030303030303030303030303236203338222c226665376666666666666661316630396130616666666665383866303138303030303030303030303030303235203337222c226665376666666666666661316630613831616666666665383866303138303030303030303030303030303234203336222c226665376666666666666661316630623632616666666665383866303138303030303030303030303030303233203335222c226665376666666666666661316630633433616666666665383866303138303030303030303030303030303232203334225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '2', '\x026964690104077375626a656374730356504e086167656e745f696469010406636c6f736564620005686f75727366080000000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000mirrored"', '2', '\x026964690104077375626a656374730356504e086167656e745f696469010406636c6f736564620005686f75727366080000000000000000056167656e747303426f62066c61746573747300');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"open-tickets\u0000join 0"', '2#', '\x7b226b657973223a5b2232225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"tickets"', '5', '\x02696469010a077375626a65637473054d6f757365086167656e745f696469010606636c6f736564620005686f75727366083ff8000000000000');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000mirrored"', '5', '\x02696469010a077375626a65637473054d6f757365086167656e745f696469010606636c6f736564620005686f75727366083ff8000000000000056167656e747303437964066c61746573747300');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '47', '\x02696469015e097469636b65745f696469010206706f7374656474088cbd90f4dad1cd0504626f647973023437');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '48', '\x026964690160097469636b65745f696469010206706f7374656474088ccdadddf5d1cd0504626f647973023438');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '49', '\x026964690162097469636b65745f696469010206706f7374656474088cddcac690d2cd0504626f647973023439');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '50', '\x026964690164097469636b65745f696469010206706f7374656474088cede7afabd2cd0504626f647973023530');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '51', '\x026964690166097469636b65745f696469010206706f7374656474088cfd8499c6d2cd0504626f647973023531');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '52', '\x026964690168097469636b65745f696469010206706f7374656474088c8da282e1d2cd0504626f647973023532');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '53', '\x02696469016a097469636b65745f696469010206706f7374656474088c9dbfebfbd2cd0504626f647973023533');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '54', '\x02696469016c097469636b65745f696469010206706f7374656474088caddcd496d3cd0504626f647973023534');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '55', '\x02696469016e097469636b65745f696469010206706f7374656474088cbdf9bdb1d3cd0504626f647973023535');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '56', '\x026964690170097469636b65745f696469010206706f7374656474088ccd96a7ccd3cd0504626f647973023536');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '57', '\x026964690172097469636b65745f696469010206706f7374656474088cddb390e7d3cd0504626f647973023537');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '58', '\x026964690174097469636b65745f696469010206706f7374656474088cedd0f981d4cd0504626f647973023538');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '59', '\x026964690176097469636b65745f696469010206706f7374656474088cfdede29cd4cd0504626f647973023539');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '60', '\x026964690178097469636b65745f696469010206706f7374656474088c8d8bccb7d4cd0504626f647973023630');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '61', '\x02696469017a097469636b65745f696469010206706f7374656474088c9da8b5d2d4cd0504626f647973023631');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '62', '\x02696469017c097469636b65745f696469010206706f7374656474088cadc59eedd4cd0504626f647973023632');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '63', '\x02696469017e097469636b65745f696469010206706f7374656474088cbde28788d5cd0504626f647973023633');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '64', '\x02696469028001097469636b65745f696469010206706f7374656474088ccdfff0a2d5cd0504626f647973023634');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#', '\x7b226368696c6472656e223a36353533357d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000members"', '1', '\x7b22636f756e74223a36362c227472696564223a747275652c22697272657665727369626c65223a747275652c226669727374223a313432383132353037317d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '65', '\x02696469028201097469636b65745f696469010206706f7374656474088cdd9cdabdd5cd0504626f647973023635');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#0', '\x7b226b657973223a5b223430222c2235222c223230222c223433222c223132222c2236222c223439225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#1', '\x7b226b657973223a5b223534222c2233222c223438222c223133222c223235225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#2', '\x7b226b657973223a5b223233222c223436222c223432222c223231225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#3', '\x7b226b657973223a5b223137222c223538222c223131222c2232222c223530225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#4', '\x7b226b657973223a5b223533222c223331222c223531222c2239222c223239225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#6', '\x7b226b657973223a5b223633222c223635222c223237225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#7', '\x7b226b657973223a5b223536222c2234222c223339222c2237222c223539222c223334225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#8', '\x7b226b657973223a5b223335225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#9', '\x7b226b657973223a5b223232222c223535222c223632225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#a', '\x7b226b657973223a5b223337222c2238222c223537222c223435225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#b', '\x7b226b657973223a5b223236222c223630222c223631222c223330225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#c', '\x7b226b657973223a5b223634222c223332222c223333222c223336222c223138225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#d', '\x7b226b657973223a5b223437222c223130222c223135225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#e', '\x7b226b657973223a5b223434222c223136222c223238222c223532225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#f', '\x7b226b657973223a5b223234222c223139222c223134222c223338225d7d');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"comments"', '66', '\x02696469028401097469636b65745f696469010206706f7374656474088cedb9c3d8d5cd0504626f647973023636');
INSERT INTO gormproj_copies VALUES ('"talks"/"live"/"talks\u0000group comments"', '1#5', '\x7b226b657973223a5b2231222c223431222c223636225d7d');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000unsent"', '7', '\x59e8071f1671d163');
INSERT INTO gormproj_copies VALUES ('"search"/"live"/"\u0000unsent"', '6', '\xb46fa922e3d69c18');
INSERT INTO gormproj_copies VALUES ('"roll"/"live"/"members"', 'm-1', '\x02696473036d2d31046e616d657303416461087061796d656e747373035b315d');
INSERT INTO gormproj_copies VALUES ('"roll"/"live"/"members"', 'm-2', '\x02696473036d2d32046e616d65730342656e087061796d656e747373035b325d');
INSERT INTO gormproj_copies VALUES ('"cards"/"live"/"members"', 'm-3', '\x02696473036d2d33046e616d65730b536563726574204e616d65087061796d656e747373035b335d');
INSERT INTO gormproj_copies VALUES ('"cards"/"live"/"members"', 'm-1', '\x02696473036d2d31046e616d657303416461087061796d656e747373035b315d');
INSERT INTO gormproj_copies VALUES ('"cards"/"live"/"members"', 'm-2', '\x02696473036d2d32046e616d65730342656e087061796d656e747373035b325d');
INSERT INTO gormproj_copies VALUES ('"roll"/"live"/"members"', 'm-3', '\x02696473036d2d33046e616d65730b536563726574204e616d65087061796d656e747373035b335d');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"products"', 'tea', '\x0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"products"', 'jam', '\x02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"orders\u0000join 0"', 'jam#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"orders\u0000join 0"', 'tea#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"products"', 'tea', '\x0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"products"', 'jam', '\x02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-1"]', '\x0674656e616e74730461636d6502696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690114076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-2"]', '\x0674656e616e74730461636d6502696473036f2d320770726f647563747303746561046e616d65730354656104636f7374690128076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["acme","tea"]#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["acme","tea"]', '\x7b22636f756e74223a322c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders\u0000join 0"', 'tea#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-3"]', '\x0674656e616e74730461636d6502696473036f2d330770726f6475637473036a616d046e616d6573034a616d04636f737469012a076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders\u0000join 0"', 'jam#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["acme","jam"]#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["acme","jam"]', '\x7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["globex","o-1"]', '\x0674656e616e747306676c6f62657802696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690150076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["globex","tea"]#', '\x7b226b657973223a5b225b5c22676c6f6265785c222c5c226f2d315c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["globex","tea"]', '\x7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'žluť', '\x7b224944223a22c5be6c75c5a5222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b325d7d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'a-1', '\x7b224944223a22612d31222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b312c342c375d7d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'o''b"%', '\x7b224944223a226f27625c2225222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b332c362c395d7d');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'žluť', '\x0269647306c5be6c75c5a50762616c616e6365690104066f70656e656474088ccdb7a2eec7cd05054c696e657363270a6163636f756e745f69647306c5be6c75c5a5066e756d62657269010206616d6f756e74690104');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'o''b"%', '\x02696473056f276222250762616c616e6365690106066f70656e656474088ccdb7a2eec7cd05054c696e657363260a6163636f756e745f696473056f27622225066e756d62657269010206616d6f756e74690106');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'a-1', '\x0269647303612d310762616c616e636569010a066f70656e656474088ccdb7a2eec7cd05054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010206616d6f756e74690102054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010406616d6f756e74690108');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '10', '\x026964690114097469636b65745f696469010206706f7374656474088ceddabefac9cd0504626f647973023130');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '11', '\x026964690116097469636b65745f696469010206706f7374656474088cfdf7a795cacd0504626f647973023131');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '12', '\x026964690118097469636b65745f696469010206706f7374656474088c8d9591b0cacd0504626f647973023132');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '13', '\x02696469011a097469636b65745f696469010206706f7374656474088c9db2facacacd0504626f647973023133');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '14', '\x02696469011c097469636b65745f696469010206706f7374656474088cadcfe3e5cacd0504626f647973023134');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '15', '\x02696469011e097469636b65745f696469010206706f7374656474088cbdeccc80cbcd0504626f647973023135');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '16', '\x026964690120097469636b65745f696469010206706f7374656474088ccd89b69bcbcd0504626f647973023136');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '17', '\x026964690122097469636b65745f696469010206706f7374656474088cdda69fb6cbcd0504626f647973023137');
INSERT INTO gormproj_copies VALUES ('"open-tickets"/"live"/"comments"', '18', '\x026964690124097469636b65745f696469010206706f7374656474088cedc388d1cbcd0504626f647973023138');
INSERT INTO gormproj_counts VALUES (0, 3, 3);
INSERT INTO gormproj_counts VALUES (3, 67, 64);
INSERT INTO gormproj_counts VALUES (67, 75, 4);
INSERT INTO gormproj_counts VALUES (75, 77, 2);
INSERT INTO gormproj_counts VALUES (77, 78, 1);
INSERT INTO gormproj_counts VALUES (78, 79, 1);
INSERT INTO gormproj_counts VALUES (79, 81, 1);
INSERT INTO gormproj_counts VALUES (81, 83, 2);
INSERT INTO gormproj_counts VALUES (86, 88, 1);
INSERT INTO gormproj_counts VALUES (88, 109, 20);
INSERT INTO gormproj_counts VALUES (109, 123, 14);
INSERT INTO gormproj_counts VALUES (83, 86, 1);
INSERT INTO gormproj_dead_letters VALUES (1798890813732878, 'rooms', 'live', '45cfaa5e53988e8ffdd4f81b0bfc4e9f', 84, 'rooms', '["hooli","gym"]', 'override', 0, 1798890813732415, '', '', '{"tenant":"hooli"}', '\x0674656e616e747305686f6f6c69026964730367796d06766973697473690102', 0);
INSERT INTO gormproj_dead_letters VALUES (1798890813839962, 'crowds', 'live', '7b6fbb299585b6683c292d7e2b79886b', 84, 'crowds', '["hooli","crowds"]', 'override', 0, 1798890813837632, '', '', '{"tenant":"hooli"}', '\x0674656e616e747305686f6f6c69026964730663726f77647306737461746573690102', 0);
INSERT INTO gormproj_dead_letters VALUES (1798890821912110, 'roll', 'live', '97-2c64089af9763f2f', 97, 'members', 'm-1', 'skipped', 3, 1798890821892172, 'listener at club_test.go:72: too much', '', '{"keys":["m-1"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890821933006, 'cards', 'live', '97-2c64089af9763f2f', 97, 'members', 'm-1', 'skipped', 3, 1798890821892172, 'listener at club_test.go:72: too much', '', '{"keys":["m-1"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890821988154, 'members', 'live', '100-cafaa55c8d7a0aa4', 100, 'members', 'm-2', 'skipped', 3, 1798890821983687, 'listener at club_test.go:72: too much', '', '{"keys":["m-2"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890822016652, 'cards', 'live', '100-cafaa55c8d7a0aa4', 100, 'members', 'm-2', 'skipped', 3, 1798890821983687, 'listener at club_test.go:72: too much', '', '{"keys":["m-2"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890822017277, 'roll', 'live', '100-cafaa55c8d7a0aa4', 100, 'members', 'm-2', 'skipped', 3, 1798890821983687, 'listener at club_test.go:72: too much', '', '{"keys":["m-2"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890822071035, 'members', 'live', '99-cafaa55c8d7a0aa4', 99, 'members', 'm-2', 'discarded', 3, 1798890821962615, 'listener at club_test.go:72: too much', '', '{"keys":["m-2"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890825606351, 'members', 'live', '97-2c64089af9763f2f', 97, 'members', 'm-1', 'late', 0, 1798890821892172, '', '', '{"keys":["m-1"],"lead":true}', NULL, 102);
INSERT INTO gormproj_dead_letters VALUES (1798890830585254, 'trails', 'live', '116-9deb266490cd4789', 116, 'trails', 'žluť', 'parked', 3, 1798890830560079, 'listener at app_test.go:97: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890830629951, 'trails', 'live', '119-9deb266490cd4789', 119, 'trails', 'žluť', 'parked', 0, 1798890830629471, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890830679907, 'totals', 'live', '116-9deb266490cd4789', 116, 'trails', 'žluť', 'parked', 3, 1798890830560079, 'listener at app_test.go:97: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798890830699251, 'totals', 'live', '119-9deb266490cd4789', 119, 'trails', 'žluť', 'parked', 0, 1798890830629471, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_erasures VALUES ('2974744982f08b2077515f1e0dd62fd94b70d805831c994ad0a55b187ecdd1f9', '["club.Visited"]', 1);
INSERT INTO gormproj_events VALUES (1, '01a2d63f-6e44-775c-9821-3e299d991f1e-100001', 'gormproj.table:agents', '1', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810948483, '', '', '+(id,20,1,name,25,Ann)');
INSERT INTO gormproj_events VALUES (2, '01a2d63f-6e44-775c-9821-3e299d991f1e-100002', 'gormproj.table:agents', '2', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810948483, '', '', '+(id,20,2,name,25,Bob)');
INSERT INTO gormproj_events VALUES (3, '01a2d63f-6e44-775c-9821-3e299d991f1e-100003', 'gormproj.table:agents', '3', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810948483, '', '', '+(id,20,3,name,25,Cyd)');
INSERT INTO gormproj_events VALUES (4, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100001', 'gormproj.table:comments', '1', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,1,deleted_at,1184,,id,20,1,posted,1184,"2020-01-02 04:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (5, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100002', 'gormproj.table:comments', '2', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,2,deleted_at,1184,,id,20,2,posted,1184,"2020-01-02 05:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (6, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100003', 'gormproj.table:comments', '3', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,3,deleted_at,1184,,id,20,3,posted,1184,"2020-01-02 06:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (7, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100004', 'gormproj.table:comments', '4', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,4,deleted_at,1184,,id,20,4,posted,1184,"2020-01-02 07:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (8, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100005', 'gormproj.table:comments', '5', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,5,deleted_at,1184,,id,20,5,posted,1184,"2020-01-02 08:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (9, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100006', 'gormproj.table:comments', '6', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,6,deleted_at,1184,,id,20,6,posted,1184,"2020-01-02 09:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (10, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100007', 'gormproj.table:comments', '7', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,7,deleted_at,1184,,id,20,7,posted,1184,"2020-01-02 10:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (11, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100008', 'gormproj.table:comments', '8', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,8,deleted_at,1184,,id,20,8,posted,1184,"2020-01-02 11:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (12, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100009', 'gormproj.table:comments', '9', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,9,deleted_at,1184,,id,20,9,posted,1184,"2020-01-02 12:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (13, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100010', 'gormproj.table:comments', '10', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,10,deleted_at,1184,,id,20,10,posted,1184,"2020-01-02 13:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (14, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100011', 'gormproj.table:comments', '11', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,11,deleted_at,1184,,id,20,11,posted,1184,"2020-01-02 14:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (15, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100012', 'gormproj.table:comments', '12', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,12,deleted_at,1184,,id,20,12,posted,1184,"2020-01-02 15:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (16, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100013', 'gormproj.table:comments', '13', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,13,deleted_at,1184,,id,20,13,posted,1184,"2020-01-02 16:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (17, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100014', 'gormproj.table:comments', '14', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,14,deleted_at,1184,,id,20,14,posted,1184,"2020-01-02 17:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (18, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100015', 'gormproj.table:comments', '15', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,15,deleted_at,1184,,id,20,15,posted,1184,"2020-01-02 18:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (19, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100016', 'gormproj.table:comments', '16', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,16,deleted_at,1184,,id,20,16,posted,1184,"2020-01-02 19:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (20, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100017', 'gormproj.table:comments', '17', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,17,deleted_at,1184,,id,20,17,posted,1184,"2020-01-02 20:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (21, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100018', 'gormproj.table:comments', '18', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,18,deleted_at,1184,,id,20,18,posted,1184,"2020-01-02 21:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (22, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100019', 'gormproj.table:comments', '19', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,19,deleted_at,1184,,id,20,19,posted,1184,"2020-01-02 22:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (23, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100020', 'gormproj.table:comments', '20', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,20,deleted_at,1184,,id,20,20,posted,1184,"2020-01-02 23:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (24, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100021', 'gormproj.table:comments', '21', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,21,deleted_at,1184,,id,20,21,posted,1184,"2020-01-03 00:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (25, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100022', 'gormproj.table:comments', '22', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,22,deleted_at,1184,,id,20,22,posted,1184,"2020-01-03 01:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (26, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100023', 'gormproj.table:comments', '23', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,23,deleted_at,1184,,id,20,23,posted,1184,"2020-01-03 02:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (27, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100024', 'gormproj.table:comments', '24', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,24,deleted_at,1184,,id,20,24,posted,1184,"2020-01-03 03:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (28, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100025', 'gormproj.table:comments', '25', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,25,deleted_at,1184,,id,20,25,posted,1184,"2020-01-03 04:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (29, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100026', 'gormproj.table:comments', '26', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,26,deleted_at,1184,,id,20,26,posted,1184,"2020-01-03 05:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (30, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100027', 'gormproj.table:comments', '27', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,27,deleted_at,1184,,id,20,27,posted,1184,"2020-01-03 06:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (31, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100028', 'gormproj.table:comments', '28', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,28,deleted_at,1184,,id,20,28,posted,1184,"2020-01-03 07:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (32, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100029', 'gormproj.table:comments', '29', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,29,deleted_at,1184,,id,20,29,posted,1184,"2020-01-03 08:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (33, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100030', 'gormproj.table:comments', '30', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,30,deleted_at,1184,,id,20,30,posted,1184,"2020-01-03 09:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (34, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100031', 'gormproj.table:comments', '31', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,31,deleted_at,1184,,id,20,31,posted,1184,"2020-01-03 10:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (35, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100032', 'gormproj.table:comments', '32', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,32,deleted_at,1184,,id,20,32,posted,1184,"2020-01-03 11:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (36, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100033', 'gormproj.table:comments', '33', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,33,deleted_at,1184,,id,20,33,posted,1184,"2020-01-03 12:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (37, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100034', 'gormproj.table:comments', '34', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,34,deleted_at,1184,,id,20,34,posted,1184,"2020-01-03 13:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (38, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100035', 'gormproj.table:comments', '35', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,35,deleted_at,1184,,id,20,35,posted,1184,"2020-01-03 14:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (39, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100036', 'gormproj.table:comments', '36', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,36,deleted_at,1184,,id,20,36,posted,1184,"2020-01-03 15:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (40, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100037', 'gormproj.table:comments', '37', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,37,deleted_at,1184,,id,20,37,posted,1184,"2020-01-03 16:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (41, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100038', 'gormproj.table:comments', '38', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,38,deleted_at,1184,,id,20,38,posted,1184,"2020-01-03 17:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (42, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100039', 'gormproj.table:comments', '39', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,39,deleted_at,1184,,id,20,39,posted,1184,"2020-01-03 18:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (43, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100040', 'gormproj.table:comments', '40', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,40,deleted_at,1184,,id,20,40,posted,1184,"2020-01-03 19:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (44, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100041', 'gormproj.table:comments', '41', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,41,deleted_at,1184,,id,20,41,posted,1184,"2020-01-03 20:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (45, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100042', 'gormproj.table:comments', '42', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,42,deleted_at,1184,,id,20,42,posted,1184,"2020-01-03 21:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (46, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100043', 'gormproj.table:comments', '43', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,43,deleted_at,1184,,id,20,43,posted,1184,"2020-01-03 22:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (47, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100044', 'gormproj.table:comments', '44', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,44,deleted_at,1184,,id,20,44,posted,1184,"2020-01-03 23:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (48, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100045', 'gormproj.table:comments', '45', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,45,deleted_at,1184,,id,20,45,posted,1184,"2020-01-04 00:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (49, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100046', 'gormproj.table:comments', '46', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,46,deleted_at,1184,,id,20,46,posted,1184,"2020-01-04 01:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (50, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100047', 'gormproj.table:comments', '47', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,47,deleted_at,1184,,id,20,47,posted,1184,"2020-01-04 02:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (51, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100048', 'gormproj.table:comments', '48', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,48,deleted_at,1184,,id,20,48,posted,1184,"2020-01-04 03:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (52, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100049', 'gormproj.table:comments', '49', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,49,deleted_at,1184,,id,20,49,posted,1184,"2020-01-04 04:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (53, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100050', 'gormproj.table:comments', '50', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,50,deleted_at,1184,,id,20,50,posted,1184,"2020-01-04 05:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (54, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100051', 'gormproj.table:comments', '51', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,51,deleted_at,1184,,id,20,51,posted,1184,"2020-01-04 06:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (55, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100052', 'gormproj.table:comments', '52', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,52,deleted_at,1184,,id,20,52,posted,1184,"2020-01-04 07:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (56, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100053', 'gormproj.table:comments', '53', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,53,deleted_at,1184,,id,20,53,posted,1184,"2020-01-04 08:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (57, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100054', 'gormproj.table:comments', '54', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,54,deleted_at,1184,,id,20,54,posted,1184,"2020-01-04 09:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (58, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100055', 'gormproj.table:comments', '55', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,55,deleted_at,1184,,id,20,55,posted,1184,"2020-01-04 10:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (59, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100056', 'gormproj.table:comments', '56', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,56,deleted_at,1184,,id,20,56,posted,1184,"2020-01-04 11:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (60, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100057', 'gormproj.table:comments', '57', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,57,deleted_at,1184,,id,20,57,posted,1184,"2020-01-04 12:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (61, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100058', 'gormproj.table:comments', '58', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,58,deleted_at,1184,,id,20,58,posted,1184,"2020-01-04 13:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (62, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100059', 'gormproj.table:comments', '59', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,59,deleted_at,1184,,id,20,59,posted,1184,"2020-01-04 14:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (63, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100060', 'gormproj.table:comments', '60', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,60,deleted_at,1184,,id,20,60,posted,1184,"2020-01-04 15:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (64, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100061', 'gormproj.table:comments', '61', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,61,deleted_at,1184,,id,20,61,posted,1184,"2020-01-04 16:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (65, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100062', 'gormproj.table:comments', '62', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,62,deleted_at,1184,,id,20,62,posted,1184,"2020-01-04 17:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (66, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100063', 'gormproj.table:comments', '63', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,63,deleted_at,1184,,id,20,63,posted,1184,"2020-01-04 18:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (67, '01a2d63f-6e5c-7265-81d3-5202ea808c0b-100064', 'gormproj.table:comments', '64', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890810972157, '', '', '+(body,25,64,deleted_at,1184,,id,20,64,posted,1184,"2020-01-04 19:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (68, '01a2d63f-6ea5-71b1-b20b-69577f41869d-100001', 'gormproj.table:tickets', '1', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811045111, '', '', '+(agent_id,20,1,closed,16,f,due,1184,"2020-01-02 03:04:05.000006+00",hours,1700,0.1,id,20,1,scan,17,"\\x00ff",subject,25,"Printer ""ž"" jams\\")');
INSERT INTO gormproj_events VALUES (70, '01a2d63f-6ea5-71b1-b20b-69577f41869d-100003', 'gormproj.table:tickets', '3', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811045111, '', '', '+(agent_id,20,1,closed,16,t,due,1184,,hours,1700,0,id,20,3,scan,17,,subject,25,Badge)');
INSERT INTO gormproj_events VALUES (73, '01a2d63f-6ea5-71b1-b20b-69577f41869d-100006', 'gormproj.table:tickets', '6', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811045111, '', '', '+(agent_id,20,3,closed,16,f,due,1184,,hours,1700,0,id,20,6,scan,17,,subject,25,Chair)');
INSERT INTO gormproj_events VALUES (74, '01a2d63f-6ea5-71b1-b20b-69577f41869d-100007', 'gormproj.table:tickets', '7', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811045111, '', '', '+(agent_id,20,0,closed,16,f,due,1184,,hours,1700,0,id,20,7,scan,17,,subject,25,Lamp)');
INSERT INTO gormproj_events VALUES (76, '01a2d63f-6fbb-7090-a5f9-734268ffc854-100001', 'gormproj.table:comments', '65', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811323037, '', '', '+(body,25,65,deleted_at,1184,,id,20,65,posted,1184,"2020-01-04 20:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (77, '01a2d63f-6fbb-7090-a5f9-734268ffc854-100002', 'gormproj.table:comments', '66', NULL, '', NULL, NULL, NULL, NULL, NULL, 6, 1798890811323037, '', '', '+(body,25,66,deleted_at,1184,,id,20,66,posted,1184,"2020-01-04 21:04:05.000006+00",ticket_id,20,1)');
INSERT INTO gormproj_events VALUES (78, '01a2d63f-71bd-7053-a641-017277e80180-100001', 'gormproj.table:tickets', '2', NULL, '', NULL, NULL, NULL, NULL, NULL, 5, 1798890811837021, '', '', '+(agent_id,20,2,closed,16,f,due,1184,,hours,1700,0,id,20,2,scan,17,,subject,25,VPN)');
INSERT INTO gormproj_events VALUES (79, '1a2d63f73af-3049e412-6d2e-4e6c-93fa-e69b280a84c0', 'gormproj.table:agents', '1', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890812335228, '', '', '+(id,20,1,name,25,Anna)');
INSERT INTO gormproj_events VALUES (80, '1a2d63f73b5-ce878955-0109-4c59-8054-104d49493a3f', 'gormproj.table:tickets', '5', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890812341116, '', '', '+(agent_id,20,3,closed,16,f,due,1184,,hours,1700,1.5,id,20,5,scan,17,,subject,25,Mouse)');
INSERT INTO gormproj_events VALUES (82, 'b-1', 'club.Visited', 'hall', 'branch', 'branch', NULL, 134217729, NULL, 1, NULL, 2, 1, '', '{"tenant-id":"branch"}', '{"Room":"hall"}');
INSERT INTO gormproj_events VALUES (83, 'b-2', 'club.Visited', 'pool', 'branch', 'branch', NULL, 134217729, NULL, 2, NULL, 2, 2, '', '{"tenant-id":"branch"}', '{"Room":"pool"}');
INSERT INTO gormproj_events VALUES (86, '01a2d63f-790c-72dd-b209-34a5e95351a2', 'club.Visited', 'gym', 'acme', '', NULL, NULL, NULL, NULL, 138487959762575, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Room":"gym"}');
INSERT INTO gormproj_events VALUES (88, '1a2d63f8ba3-f1a6b302-93dc-46e4-810c-b6271f90dc29', 'gormproj.table:tickets', '8', NULL, '', NULL, NULL, NULL, NULL, NULL, 12, 1798890818467497, '', '', '+(agent_id,20,0,closed,16,f,due,1184,,hours,1700,0,id,20,8,scan,17,,subject,25,"Call back")');
INSERT INTO gormproj_events VALUES (112, 'imported-1', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 2, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES (113, '01a2d63f-b935-7c63-9130-401a32444537', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES (89, '1a2d63f9327-073bd577-6b48-43d6-9e74-9a87c1562e59', 'gormproj.table:tickets', '7', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890820390710, '', '', '+(agent_id,20,0,closed,16,f,due,1184,,hours,1700,0,id,20,7,scan,17,,subject,25,"Desk lamp")');
INSERT INTO gormproj_events VALUES (90, '1a2d63f9329-11097976-1b4a-4a96-a622-892c81cc5618', 'gormproj.table:tickets', '6', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890820392642, '', '', '-(id,20,6)');
INSERT INTO gormproj_events VALUES (91, '1a2d63f9513-7629a3b7-2313-40f5-9700-50b94acb8fc6', 'gormproj.table:agents', '2', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890820883449, '', '', '+(id,20,2,name,25,Bobby)');
INSERT INTO gormproj_events VALUES (92, '1a2d63f9515-d87d9763-a80f-4254-833c-6461c6877719', 'gormproj.table:agents', '3', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890820884677, '', '', '-(id,20,3)');
INSERT INTO gormproj_events VALUES (93, '1a2d63f9518-82d4661c-014b-4547-b6e9-4aee699a2d6d', 'gormproj.table:comments', '66', NULL, '', NULL, NULL, NULL, NULL, NULL, 4, 1798890820888215, '', '', '-(id,20,66)');
INSERT INTO gormproj_events VALUES (95, '01a2d63f-985b-705c-9269-3f6a361e028c', 'club.Enrolled', 'm-1', NULL, '', NULL, NULL, NULL, NULL, 95744189831273, 0, 1577934245000006, '', '', '{"Member":"m-1","Name":"Ada"}');
INSERT INTO gormproj_events VALUES (96, '01a2d63f-985b-70a7-9d48-4c7dadfa9dc6', 'club.Enrolled', 'm-2', NULL, '', NULL, NULL, NULL, NULL, 95744189831273, 0, 1577934245000006, '', '', '{"Member":"m-2","Name":"Ben"}');
INSERT INTO gormproj_events VALUES (97, '01a2d63f-985b-70ae-a153-42d8db62b0d1', 'club.Paid', 'm-1', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-1","Amount":100}');
INSERT INTO gormproj_events VALUES (98, '01a2d63f-985b-70bf-8aee-0856dc4d752f', 'club.Paid', 'm-1', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-1","Amount":1}');
INSERT INTO gormproj_events VALUES (99, '01a2d63f-985b-70c5-97e2-c13be5f2ee90', 'club.Paid', 'm-2', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-2","Amount":200}');
INSERT INTO gormproj_events VALUES (100, '01a2d63f-985b-70ca-8955-a70d4b170017', 'club.Paid', 'm-2', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-2","Amount":300}');
INSERT INTO gormproj_events VALUES (101, '01a2d63f-985b-70d0-9780-ecfe951e7c72', 'club.Paid', 'm-2', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-2","Amount":2}');
INSERT INTO gormproj_events VALUES (102, '01a2d63f-985b-70d6-acdf-caa2a806d068', 'club.Paid', 'm-3', NULL, '', NULL, NULL, NULL, NULL, 242119391052494, 0, 1577934245000006, '', '', '{"Member":"m-3","Amount":3}');
INSERT INTO gormproj_events VALUES (114, '01a2d63f-b967-7b2b-9d7c-a61f3a1f4e45', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES (94, 'enrolment-1', 'club.Enrolled', 'm-3', NULL, '', '761103cafa99ac41', NULL, NULL, NULL, 95744189831273, 2, 1577934245000006, '', '', '{"Member":"m-3","Name":"anonymous"}');
INSERT INTO gormproj_events VALUES (103, '01a2d63f-ac76-7f08-8e4b-c091744766f3', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES (104, '01a2d63f-acad-7bda-8c8b-c81509d359a5', 'market.Listed', 'jam', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES (105, '01a2d63f-acf4-7d60-a26e-16ab7e578e5b', 'market.Ordered', 'o-1', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES (106, '01a2d63f-ad29-7c75-baf3-4bf24a28d9a5', 'market.Ordered', 'o-2', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES (108, '01a2d63f-ad39-751f-b427-d89aed451998', 'market.Ordered', 'o-3', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES (109, '01a2d63f-ad4c-7eb4-ad0f-f4c458b6424d', 'market.Ordered', 'o-1', 'globex', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES (110, '01a2d63f-b4e7-7660-a4b2-8b16d3473319', 'market.Ordered', 'o-4', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES (111, '01a2d63f-b4fd-7598-a371-8f0e737b7572', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES (115, '01a2d63f-b97b-7265-a166-47b3dc1ffad0', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES (116, '01a2d63f-b9c9-79f8-936f-4f9fd2b2877d', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES (117, '01a2d63f-b9de-7d4c-a909-4a9d02349e31', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES (118, '01a2d63f-ba25-7b9f-8e4b-c4a0c65154e1', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES (119, '01a2d63f-ba26-721f-a2b5-e58b19a58c69', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES (120, '01a2d63f-ba26-78fb-9fa0-ce60c178564b', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES (121, '01a2d63f-c4ee-751d-9205-391cc861984f', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES (122, '01a2d63f-c4f9-77c6-9db3-f05081ea2510', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES (123, '01a2d63f-c4fb-7d5c-94be-d8854c2ef5c4', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":12}');
INSERT INTO gormproj_forms VALUES (95744189831273, 'club.Enrolled', 'member', '{"kind":"object","fields":{"Member":{"kind":"string"},"Name":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (103867967345897, 'market.Ordered', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"},"Product":{"kind":"string"},"Units":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_forms VALUES (119854347614199, 'market.Listed', 'product', '{"kind":"object","fields":{"Name":{"kind":"string"},"Price":{"kind":"integer"},"Product":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (138487959762575, 'club.Visited', 'room', '{"kind":"object","fields":{"Room":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (172279702005574, 'market.Cancelled', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (199622913275918, 'bank.Deposited', 'account', '{"kind":"object","fields":{"Account":{"kind":"string"},"Amount":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_forms VALUES (242119391052494, 'club.Paid', 'member', '{"kind":"object","fields":{"Amount":{"kind":"integer"},"Member":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_heartbeats VALUES ('83351078-2cc2-48e4-9c7f-3f7aea275ad7', 'in', 86, 0, '{"build":"e6825ec67931b78ca0715d23"}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'tickets', 90, 0, '{"build":"2f50783197c6680b9034168f","capture":{"name":"gormproj.table:tickets","table":"tickets","columns":["agent_id","closed","due","hours","id","scan","subject"],"key":["id"]}}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'agents', 90, 0, '{"build":"213774154e2e426ac9a70b1d","capture":{"name":"gormproj.table:agents","table":"agents","columns":["id","name"],"key":["id"]}}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'comments', 90, 0, '{"build":"09fb93e853559bcabc988fc6","capture":{"name":"gormproj.table:comments","table":"comments","columns":["body","deleted_at","id","posted","ticket_id"],"key":["id"],"flags":{"deleted_at":null}}}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'talks', 90, 0, '{"build":"44b0b1cae0b420bf8a88ed11"}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'open-tickets', 90, 0, '{"build":"ac99c1773d70bba6198275f1"}', '');
INSERT INTO gormproj_heartbeats VALUES ('0f949abf-41d5-40e4-972d-2d6c1ada9efb', 'search', 90, 0, '{"build":"5cf7e53d85526e166ba5a786"}', '');
INSERT INTO gormproj_heartbeats VALUES ('d09c5625-e956-44d7-96a5-6856574e225c', 'scores', 102, 0, '{"build":"3541be530148fcd4254699b9"}', '');
INSERT INTO gormproj_heartbeats VALUES ('d09c5625-e956-44d7-96a5-6856574e225c', 'fees', 102, 0, '{"build":"0e085c45b628867fe182da66"}', '');
INSERT INTO gormproj_heartbeats VALUES ('d09c5625-e956-44d7-96a5-6856574e225c', 'cards', 102, 0, '{"build":"318bb2c308245f5ec854c759"}', '');
INSERT INTO gormproj_heartbeats VALUES ('d09c5625-e956-44d7-96a5-6856574e225c', 'roll', 102, 0, '{"build":"c2ba18c0c7d5b1acd1ae123b"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5bc30579-36e7-4f24-9fac-4e6747d0ca2b', 'members', 102, 0, '{"build":"3edd3de36fca6e69213af9bf"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'products', 109, 0, '{"build":"fed066dd8c60513523040a2a"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'quotas', 109, 0, '{"build":"88a3eedcd5ab8a7d276b8b37"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'demand', 109, 0, '{"build":"48614a089ff614d8f97be5eb"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'rooms', 109, 0, '{"build":"e144428d30a9d211197f19da"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'orders', 109, 0, '{"build":"fe855e52d0858bbecef79bde"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'crowds', 109, 0, '{"build":"a8ba1371c7e6e9cc414bdf7b"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391', 'revenues', 109, 0, '{"build":"58d958ad98d166a1ee05d19d"}', '');
INSERT INTO gormproj_heartbeats VALUES ('32f227c2-9d1b-43e7-bf8b-7f4987c0e391 hold', 'quotas', 0, 0, '{"build":"88a3eedcd5ab8a7d276b8b37","lockRules":{"market.Ordered":"Product as the tenant, ID"}}', '');
INSERT INTO gormproj_heartbeats VALUES ('631e56ad-546a-4042-8ae9-9b8f20057043', 'accounts', 120, 0, '{"build":"caa016fa0b79be831b215112"}', '');
INSERT INTO gormproj_heartbeats VALUES ('631e56ad-546a-4042-8ae9-9b8f20057043', 'trails', 120, 0, '{"build":"660f3561948f871aa4b297ab","columns":["tenant"]}', '');
INSERT INTO gormproj_heartbeats VALUES ('631e56ad-546a-4042-8ae9-9b8f20057043', 'totals', 120, 0, '{"build":"775860e3a28099088f9f8fa9"}', '');
INSERT INTO gormproj_installation VALUES (1, '', '');
INSERT INTO gormproj_lock_rules VALUES ('quotas', 1, '{"market.Ordered":"Product as the tenant, ID"}', 220413242618878, '');
INSERT INTO gormproj_locks VALUES ('gormproj.imports', 'e3b0c44298fc1c14074e3a36ce82cee1', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a09416bc2e63500012', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a0995b57ab2d060b22', 2);
INSERT INTO gormproj_locks VALUES ('gormproj.imports', 'e3b0c44298fc1c1404ad2f0e095e49ac', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '5bc1a08d28e40fe705cb3413c196b929', 1);
INSERT INTO gormproj_log_head VALUES (1, 123, 86, 1798890814373637, '2ea553a3-5d4d-434b-a081-3258320362bb', 1798890828016336, false);
INSERT INTO gormproj_migrations VALUES (3, 3);
INSERT INTO gormproj_outbox VALUES (44, '01a2d63f-c590-7711-8fa1-cae73bfee34d', 'bank.Deposited', 'a-1', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES (45, '01a2d63f-c598-706f-bb27-011c24ae4d2b', 'bank.Deposited', 'žluť', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES (46, '01a2d63f-c59a-7aca-93db-525f393b55b9', 'bank.Deposited', 'o''b"%', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES (47, '01a2d63f-c59e-7472-8c30-dfcd9ccba79e', 'market.Ordered', 'o-2', 'globex', 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES (48, '01a2d63f-c5a4-7bf9-8bcd-2748ada2b2b4', 'market.Cancelled', 'o-2', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES (49, '01a2d63f-c5ae-7ee8-93cf-06d40b5a20bc', 'market.Cancelled', 'o-3', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3"}');
INSERT INTO gormproj_outbox VALUES (50, '1a2d63fc5bf-e2e4de63-971a-421f-8c91-f1919b5c2662', 'gormproj.table:agents', '1', NULL, NULL, 4, 1798890833343026, '', '', '+(id,20,1,name,25,Annie)');
INSERT INTO gormproj_outbox VALUES (51, '1a2d63fc5c6-81eb91b1-f78e-4359-a424-563b295b7ef9', 'gormproj.table:tickets', '3', NULL, NULL, 4, 1798890833350021, '', '', '+(agent_id,20,1,closed,16,f,due,1184,,hours,1700,0,id,20,3,scan,17,,subject,25,Badge)');
INSERT INTO gormproj_outbox VALUES (52, '1a2d63fc5cb-932e5cf3-2d18-4174-9c5e-e31f33cd1b83', 'gormproj.table:comments', '64', NULL, NULL, 4, 1798890833354973, '', '', '-(id,20,64)');
INSERT INTO gormproj_pruned VALUES ('hooli', 'club.Visited');
INSERT INTO gormproj_renames VALUES ('threads', 'talks', 1798890820261727);
INSERT INTO gormproj_repairs VALUES (1798890811563790, '', 'loss accepted', '', '{}');
INSERT INTO gormproj_repairs VALUES (1798890814287946, 'rooms', 'key rebuilt', '822b33ad87c148a0a20a5ba7cd5ebcaa68d36a18e7aad165554903f52ca82757', '{"keys":["[\"acme\",\"gym\"]"],"stage":"rooms"}');
INSERT INTO gormproj_repairs VALUES (1798890818712196, '', 'redacted', '', '{"names":["gormproj.table:tickets"],"positions":[75,87,88],"keptKeys":["tickets","agents","comments","talks","open-tickets","search"],"keptIDs":true}');
INSERT INTO gormproj_repairs VALUES (1798890822071625, 'members', 'resolved', '', '{"keys":["m-2"],"stage":"members","key":"m-2","position":99,"was":"skipped","became":"discarded"}');
INSERT INTO gormproj_repairs VALUES (1798890825225147, '', 'redacted', '', '{"names":["club.Enrolled"],"positions":[94],"keptKeys":["members"],"keptIDs":true}');
INSERT INTO gormproj_repairs VALUES (1798890825609654, 'members', 'resolved', '', '{"keys":["m-1"],"stage":"members","key":"m-1","position":97,"was":"skipped","became":"late"}');
INSERT INTO gormproj_repairs VALUES (1798890828016336, '', 'erased', '4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb', '{"names":["market.Ordered"]}');
INSERT INTO gormproj_shard_rules VALUES ('club.Visited', true);
INSERT INTO gormproj_shard_rules VALUES ('club.Enrolled', true);
INSERT INTO gormproj_shard_rules VALUES ('club.Paid', true);
INSERT INTO gormproj_shard_rules VALUES ('market.Cancelled', true);
INSERT INTO gormproj_shard_rules VALUES ('market.Listed', true);
INSERT INTO gormproj_shard_rules VALUES ('market.Ordered', true);
INSERT INTO gormproj_shard_rules VALUES ('bank.Deposited', true);
INSERT INTO gormproj_tracks VALUES ('tickets', '{"identity":{"name":"gormproj.table:tickets","table":"tickets","columns":["id"],"key":["id"]},"layouts":[{"kind":"object","fields":{"agent_id":{"kind":"integer"},"closed":{"kind":"boolean"},"due":{"kind":"time"},"hours":{"kind":"number"},"id":{"kind":"integer"},"scan":{"kind":"bytes"},"subject":{"kind":"string"}}}],"stamp":"374c3d3a3d88082f","takenIn":78,"compaction":{"round":10,"passed":81,"passedAt":1798890812734707,"states":81,"statesGoal":81,"deletions":81,"deletionsGoal":81,"purges":1,"purged":81,"purgedIn":10}}');
INSERT INTO gormproj_tracks VALUES ('comments', '{"identity":{"name":"gormproj.table:comments","table":"comments","columns":["id"],"key":["id"]},"layouts":[{"kind":"object","fields":{"body":{"kind":"string"},"deleted_at":{"kind":"time"},"id":{"kind":"integer"},"posted":{"kind":"time"},"ticket_id":{"kind":"integer"}}}],"stamp":"b859c7ed68fbb84d","intake":{"id":5631151745602569412,"cause":"a rebuild was asked for"},"takenIn":77,"compaction":{"round":10,"passed":81,"passedAt":1798890812540291,"states":81,"statesGoal":81,"deletions":79,"deletionsGoal":79}}');
INSERT INTO gormproj_tracks VALUES ('agents', '{"identity":{"name":"gormproj.table:agents","table":"agents","columns":["id"],"key":["id"]},"history":true,"layouts":[{"kind":"object","fields":{"id":{"kind":"integer"},"name":{"kind":"string"}}}],"stamp":"4bf0852a9e0ab1fa","takenIn":3}');
INSERT INTO lines VALUES ('a-1', 1, 1);
INSERT INTO lines VALUES ('žluť', 1, 2);
INSERT INTO lines VALUES ('o''b"%', 1, 3);
INSERT INTO lines VALUES ('a-1', 2, 4);
INSERT INTO lines VALUES ('žluť', 2, 5);
INSERT INTO lines VALUES ('o''b"%', 2, 6);
INSERT INTO lines VALUES ('a-1', 3, 7);
INSERT INTO lines VALUES ('žluť', 3, 8);
INSERT INTO lines VALUES ('o''b"%', 3, 9);
INSERT INTO members VALUES ('m-2', 'Ben', '[2]');
INSERT INTO members VALUES ('m-3', 'anonymous', '[3]');
INSERT INTO members VALUES ('m-1', 'Ada', '[1,100]');
INSERT INTO open_tickets VALUES (2, 'VPN', 2, false, 0, NULL, NULL, 'Bob', '');
INSERT INTO open_tickets VALUES (1, 'Printer "ž" jams\', 1, false, 0.1, '2020-01-02 03:04:05.000006+00', '\x00ff', 'Anna', '[66][65]');
INSERT INTO open_tickets VALUES (5, 'Mouse', 3, false, 1.5, NULL, NULL, 'Cyd', '');
INSERT INTO open_tickets VALUES (8, 'Call back', 0, false, 0, NULL, NULL, '', '');
INSERT INTO open_tickets VALUES (7, 'Desk lamp', 0, false, 0, NULL, NULL, '', '');
INSERT INTO orders VALUES ('acme', 'o-1', 'tea', 'Tea', 10, 'dumper');
INSERT INTO orders VALUES ('acme', 'o-2', 'tea', 'Tea', 20, 'dumper');
INSERT INTO orders VALUES ('acme', 'o-3', 'jam', 'Jam', 21, 'dumper');
INSERT INTO orders VALUES ('globex', 'o-1', 'tea', 'Tea', 40, 'dumper');
INSERT INTO products VALUES ('tea', 'Tea', 10);
INSERT INTO products VALUES ('jam', 'Jam', 7);
INSERT INTO quota VALUES ('acme', 'tea', 3, 'dumper');
INSERT INTO quota VALUES ('acme', 'jam', 3, 'dumper');
INSERT INTO quota VALUES ('globex', 'tea', 4, 'dumper');
INSERT INTO revenues VALUES ('acme', 'tea', 2, 30, 'dumper');
INSERT INTO revenues VALUES ('acme', 'jam', 1, 21, 'dumper');
INSERT INTO revenues VALUES ('globex', 'tea', 1, 40, 'dumper');
INSERT INTO rolls VALUES ('roll', 6);
INSERT INTO rooms VALUES ('branch', 'hall', 1);
INSERT INTO rooms VALUES ('branch', 'pool', 1);
INSERT INTO rooms VALUES ('hooli', 'gym', 1);
INSERT INTO rooms VALUES ('umbrella', 'gym', 1);
INSERT INTO rooms VALUES ('acme', 'gym', 1);
INSERT INTO scores VALUES ('m-1', 101);
INSERT INTO scores VALUES ('m-2', 502);
INSERT INTO scores VALUES ('m-3', 3);
INSERT INTO threads VALUES (1, 66, 66);
INSERT INTO tickets VALUES (1, 'Printer "ž" jams\', 1, false, 0.1, '2020-01-02 03:04:05.000006+00', '\x00ff');
INSERT INTO tickets VALUES (2, 'VPN', 2, false, 0, NULL, NULL);
INSERT INTO tickets VALUES (5, 'Mouse', 3, false, 1.5, NULL, NULL);
INSERT INTO tickets VALUES (8, 'Call back', 0, false, 0, NULL, NULL);
INSERT INTO tickets VALUES (7, 'Desk lamp', 0, false, 0, NULL, NULL);
INSERT INTO tickets VALUES (3, 'Badge', 1, false, 0, NULL, NULL);
INSERT INTO totals VALUES ('totals', 7, 32);
INSERT INTO trails_json VALUES ('žluť', '{"ID": "žluť", "Tenant": "acme", "Amounts": [2]}', 1126750942, 'acme');
INSERT INTO trails_json VALUES ('o''b"%', '{"ID": "o''b\"%", "Tenant": "acme", "Amounts": [3, 6, 9]}', 1126750942, 'acme');
INSERT INTO trails_json VALUES ('a-1', '{"ID": "a-1", "Tenant": "acme", "Amounts": [1, 4, 7]}', 1126750942, 'acme');
SELECT pg_catalog.setval('gormproj_outbox_seq_seq', 52, true);
ALTER TABLE ONLY accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cards
    ADD CONSTRAINT cards_pkey PRIMARY KEY (id);
ALTER TABLE ONLY comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY crowds
    ADD CONSTRAINT crowds_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY demands
    ADD CONSTRAINT demands_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fees
    ADD CONSTRAINT fees_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gormproj_builds
    ADD CONSTRAINT gormproj_builds_pkey PRIMARY KEY (projection, build);
ALTER TABLE ONLY gormproj_catalog
    ADD CONSTRAINT gormproj_catalog_pkey PRIMARY KEY (name, form, published);
ALTER TABLE ONLY gormproj_checkpoints
    ADD CONSTRAINT gormproj_checkpoints_pkey PRIMARY KEY (projection, lane, part);
ALTER TABLE ONLY gormproj_controls
    ADD CONSTRAINT gormproj_controls_pkey PRIMARY KEY (name);
ALTER TABLE ONLY gormproj_copies
    ADD CONSTRAINT gormproj_copies_pkey PRIMARY KEY (owner, key);
ALTER TABLE ONLY gormproj_counts
    ADD CONSTRAINT gormproj_counts_pkey PRIMARY KEY (after_position);
ALTER TABLE ONLY gormproj_dead_letters
    ADD CONSTRAINT gormproj_dead_letters_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY gormproj_dead_letters
    ADD CONSTRAINT gormproj_dead_letters_projection_lane_id_key UNIQUE (projection, lane, id);
ALTER TABLE ONLY gormproj_erasures
    ADD CONSTRAINT gormproj_erasures_pkey PRIMARY KEY (tenant_hash);
ALTER TABLE ONLY gormproj_events
    ADD CONSTRAINT gormproj_events_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY gormproj_forms
    ADD CONSTRAINT gormproj_forms_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gormproj_gaps
    ADD CONSTRAINT gormproj_gaps_pkey PRIMARY KEY (last_position, first_position);
ALTER TABLE ONLY gormproj_heartbeats
    ADD CONSTRAINT gormproj_heartbeats_pkey PRIMARY KEY (process, projection);
ALTER TABLE ONLY gormproj_installation
    ADD CONSTRAINT gormproj_installation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gormproj_lock_rules
    ADD CONSTRAINT gormproj_lock_rules_pkey PRIMARY KEY (projection);
ALTER TABLE ONLY gormproj_locks
    ADD CONSTRAINT gormproj_locks_pkey PRIMARY KEY (projection, key);
ALTER TABLE ONLY gormproj_log_head
    ADD CONSTRAINT gormproj_log_head_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gormproj_migrations
    ADD CONSTRAINT gormproj_migrations_pkey PRIMARY KEY (format);
ALTER TABLE ONLY gormproj_outbox
    ADD CONSTRAINT gormproj_outbox_pkey PRIMARY KEY (seq, id);
ALTER TABLE ONLY gormproj_pruned
    ADD CONSTRAINT gormproj_pruned_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY gormproj_renames
    ADD CONSTRAINT gormproj_renames_pkey PRIMARY KEY (title);
ALTER TABLE ONLY gormproj_repairs
    ADD CONSTRAINT gormproj_repairs_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY gormproj_shard_rules
    ADD CONSTRAINT gormproj_shard_rules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY gormproj_tracks
    ADD CONSTRAINT gormproj_tracks_pkey PRIMARY KEY (projection);
ALTER TABLE ONLY lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (account_id, number);
ALTER TABLE ONLY members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);
ALTER TABLE ONLY open_tickets
    ADD CONSTRAINT open_tickets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);
ALTER TABLE ONLY quota
    ADD CONSTRAINT quota_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY revenues
    ADD CONSTRAINT revenues_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY rolls
    ADD CONSTRAINT rolls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (id);
ALTER TABLE ONLY threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY trails_json
    ADD CONSTRAINT trails_json_pkey PRIMARY KEY (_key);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters USING btree (verdict, projection, lane, stage, key, seq);
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters USING btree ("position");
CREATE INDEX gormproj_events_aggregate ON gormproj_events USING btree (aggregate) WHERE (aggregate IS NOT NULL);
CREATE INDEX gormproj_events_cause ON gormproj_events USING btree (substr((substr(metadata, (strpos(metadata, '"gormproj.causeId":"'::text) + 20), 64) || '"'::text), 1, strpos((substr(metadata, (strpos(metadata, '"gormproj.causeId":"'::text) + 20), 64) || '"'::text), '"'::text))) WHERE (strpos(metadata, '"gormproj.causeId":"'::text) > 0);
CREATE INDEX gormproj_events_id ON gormproj_events USING btree (id);
CREATE INDEX gormproj_events_name ON gormproj_events USING btree ("position", name);
CREATE INDEX gormproj_events_of_tenant ON gormproj_events USING btree (tenant, (("position" + 0))) WHERE (tenant IS NOT NULL);
CREATE INDEX gormproj_events_published ON gormproj_events USING btree ("position") WHERE (kind = 1);
CREATE INDEX gormproj_events_without_aggregate ON gormproj_events USING btree (name) WHERE (aggregate IS NULL);
CREATE INDEX gormproj_outbox_imported ON gormproj_outbox USING btree (((id || ''::text))) WHERE (kind = 2);
CREATE INDEX idx_accounts_gormproj_order ON accounts USING btree (id COLLATE "C");
CREATE INDEX idx_cards_gormproj_order ON cards USING btree (id COLLATE "C");
CREATE INDEX idx_crowds_gormproj_order ON crowds USING btree (tenant, id COLLATE "C");
CREATE INDEX idx_demands_gormproj_order ON demands USING btree (id COLLATE "C");
CREATE INDEX idx_fees_gormproj_order ON fees USING btree (id COLLATE "C");
CREATE INDEX idx_members_gormproj_order ON members USING btree (id COLLATE "C");
CREATE INDEX idx_orders_gormproj_order ON orders USING btree (tenant, id COLLATE "C");
CREATE INDEX idx_products_gormproj_order ON products USING btree (id COLLATE "C");
CREATE INDEX idx_quota_gormproj_order ON quota USING btree (tenant, id COLLATE "C");
CREATE INDEX idx_revenues_gormproj_order ON revenues USING btree (tenant, id COLLATE "C");
CREATE INDEX idx_rolls_gormproj_order ON rolls USING btree (id COLLATE "C");
CREATE INDEX idx_rooms_gormproj_order ON rooms USING btree (tenant, id COLLATE "C");
CREATE INDEX idx_scores_gormproj_order ON scores USING btree (id COLLATE "C");
CREATE INDEX idx_totals_gormproj_order ON totals USING btree (id COLLATE "C");
CREATE INDEX idx_trails_json_tenant ON trails_json USING btree (tenant);
CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps();
CREATE TRIGGER gormproj_events_truncated BEFORE TRUNCATE ON gormproj_events FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps();
CREATE TRIGGER gormproj_track_33271ebd59ff AFTER INSERT OR DELETE OR UPDATE ON agents FOR EACH ROW EXECUTE FUNCTION gormproj_track_33271ebd59ff();
CREATE TRIGGER gormproj_track_33271ebd59ff_truncate BEFORE TRUNCATE ON agents FOR EACH STATEMENT EXECUTE FUNCTION gormproj_track_33271ebd59ff();
CREATE TRIGGER gormproj_track_3686a232aac7 AFTER INSERT OR DELETE OR UPDATE ON tickets FOR EACH ROW EXECUTE FUNCTION gormproj_track_3686a232aac7();
CREATE TRIGGER gormproj_track_3686a232aac7_truncate BEFORE TRUNCATE ON tickets FOR EACH STATEMENT EXECUTE FUNCTION gormproj_track_3686a232aac7();
CREATE TRIGGER gormproj_track_8621c6178e11 AFTER INSERT OR DELETE OR UPDATE ON comments FOR EACH ROW EXECUTE FUNCTION gormproj_track_8621c6178e11();
CREATE TRIGGER gormproj_track_8621c6178e11_truncate BEFORE TRUNCATE ON comments FOR EACH STATEMENT EXECUTE FUNCTION gormproj_track_8621c6178e11();
ALTER TABLE ONLY lines
    ADD CONSTRAINT fk_accounts_lines FOREIGN KEY (account_id) REFERENCES accounts(id);
REVOKE ALL ON FUNCTION gormproj_track_33271ebd59ff() FROM PUBLIC;
REVOKE ALL ON FUNCTION gormproj_track_3686a232aac7() FROM PUBLIC;
REVOKE ALL ON FUNCTION gormproj_track_8621c6178e11() FROM PUBLIC;
