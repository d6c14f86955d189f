CREATE FUNCTION gormproj_record_gaps() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN EXECUTE 'INSERT INTO ' || quote_ident(TG_TABLE_SCHEMA) || '.gormproj_gaps SELECT position, position, 1 FROM ' || CASE TG_OP WHEN 'DELETE' THEN 'deleted' ELSE TG_RELID::regclass::text END || ' WHERE kind <> 1 ON CONFLICT DO NOTHING'; RETURN NULL; END $$;
CREATE TABLE accounts (
    id text NOT NULL,
    balance bigint,
    opened timestamp with time zone
);
CREATE TABLE demands (
    id text NOT NULL,
    units bigint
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
CREATE TABLE lines (
    account_id text NOT NULL,
    number bigint NOT NULL,
    amount bigint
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
INSERT INTO demands VALUES ('demand', 10);
INSERT INTO gormproj_builds VALUES ('products', '9eab40fbe43a86ab933f4be5', 1798702602189861, 7, '{"stages":{"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Listed"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"}],"cases":[[{"p":2,"i":20856,"c":1,"d":"+X9xUgZ9zKo66Q=="}],[{"p":1,"i":55845,"c":1,"d":"91Wp96XokIQJJw=="}]]}');
INSERT INTO gormproj_builds VALUES ('quotas', '056ee36911f49af0bf46c38e', 1798702602191180, 7, '{"stages":{"quotas":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"made_by":{"kind":"string"},"tenant":{"kind":"string"},"units":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"quotas","field":"\"keys\""},{"stage":"quotas","field":"\"models\""},{"stage":"quotas","field":"id"},{"stage":"quotas","field":"made_by"},{"stage":"quotas","field":"tenant"},{"stage":"quotas","field":"units"}],"cases":[[{"p":7,"i":6966,"c":1,"d":"4eYFy9e0by88MC8P"}],[{"p":3,"i":25567,"c":1,"d":"n9aZW7K7ayJ5aCnh"},{"p":4,"i":53702,"c":1,"d":"n9aZW7K7ayJ5aL+A"}],[{"p":6,"i":57851,"c":1,"d":"aEyUFulGCp3dXRPP"}]]}');
INSERT INTO gormproj_builds VALUES ('demand', '5eada6a56ab349911c08624f', 1798702602193335, 7, '{"stages":{"demand":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"units":{"kind":"integer"}}},"key":["id","only demand"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"demand","field":"\"keys\""},{"stage":"demand","field":"\"models\""},{"stage":"demand","field":"id"},{"stage":"demand","field":"units"}],"cases":[[{"p":3,"i":25567,"c":1,"d":"p7nf/AFREkU="},{"p":4,"i":53702,"c":1,"d":"p7nf/AFRCL4="},{"p":6,"i":57851,"c":1,"d":"p7nf/AFRXS4="},{"p":7,"i":6966,"c":1,"d":"p7nf/AFR1O4="}]]}');
INSERT INTO gormproj_builds VALUES ('orders', '203905c96ef2e141ec44b451', 1798702602194649, 7, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"}],"cases":[[{"p":2,"i":20856,"c":1,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAA="},{"p":6,"i":57851,"c":1,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDo="}],[{"p":1,"i":55845,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":3,"i":25567,"c":1,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVE="},{"p":4,"i":53702,"c":1,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI4="},{"p":7,"i":6966,"c":1,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUQ="}]]}');
INSERT INTO gormproj_builds VALUES ('revenues', '9756bbe91e22c9ecfb9d0c24', 1798702602195741, 7, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}},"revenues":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"orders":{"kind":"integer"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"uses":[{"verb":"totals","upstream":"orders","detail":"and deletes models with it"}]}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"},{"stage":"revenues","field":"\"keys\""},{"stage":"revenues","field":"\"models\""},{"stage":"revenues","field":"cost"},{"stage":"revenues","field":"id"},{"stage":"revenues","field":"made_by"},{"stage":"revenues","field":"orders"},{"stage":"revenues","field":"tenant"}],"cases":[[{"p":2,"i":20856,"c":2,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":6,"i":57851,"c":2,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDpoTJQWkM7pRgqdjhndXQ=="}],[{"p":1,"i":55845,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":3,"i":25567,"c":2,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVGf1plbfA2yu2siKeF5aA=="},{"p":4,"i":53702,"c":2,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI6f1plbJcGyu2sipK15aA=="},{"p":7,"i":6966,"c":2,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUTh5p8msHSKb9pRS9K1mA=="}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'c347384126e6aeffb862eeb3', 1798702602417607, 18, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":3449,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":16743,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":43652,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":37083,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":16804,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":19513,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":32006,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":20065,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
INSERT INTO gormproj_builds VALUES ('trails', '8e53bbfb831852cb4cf79adc', 1798702602418741, 18, '{"stages":{"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"}],"cases":[[{"p":12,"i":3449,"c":1,"d":"l0jKHYy0kV2TLg=="},{"p":15,"i":16743,"c":1,"d":"l0jKHZZ2kV2TLg=="},{"p":18,"i":43652,"c":1,"d":"l0jKHRSRkV2TLg=="}],[{"p":10,"i":39700,"c":1,"d":"53wvj3kuALipFg=="},{"p":13,"i":37083,"c":1,"d":"53wvj0h/ALipFg=="},{"p":16,"i":16804,"c":1,"d":"53wvjwkEALipFg=="}],[{"p":11,"i":19513,"c":1,"d":"/GcWebKy0fRizw=="}]]}');
INSERT INTO gormproj_builds VALUES ('totals', 'd1f975ec68f0c834cebd62b9', 1798702602419542, 18, '{"stages":{"totals":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"},"sum":{"kind":"integer"}}},"key":["id","only totals"],"uses":[{"verb":"listens to","upstream":"trails"}]},"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"},{"stage":"totals","field":"\"keys\""},{"stage":"totals","field":"\"models\""},{"stage":"totals","field":"id"},{"stage":"totals","field":"states"},{"stage":"totals","field":"sum"}],"cases":[[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":12,"i":3449,"c":2,"d":"l0j5rAXikhU8RMeA/uaISq5Q+jw="},{"p":13,"i":37083,"c":2,"d":"53z5rNUzkhU8RMeA/uaISsidtwc="},{"p":15,"i":16743,"c":2,"d":"l0j5rN71khU8RMeA/uaISvo8UDg="},{"p":16,"i":16804,"c":2,"d":"53z5rJ96khU8RMeA/uaISgxNM+0="},{"p":18,"i":43652,"c":2,"d":"l0j5rB2VkhU8RMeA/uaISnQ6QHk="}],[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":11,"i":19513,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":12,"i":3449,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":13,"i":37083,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":15,"i":16743,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":16,"i":16804,"c":2,"d":"53wQJVIsZAmfE8eA/uaISnQ6VeA="},{"p":18,"i":43652,"c":2,"d":"l0gQJdBHZAmfE8eA/uaISv6fDhE="}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'a35c80dbe7799ff9189dad33', 1798702602526168, 18, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":3449,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":16743,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":43652,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":37083,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":16804,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":19513,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":32006,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":20065,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
INSERT INTO gormproj_checkpoints VALUES ('products', 'live', 0, 7, 5108017613057197230, 1798702602343179, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('quotas', 'live', 0, 7, 430478574278171924, 1798702602347080, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('orders', 'live', 0, 7, 6485156830436608509, 1798702602354698, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('revenues', 'live', 0, 7, 954707134637494236, 1798702602361371, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('demand', 'live', 0, 7, 1260637388834343457, 1798702602380619, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 0, 18, 3720773557840377058, 1798702602446271, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 1, 18, 1715230068373118089, 1798702602446271, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('totals', 'live', 0, 18, 5615785079079870159, 1798702602447886, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'live', 0, 18, 3918995242004055936, 1798702602665055, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'rebuild', 0, 13, 9135988527554244016, 1798702602665055, '', '', 0, NULL);
INSERT INTO gormproj_controls VALUES ('products', 1798702602343179, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"authors":[{"build":"9eab40fbe43a86ab933f4be5","version":{"own":1,"store":"entity","table":"products"}}],"names":["market.Listed"],"added":{"market.Listed":0},"served":1798702602336586,"indexed":true}},"tables":[{"name":"products","columns":["id","name","price"]}]}');
INSERT INTO gormproj_controls VALUES ('quotas', 1798702602347080, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"authors":[{"build":"056ee36911f49af0bf46c38e","version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}}],"names":["market.Ordered"],"added":{"market.Ordered":0},"served":1798702602336586,"lastRemoval":1798702602336586,"indexed":true}},"tables":[{"name":"quota","columns":["tenant","id","units","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('demand', 1798702602380619, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"authors":[{"build":"5eada6a56ab349911c08624f","version":{"own":1,"store":"entity","table":"demands"}}],"names":["market.Ordered"],"served":1798702602336586,"lastRemoval":1798702602336586,"indexed":true}},"rebuilt":1798702602348274,"tables":[{"name":"demands","columns":["id","units"]}]}');
INSERT INTO gormproj_controls VALUES ('orders', 1798702602354698, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"authors":[{"build":"203905c96ef2e141ec44b451","version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798702602336586,"lastRemoval":1798702602336586,"indexed":true}},"tables":[{"name":"orders","columns":["tenant","id","product","name","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('totals', 1798702602614956, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"authors":[{"build":"d1f975ec68f0c834cebd62b9","version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798702602336586,"indexed":true}},"tables":[{"name":"totals","columns":["id","states","sum"]}]}');
INSERT INTO gormproj_controls VALUES ('revenues', 1798702602361371, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"authors":[{"build":"9756bbe91e22c9ecfb9d0c24","version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798702602336586,"lastRemoval":1798702602336586,"indexed":true}},"tables":[{"name":"revenues","columns":["tenant","id","orders","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('trails', 1798702602613326, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"authors":[{"build":"8e53bbfb831852cb4cf79adc","version":{"own":1,"store":"json","table":"trails_json"}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798702602336586,"indexed":true}},"columns":["tenant"],"tables":[{"name":"trails_json","columns":["_key","_document","_layout","tenant"]}]}');
INSERT INTO gormproj_controls VALUES ('accounts', 1798702602670216, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"authors":[{"build":"c347384126e6aeffb862eeb3","version":{"own":1,"store":"entity","table":"accounts"},"through":18,"ended":true},{"build":"a35c80dbe7799ff9189dad33","version":{"own":2,"store":"entity","table":"accounts"},"after":18}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798702602336586,"changed":{"cause":"its Version is now 2, not 1"},"indexed":true},"rebuild":{"id":1798702602616765,"version":{"own":2,"store":"entity","table":"accounts"},"authors":[{"build":"a35c80dbe7799ff9189dad33","version":{"own":2,"store":"entity","table":"accounts"}}],"names":["bank.Deposited"],"cause":"its Version is now 2, not 1","served":1798702602336586,"indexed":true,"began":1798702602664570}},"tables":[{"name":"accounts","columns":["id","balance","opened"]},{"name":"lines","columns":["account_id","number","amount"]}]}');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"products"', 'tea', '\x0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"products"', 'jam', '\x02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"orders\u0000join 0"', 'jam#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"products"', 'tea', '\x0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"products"', 'jam', '\x02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-1"]', '\x0674656e616e74730461636d6502696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690114076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-2"]', '\x0674656e616e74730461636d6502696473036f2d320770726f647563747303746561046e616d65730354656104636f7374690128076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["acme","tea"]#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["acme","tea"]', '\x7b22636f756e74223a322c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["acme","o-3"]', '\x0674656e616e74730461636d6502696473036f2d330770726f6475637473036a616d046e616d6573034a616d04636f737469012a076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders\u0000join 0"', 'jam#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["acme","jam"]#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["acme","jam"]', '\x7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders"', '["globex","o-1"]', '\x0674656e616e747306676c6f62657802696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690150076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000group orders"', '["globex","tea"]#', '\x7b226b657973223a5b225b5c22676c6f6265785c222c5c226f2d315c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"revenues\u0000members"', '["globex","tea"]', '\x7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES ('"orders"/"live"/"orders\u0000join 0"', 'tea#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"revenues"/"live"/"orders\u0000join 0"', 'tea#', '\x7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'žluť', '\x7b224944223a22c5be6c75c5a5222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b325d7d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'a-1', '\x7b224944223a22612d31222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b312c342c375d7d');
INSERT INTO gormproj_copies VALUES ('"totals"/"live"/"trails"', 'o''b"%', '\x7b224944223a226f27625c2225222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b332c362c395d7d');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'žluť', '\x0269647306c5be6c75c5a50762616c616e6365690104066f70656e656474088ccdb7a2eec7cd05054c696e657363270a6163636f756e745f69647306c5be6c75c5a5066e756d62657269010206616d6f756e74690104');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'o''b"%', '\x02696473056f276222250762616c616e6365690106066f70656e656474088ccdb7a2eec7cd05054c696e657363260a6163636f756e745f696473056f27622225066e756d62657269010206616d6f756e74690106');
INSERT INTO gormproj_copies VALUES ('"accounts"/"rebuild"/"accounts"', 'a-1', '\x0269647303612d310762616c616e636569010a066f70656e656474088ccdb7a2eec7cd05054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010206616d6f756e74690102054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010406616d6f756e74690108');
INSERT INTO gormproj_counts VALUES (0, 7, 6);
INSERT INTO gormproj_dead_letters VALUES (1798702602488281, 'trails', 'live', '14-9deb266490cd4789', 14, 'trails', 'žluť', 'parked', 3, 1798702602486591, 'listener at app_test.go:96: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798702602491287, 'trails', 'live', '17-9deb266490cd4789', 17, 'trails', 'žluť', 'parked', 0, 1798702602490932, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798702602494251, 'totals', 'live', '14-9deb266490cd4789', 14, 'trails', 'žluť', 'parked', 3, 1798702602486591, 'listener at app_test.go:96: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798702602497671, 'totals', 'live', '17-9deb266490cd4789', 17, 'trails', 'žluť', 'parked', 0, 1798702602490932, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_events VALUES (1, '01a2cb07-980d-786d-be33-c2a53486ea5e', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES (2, '01a2cb07-9818-7bf8-80f7-7ed0308a7950', 'market.Listed', 'jam', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES (3, '01a2cb07-981d-7353-b2e3-be5ef87920b3', 'market.Ordered', 'o-1', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES (4, '01a2cb07-9828-71f9-9288-f2e64cf4fad9', 'market.Ordered', 'o-2', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES (6, '01a2cb07-982d-7381-8a96-3a9b547de2e3', 'market.Ordered', 'o-3', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES (7, '01a2cb07-9830-761c-aa9d-b8e7fe2331ef', 'market.Ordered', 'o-1', 'globex', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES (8, '01a2cb07-98a7-742c-90a0-233b1fe56f9a', 'market.Ordered', 'o-4', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES (9, '01a2cb07-98a8-7382-a119-fd173712024a', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES (10, 'imported-1', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 2, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES (11, '01a2cb07-98d7-7d51-a7b3-1c977588bb5f', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES (12, '01a2cb07-98da-74ea-8efc-9790b59e3136', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES (13, '01a2cb07-98dd-7303-8f93-464294b6526c', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES (14, '01a2cb07-98e0-7990-8dbc-1131c315fa42', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES (15, '01a2cb07-98e0-7eb8-a690-79d6284f764e', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES (16, '01a2cb07-98e1-7830-b9d3-8267946e7da7', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES (17, '01a2cb07-98e3-7bf4-bef9-91cf3ee1e66f', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES (18, '01a2cb07-98e6-707d-a0eb-409972f84435', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES (19, '01a2cb07-99fd-7b11-94cc-4202274d22c1', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES (20, '01a2cb07-99fe-79ba-a55f-e3e4ffa4d618', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES (21, '01a2cb07-99fe-7e8d-9d3e-bb4284140fef', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":12}');
INSERT INTO gormproj_forms VALUES (103867967345897, 'market.Ordered', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"},"Product":{"kind":"string"},"Units":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_forms VALUES (119854347614199, 'market.Listed', 'product', '{"kind":"object","fields":{"Name":{"kind":"string"},"Price":{"kind":"integer"},"Product":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (172279702005574, 'market.Cancelled', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (199622913275918, 'bank.Deposited', 'account', '{"kind":"object","fields":{"Account":{"kind":"string"},"Amount":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732', 'products', 7, 0, '{"build":"9eab40fbe43a86ab933f4be5"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732', 'quotas', 7, 0, '{"build":"056ee36911f49af0bf46c38e"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732', 'demand', 7, 0, '{"build":"5eada6a56ab349911c08624f"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732', 'orders', 7, 0, '{"build":"203905c96ef2e141ec44b451"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732', 'revenues', 7, 0, '{"build":"9756bbe91e22c9ecfb9d0c24"}', '');
INSERT INTO gormproj_heartbeats VALUES ('5b8121ce-59f9-400c-a35d-3a794a592732 hold', 'quotas', 0, 0, '{"build":"056ee36911f49af0bf46c38e","lockRules":{"market.Ordered":"Product as the tenant, ID"}}', '');
INSERT INTO gormproj_heartbeats VALUES ('e311db81-972f-456a-bbca-ef3433e5d068', 'accounts', 18, 0, '{"build":"a35c80dbe7799ff9189dad33"}', '');
INSERT INTO gormproj_heartbeats VALUES ('e311db81-972f-456a-bbca-ef3433e5d068', 'trails', 18, 0, '{"build":"8e53bbfb831852cb4cf79adc","columns":["tenant"]}', '');
INSERT INTO gormproj_heartbeats VALUES ('e311db81-972f-456a-bbca-ef3433e5d068', 'totals', 18, 0, '{"build":"d1f975ec68f0c834cebd62b9"}', '');
INSERT INTO gormproj_installation VALUES (1, '', '');
INSERT INTO gormproj_lock_rules VALUES ('quotas', 1, '{"market.Ordered":"Product as the tenant, ID"}', 240540075335729, '');
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a09416bc2e63500012', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a0995b57ab2d060b22', 2);
INSERT INTO gormproj_locks VALUES ('gormproj.imports', 'e3b0c44298fc1c1404ad2f0e095e49ac', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '5bc1a08d28e40fe705cb3413c196b929', 1);
INSERT INTO gormproj_log_head VALUES (1, 21, 0, 0, '6635c9d9-f1ba-476d-bb2b-6acf0430d319', 1798702602336586, false);
INSERT INTO gormproj_migrations VALUES (3, 3);
INSERT INTO gormproj_outbox VALUES (22, '01a2cb07-9a09-7c69-94db-3592f27ba20c', 'bank.Deposited', 'a-1', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES (23, '01a2cb07-9a0a-7d37-b180-1422dcf0c1f0', 'bank.Deposited', 'žluť', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES (24, '01a2cb07-9a0b-732a-8298-80a044c03ca7', 'bank.Deposited', 'o''b"%', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES (25, '01a2cb07-9a0b-7780-8ea9-408a5f4b4e37', 'market.Ordered', 'o-2', 'globex', 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES (26, '01a2cb07-9a0c-77bb-abd6-37c34e73b5e1', 'market.Cancelled', 'o-2', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES (27, '01a2cb07-9a0d-7017-adf8-ca50a19ef3c5', 'market.Cancelled', 'o-3', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3"}');
INSERT INTO gormproj_repairs VALUES (1798702602336586, '', 'erased', '4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb', '{"names":["market.Ordered"]}');
INSERT INTO gormproj_shard_rules VALUES ('market.Cancelled', true);
INSERT INTO gormproj_shard_rules VALUES ('market.Listed', true);
INSERT INTO gormproj_shard_rules VALUES ('market.Ordered', true);
INSERT INTO gormproj_shard_rules VALUES ('bank.Deposited', true);
INSERT INTO lines VALUES ('a-1', 1, 1);
INSERT INTO lines VALUES ('žluť', 1, 2);
INSERT INTO lines VALUES ('o''b"%', 1, 3);
INSERT INTO lines VALUES ('a-1', 2, 4);
INSERT INTO lines VALUES ('žluť', 2, 5);
INSERT INTO lines VALUES ('o''b"%', 2, 6);
INSERT INTO lines VALUES ('a-1', 3, 7);
INSERT INTO lines VALUES ('žluť', 3, 8);
INSERT INTO lines VALUES ('o''b"%', 3, 9);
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
INSERT INTO totals VALUES ('totals', 7, 32);
INSERT INTO trails_json VALUES ('žluť', '{"ID": "žluť", "Tenant": "acme", "Amounts": [2]}', 1126750942, 'acme');
INSERT INTO trails_json VALUES ('o''b"%', '{"ID": "o''b\"%", "Tenant": "acme", "Amounts": [3, 6, 9]}', 1126750942, 'acme');
INSERT INTO trails_json VALUES ('a-1', '{"ID": "a-1", "Tenant": "acme", "Amounts": [1, 4, 7]}', 1126750942, 'acme');
SELECT pg_catalog.setval('gormproj_outbox_seq_seq', 27, true);
ALTER TABLE ONLY accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY demands
    ADD CONSTRAINT demands_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (account_id, number);
ALTER TABLE ONLY orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);
ALTER TABLE ONLY quota
    ADD CONSTRAINT quota_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY revenues
    ADD CONSTRAINT revenues_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY trails_json
    ADD CONSTRAINT trails_json_pkey PRIMARY KEY (_key);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters USING btree (projection, lane, verdict, stage, key, seq);
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters USING btree ("position");
CREATE INDEX gormproj_events_aggregate ON gormproj_events USING btree (aggregate) WHERE (aggregate IS NOT NULL);
CREATE INDEX gormproj_events_cause ON gormproj_events USING btree (substr((substr(metadata, (strpos(metadata, '"gormproj.causeId":"'::text) + 20), 64) || '"'::text), 1, strpos((substr(metadata, (strpos(metadata, '"gormproj.causeId":"'::text) + 20), 64) || '"'::text), '"'::text))) WHERE (strpos(metadata, '"gormproj.causeId":"'::text) > 0);
CREATE INDEX gormproj_events_id ON gormproj_events USING btree (id);
CREATE INDEX gormproj_events_name ON gormproj_events USING btree ("position", name);
CREATE INDEX gormproj_events_of_tenant ON gormproj_events USING btree (tenant, (("position" + 0))) WHERE (tenant IS NOT NULL);
CREATE INDEX gormproj_events_published ON gormproj_events USING btree ("position") WHERE (kind = 1);
CREATE INDEX gormproj_events_without_aggregate ON gormproj_events USING btree (name) WHERE (aggregate IS NULL);
CREATE INDEX gormproj_outbox_imported ON gormproj_outbox USING btree (((id || ''::text))) WHERE (kind = 2);
CREATE INDEX idx_trails_json_tenant ON trails_json USING btree (tenant);
CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps();
CREATE TRIGGER gormproj_events_truncated BEFORE TRUNCATE ON gormproj_events FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps();
ALTER TABLE ONLY lines
    ADD CONSTRAINT fk_accounts_lines FOREIGN KEY (account_id) REFERENCES accounts(id);
