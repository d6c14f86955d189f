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
INSERT INTO gormproj_builds VALUES ('products', '8f730a73d5dec6331b701a49', 1798730999156713, 7, '{"stages":{"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Listed"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"}],"cases":[[{"p":2,"i":63979,"c":1,"d":"+X9xUgZ9zKo66Q=="}],[{"p":1,"i":12619,"c":1,"d":"91Wp96XokIQJJw=="}]]}');
INSERT INTO gormproj_builds VALUES ('quotas', 'e8a71c7cf11ac0121226275e', 1798730999158654, 7, '{"stages":{"quotas":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"made_by":{"kind":"string"},"tenant":{"kind":"string"},"units":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"quotas","field":"\"keys\""},{"stage":"quotas","field":"\"models\""},{"stage":"quotas","field":"id"},{"stage":"quotas","field":"made_by"},{"stage":"quotas","field":"tenant"},{"stage":"quotas","field":"units"}],"cases":[[{"p":7,"i":13138,"c":1,"d":"4eYFy9e0by88MC8P"}],[{"p":3,"i":20519,"c":1,"d":"n9aZW7K7ayJ5aCnh"},{"p":4,"i":22756,"c":1,"d":"n9aZW7K7ayJ5aL+A"}],[{"p":6,"i":37032,"c":1,"d":"aEyUFulGCp3dXRPP"}]]}');
INSERT INTO gormproj_builds VALUES ('demand', '55437ed1bc09de199873a281', 1798730999161632, 7, '{"stages":{"demand":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"units":{"kind":"integer"}}},"key":["id","only demand"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"demand","field":"\"keys\""},{"stage":"demand","field":"\"models\""},{"stage":"demand","field":"id"},{"stage":"demand","field":"units"}],"cases":[[{"p":3,"i":20519,"c":1,"d":"p7nf/AFREkU="},{"p":4,"i":22756,"c":1,"d":"p7nf/AFRCL4="},{"p":6,"i":37032,"c":1,"d":"p7nf/AFRXS4="},{"p":7,"i":13138,"c":1,"d":"p7nf/AFR1O4="}]]}');
INSERT INTO gormproj_builds VALUES ('orders', '9516e03991d540941c79dd3d', 1798730999162667, 7, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"}],"cases":[[{"p":2,"i":63979,"c":1,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAA="},{"p":6,"i":37032,"c":1,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDo="}],[{"p":1,"i":12619,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":3,"i":20519,"c":1,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVE="},{"p":4,"i":22756,"c":1,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI4="},{"p":7,"i":13138,"c":1,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUQ="}]]}');
INSERT INTO gormproj_builds VALUES ('revenues', '574186fcbcbe8caff13feef3', 1798730999163818, 7, '{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}},"revenues":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"orders":{"kind":"integer"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"uses":[{"verb":"totals","upstream":"orders","detail":"and deletes models with it"}]}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"},{"stage":"revenues","field":"\"keys\""},{"stage":"revenues","field":"\"models\""},{"stage":"revenues","field":"cost"},{"stage":"revenues","field":"id"},{"stage":"revenues","field":"made_by"},{"stage":"revenues","field":"orders"},{"stage":"revenues","field":"tenant"}],"cases":[[{"p":2,"i":63979,"c":2,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":6,"i":37032,"c":2,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDpoTJQWkM7pRgqdjhndXQ=="}],[{"p":1,"i":12619,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":3,"i":20519,"c":2,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVGf1plbfA2yu2siKeF5aA=="},{"p":4,"i":22756,"c":2,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI6f1plbJcGyu2sipK15aA=="},{"p":7,"i":13138,"c":2,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUTh5p8msHSKb9pRS9K1mA=="}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'b738c67f4e8ea34d7d613d63', 1798730999473336, 18, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":11573,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":13385,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":12861,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":1432,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":37412,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":55426,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":34773,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":28462,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
INSERT INTO gormproj_builds VALUES ('trails', 'e75f2eeedb8b3bc80d9c741d', 1798730999474767, 18, '{"stages":{"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"}],"cases":[[{"p":12,"i":11573,"c":1,"d":"l0jKHYy0kV2TLg=="},{"p":15,"i":13385,"c":1,"d":"l0jKHZZ2kV2TLg=="},{"p":18,"i":12861,"c":1,"d":"l0jKHRSRkV2TLg=="}],[{"p":10,"i":39700,"c":1,"d":"53wvj3kuALipFg=="},{"p":13,"i":1432,"c":1,"d":"53wvj0h/ALipFg=="},{"p":16,"i":37412,"c":1,"d":"53wvjwkEALipFg=="}],[{"p":11,"i":55426,"c":1,"d":"/GcWebKy0fRizw=="}]]}');
INSERT INTO gormproj_builds VALUES ('totals', '136e5a56d1ed16de7c5bfd28', 1798730999475872, 18, '{"stages":{"totals":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"},"sum":{"kind":"integer"}}},"key":["id","only totals"],"uses":[{"verb":"listens to","upstream":"trails"}]},"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"},{"stage":"totals","field":"\"keys\""},{"stage":"totals","field":"\"models\""},{"stage":"totals","field":"id"},{"stage":"totals","field":"states"},{"stage":"totals","field":"sum"}],"cases":[[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":12,"i":11573,"c":2,"d":"l0j5rAXikhU8RMeA/uaISq5Q+jw="},{"p":13,"i":1432,"c":2,"d":"53z5rNUzkhU8RMeA/uaISsidtwc="},{"p":15,"i":13385,"c":2,"d":"l0j5rN71khU8RMeA/uaISvo8UDg="},{"p":16,"i":37412,"c":2,"d":"53z5rJ96khU8RMeA/uaISgxNM+0="},{"p":18,"i":12861,"c":2,"d":"l0j5rB2VkhU8RMeA/uaISnQ6QHk="}],[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":11,"i":55426,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":12,"i":11573,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":13,"i":1432,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":15,"i":13385,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":16,"i":37412,"c":2,"d":"53wQJVIsZAmfE8eA/uaISnQ6VeA="},{"p":18,"i":12861,"c":2,"d":"l0gQJdBHZAmfE8eA/uaISv6fDhE="}]]}');
INSERT INTO gormproj_builds VALUES ('accounts', 'c19ebae86f120df028774dac', 1798730999628796, 18, '{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}', '{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":11573,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":13385,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":12861,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":1432,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":37412,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":55426,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":34773,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":28462,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
INSERT INTO gormproj_checkpoints VALUES ('products', 'live', 0, 7, 2415286926873749435, 1798730999373613, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('quotas', 'live', 0, 7, 4138011999878749052, 1798730999380214, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('orders', 'live', 0, 7, 6005513699250170395, 1798730999388768, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('revenues', 'live', 0, 7, 2659528955238541835, 1798730999398658, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('demand', 'live', 0, 7, 2584957465755217450, 1798730999415298, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 0, 18, 7529908753837925200, 1798730999511134, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('trails', 'live', 1, 18, 1094329966217863395, 1798730999511134, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('totals', 'live', 0, 18, 5297047012880402693, 1798730999513940, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'live', 0, 18, 8462366558243347011, 1798730999788731, '', '', 0, NULL);
INSERT INTO gormproj_checkpoints VALUES ('accounts', 'rebuild', 0, 13, 5623918457789756394, 1798730999788731, '', '', 0, NULL);
INSERT INTO gormproj_controls VALUES ('trails', 1798730999734854, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"authors":[{"build":"e75f2eeedb8b3bc80d9c741d","version":{"own":1,"store":"json","table":"trails_json"}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999362508,"indexed":true}},"columns":["tenant"],"tables":[{"name":"trails_json","columns":["_key","_document","_layout","tenant"]}]}');
INSERT INTO gormproj_controls VALUES ('products', 1798730999373613, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"authors":[{"build":"8f730a73d5dec6331b701a49","version":{"own":1,"store":"entity","table":"products"}}],"names":["market.Listed"],"added":{"market.Listed":0},"served":1798730999362508,"indexed":true}},"tables":[{"name":"products","columns":["id","name","price"]}]}');
INSERT INTO gormproj_controls VALUES ('accounts', 1798730999796687, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"authors":[{"build":"b738c67f4e8ea34d7d613d63","version":{"own":1,"store":"entity","table":"accounts"},"through":18,"ended":true},{"build":"c19ebae86f120df028774dac","version":{"own":2,"store":"entity","table":"accounts"},"after":18}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999362508,"changed":{"cause":"its Version is now 2, not 1"},"indexed":true},"rebuild":{"id":1798730999739022,"version":{"own":2,"store":"entity","table":"accounts"},"authors":[{"build":"c19ebae86f120df028774dac","version":{"own":2,"store":"entity","table":"accounts"}}],"names":["bank.Deposited"],"cause":"its Version is now 2, not 1","served":1798730999362508,"indexed":true,"began":1798730999787528}},"tables":[{"name":"accounts","columns":["id","balance","opened"]},{"name":"lines","columns":["account_id","number","amount"]}]}');
INSERT INTO gormproj_controls VALUES ('quotas', 1798730999380214, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"authors":[{"build":"e8a71c7cf11ac0121226275e","version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}}],"names":["market.Ordered"],"added":{"market.Ordered":0},"served":1798730999362508,"lastRemoval":1798730999362508,"indexed":true}},"tables":[{"name":"quota","columns":["tenant","id","units","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('demand', 1798730999415298, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"authors":[{"build":"55437ed1bc09de199873a281","version":{"own":1,"store":"entity","table":"demands"}}],"names":["market.Ordered"],"served":1798730999362508,"lastRemoval":1798730999362508,"indexed":true}},"rebuilt":1798730999374667,"tables":[{"name":"demands","columns":["id","units"]}]}');
INSERT INTO gormproj_controls VALUES ('orders', 1798730999388768, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"authors":[{"build":"9516e03991d540941c79dd3d","version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798730999362508,"lastRemoval":1798730999362508,"indexed":true}},"tables":[{"name":"orders","columns":["tenant","id","product","name","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('revenues', 1798730999398658, '{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"authors":[{"build":"574186fcbcbe8caff13feef3","version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798730999362508,"lastRemoval":1798730999362508,"indexed":true}},"tables":[{"name":"revenues","columns":["tenant","id","orders","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES ('totals', 1798730999736653, '{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"authors":[{"build":"136e5a56d1ed16de7c5bfd28","version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999362508,"indexed":true}},"tables":[{"name":"totals","columns":["id","states","sum"]}]}');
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
INSERT INTO gormproj_dead_letters VALUES (1798730999573936, 'trails', 'live', '14-9deb266490cd4789', 14, 'trails', 'žluť', 'parked', 3, 1798730999572270, 'listener at app_test.go:96: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798730999580149, 'totals', 'live', '14-9deb266490cd4789', 14, 'trails', 'žluť', 'parked', 3, 1798730999572270, 'listener at app_test.go:96: poisoned', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798730999581962, 'trails', 'live', '17-9deb266490cd4789', 17, 'trails', 'žluť', 'parked', 0, 1798730999580618, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_dead_letters VALUES (1798730999586036, 'totals', 'live', '17-9deb266490cd4789', 17, 'trails', 'žluť', 'parked', 0, 1798730999580618, '', '', '{"keys":["žluť"],"lead":true}', NULL, 0);
INSERT INTO gormproj_events VALUES (1, '01a2ccb8-e5c6-71b0-965a-31a9309837b5', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES (2, '01a2ccb8-e5ca-7a02-88c9-f0b428ccd205', 'market.Listed', 'jam', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES (3, '01a2ccb8-e5cb-7c50-828d-15e18dab3e96', 'market.Ordered', 'o-1', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES (4, '01a2ccb8-e5d2-7f2e-b89b-9a4c466cf3ba', 'market.Ordered', 'o-2', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES (6, '01a2ccb8-e5d9-7805-86d5-87bee042978a', 'market.Ordered', 'o-3', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES (7, '01a2ccb8-e5da-7359-b4b8-2b692e834cf5', 'market.Ordered', 'o-1', 'globex', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES (8, '01a2ccb8-e69c-7b64-9b7f-ab59c301c96c', 'market.Ordered', 'o-4', 'acme', '', NULL, NULL, NULL, NULL, 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES (9, '01a2ccb8-e69d-7e33-8f1a-a5b584077243', 'market.Listed', 'tea', NULL, '', NULL, NULL, NULL, NULL, 119854347614199, 0, 1577934245000006, '', '', '{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES (10, 'imported-1', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 2, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES (11, '01a2ccb8-e6e9-7429-a39e-a06e376eaaa5', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES (12, '01a2ccb8-e6ea-7c5e-aa1a-e8c7c0d010a9', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES (13, '01a2ccb8-e6ec-7eca-b54d-1fb01020ea79', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES (14, '01a2ccb8-e6f1-77db-b223-f1c9861b669f', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES (15, '01a2ccb8-e6f5-7312-a10b-01118ce06ffc', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES (16, '01a2ccb8-e6fa-721a-a5ec-829ae7fb72ad', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES (17, '01a2ccb8-e6fb-73b7-a45d-2fb6dfdc4bce', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES (18, '01a2ccb8-e6ff-72fe-a84a-04d2731bdd44', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES (19, '01a2ccb8-e850-7b45-87cd-76630cbf7965', 'bank.Deposited', 'a-1', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES (20, '01a2ccb8-e852-75f5-aa3a-0908df0c3d88', 'bank.Deposited', 'žluť', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES (21, '01a2ccb8-e853-70d7-a148-3b4e7af53d2e', 'bank.Deposited', 'o''b"%', NULL, '', NULL, NULL, NULL, NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":12}');
INSERT INTO gormproj_forms VALUES (103867967345897, 'market.Ordered', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"},"Product":{"kind":"string"},"Units":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_forms VALUES (119854347614199, 'market.Listed', 'product', '{"kind":"object","fields":{"Name":{"kind":"string"},"Price":{"kind":"integer"},"Product":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (172279702005574, 'market.Cancelled', 'order', '{"kind":"object","fields":{"Order":{"kind":"string"}}}', 'null');
INSERT INTO gormproj_forms VALUES (199622913275918, 'bank.Deposited', 'account', '{"kind":"object","fields":{"Account":{"kind":"string"},"Amount":{"kind":"integer"}}}', 'null');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b', 'products', 7, 0, '{"build":"8f730a73d5dec6331b701a49"}', '');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b', 'quotas', 7, 0, '{"build":"e8a71c7cf11ac0121226275e"}', '');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b', 'demand', 7, 0, '{"build":"55437ed1bc09de199873a281"}', '');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b', 'orders', 7, 0, '{"build":"9516e03991d540941c79dd3d"}', '');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b', 'revenues', 7, 0, '{"build":"574186fcbcbe8caff13feef3"}', '');
INSERT INTO gormproj_heartbeats VALUES ('a85d6951-7aad-450e-b66b-73b24c87746b hold', 'quotas', 0, 0, '{"build":"e8a71c7cf11ac0121226275e","lockRules":{"market.Ordered":"Product as the tenant, ID"}}', '');
INSERT INTO gormproj_heartbeats VALUES ('d9ca596c-f71b-440d-8b74-c655f1f4f370', 'accounts', 18, 0, '{"build":"c19ebae86f120df028774dac"}', '');
INSERT INTO gormproj_heartbeats VALUES ('d9ca596c-f71b-440d-8b74-c655f1f4f370', 'trails', 18, 0, '{"build":"e75f2eeedb8b3bc80d9c741d","columns":["tenant"]}', '');
INSERT INTO gormproj_heartbeats VALUES ('d9ca596c-f71b-440d-8b74-c655f1f4f370', 'totals', 18, 0, '{"build":"136e5a56d1ed16de7c5bfd28"}', '');
INSERT INTO gormproj_installation VALUES (1, '', '');
INSERT INTO gormproj_lock_rules VALUES ('quotas', 1, '{"market.Ordered":"Product as the tenant, ID"}', 130611982882256, '');
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a09416bc2e63500012', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '822b33ad87c148a0995b57ab2d060b22', 2);
INSERT INTO gormproj_locks VALUES ('gormproj.imports', 'e3b0c44298fc1c1404ad2f0e095e49ac', 0);
INSERT INTO gormproj_locks VALUES ('quotas', '5bc1a08d28e40fe705cb3413c196b929', 1);
INSERT INTO gormproj_log_head VALUES (1, 21, 0, 0, '0ac066fe-a21e-447d-babb-30b4cb4b2544', 1798730999362508, false);
INSERT INTO gormproj_migrations VALUES (3, 3);
INSERT INTO gormproj_outbox VALUES (22, '01a2ccb8-e869-7682-8c88-95a80cde1e82', 'bank.Deposited', 'a-1', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES (23, '01a2ccb8-e869-7de1-b229-b2947e4f6093', 'bank.Deposited', 'žluť', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES (24, '01a2ccb8-e86a-723e-bbac-98d0706fcf7e', 'bank.Deposited', 'o''b"%', NULL, 199622913275918, 0, 1577934245000006, '', '{"tenant":"acme"}', '{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES (25, '01a2ccb8-e86a-749c-8aad-83d70bb58c56', 'market.Ordered', 'o-2', 'globex', 103867967345897, 0, 1577934245000006, '', '{"tenant-id":"globex"}', '{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES (26, '01a2ccb8-e86b-75ba-ab42-57fb2bd7fb7a', 'market.Cancelled', 'o-2', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES (27, '01a2ccb8-e86b-7ee4-bc27-e5b79c9b9b1c', 'market.Cancelled', 'o-3', 'acme', 172279702005574, 0, 1577934245000006, '', '{"tenant-id":"acme"}', '{"Order":"o-3"}');
INSERT INTO gormproj_repairs VALUES (1798730999362508, '', 'erased', '4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb', '{"names":["market.Ordered"]}');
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
ALTER TABLE ONLY gormproj_tracks
    ADD CONSTRAINT gormproj_tracks_pkey PRIMARY KEY (projection);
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
