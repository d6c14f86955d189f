PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
);
INSERT INTO gormproj_migrations VALUES(1,1);
INSERT INTO gormproj_migrations VALUES(2,1);
CREATE TABLE gormproj_outbox (
  seq integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  trace text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_outbox VALUES(1,'01a2c034-37d3-7279-a670-c41eecd8dc6d','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES(2,'01a2c034-37d3-73b1-899b-2a89fc98b0eb','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES(3,'01a2c034-37d3-7498-b217-d42aa39a7426','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":15}');
CREATE TABLE gormproj_events (
  position integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  trace text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_events VALUES(1,'imported-1','bank.Deposited','a-1',2,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES(2,'01a2c034-37af-7ba4-8f54-8efe4a7bcdc7','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES(3,'01a2c034-37af-7cbf-8ae2-ae24e147bb62','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES(4,'01a2c034-37af-7db3-a771-0fb083f8c32c','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES(5,'01a2c034-37af-7eae-aa1a-7fb6baaf6438','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES(6,'01a2c034-37b0-7157-af1a-8798efa1ff4c','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES(7,'01a2c034-37b0-7286-a3b8-54f0380d1e79','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES(8,'01a2c034-37b0-7397-9689-ebbf00989c22','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES(9,'01a2c034-37b0-7500-bcf8-ac31fab4f977','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES(10,'01a2c034-37d1-7af6-ac15-fd15f72de276','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES(11,'01a2c034-37d1-7d52-aee3-c18cfd29cbcd','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES(12,'01a2c034-37d1-7de3-8967-c25a9360f2c3','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":12}');
CREATE TABLE gormproj_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL
);
INSERT INTO gormproj_head VALUES(1,12,0,0);
CREATE TABLE gormproj_projections (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
);
INSERT INTO gormproj_projections VALUES('accounts',1798520977348498,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"names":["bank.Deposited"]},"rebuild":{"id":1798520977326059,"version":{"own":2,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"began":1798520977348453}}}');
INSERT INTO gormproj_projections VALUES('trails',1798520977349200,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"names":["bank.Deposited"]}}}');
INSERT INTO gormproj_projections VALUES('totals',1798520977349505,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"names":["bank.Deposited"]}}}');
CREATE TABLE gormproj_checkpoints (
  projection text NOT NULL,
  lane text NOT NULL,
  part integer NOT NULL,
  position bigint NOT NULL,
  stamp bigint NOT NULL,
  revision bigint NOT NULL,
  stopped text NOT NULL,
  reason text NOT NULL,
  mark bigint NOT NULL,
  stream_end bigint,
  PRIMARY KEY (projection, lane, part)
) WITHOUT ROWID;
INSERT INTO gormproj_checkpoints VALUES('accounts','live',0,9,2364298067762068036,1798520977348498,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('accounts','rebuild',0,4,3513192733427883341,1798520977348498,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('totals','live',0,9,3397517741132826920,1798520977327301,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',0,9,5707504091664535011,1798520977326382,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',1,9,4210364170036246062,1798520977326382,'','',0,NULL);
CREATE TABLE gormproj_processes (
  process text NOT NULL,
  projection text NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL, version text NOT NULL DEFAULT '', stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
) WITHOUT ROWID;
INSERT INTO gormproj_processes VALUES('e1222fc4-3273-4328-82d6-1fcba6f4a156','accounts',9,0,'{"own":2,"store":"entity","table":"accounts"}','');
INSERT INTO gormproj_processes VALUES('e1222fc4-3273-4328-82d6-1fcba6f4a156','totals',9,0,'{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}','');
INSERT INTO gormproj_processes VALUES('e1222fc4-3273-4328-82d6-1fcba6f4a156','trails',9,0,'{"own":1,"store":"json","table":"trails_json"}','');
CREATE TABLE gormproj_dead_letters (
  seq integer PRIMARY KEY,
  projection text NOT NULL,
  lane text NOT NULL,
  id text NOT NULL,
  position bigint NOT NULL,
  stage text NOT NULL,
  key text NOT NULL,
  verdict text NOT NULL,
  attempts integer NOT NULL,
  failed_us bigint NOT NULL,
  error text NOT NULL,
  stack text NOT NULL,
  work text NOT NULL,
  input blob,
  UNIQUE (projection, lane, id)
);
INSERT INTO gormproj_dead_letters VALUES(1,'trails','live','5-9deb266490cd4789',5,'trails','žluť','parked',3,1798520977336428,'listener at app_test.go:82: poisoned','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(2,'trails','live','8-9deb266490cd4789',8,'trails','žluť','parked',0,1798520977341998,'','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(3,'totals','live','5-9deb266490cd4789',5,'trails','žluť','parked',3,1798520977336428,'listener at app_test.go:82: poisoned','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(4,'totals','live','8-9deb266490cd4789',8,'trails','žluť','parked',0,1798520977341998,'','','{"keys":["žluť"],"lead":true}',NULL);
CREATE TABLE gormproj_copies (
  owner text NOT NULL,
  key text NOT NULL,
  model blob NOT NULL,
  PRIMARY KEY (owner, key)
) WITHOUT ROWID;
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','a-1',X'0269647303612d310762616c616e636569010a066f70656e656474088ccdb7a2eec7cd05054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010206616d6f756e74690102054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010406616d6f756e74690108');
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','o''b"%',X'02696473056f276222250762616c616e6365690106066f70656e656474088ccdb7a2eec7cd05054c696e657363260a6163636f756e745f696473056f27622225066e756d62657269010206616d6f756e74690106');
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','žluť',X'0269647306c5be6c75c5a50762616c616e6365690104066f70656e656474088ccdb7a2eec7cd05054c696e657363270a6163636f756e745f69647306c5be6c75c5a5066e756d62657269010206616d6f756e74690104');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','a-1',X'7b224944223a22612d31222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b312c342c375d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','o''b"%',X'7b224944223a226f27625c2225222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b332c362c395d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','žluť',X'7b224944223a22c5be6c75c5a5222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b325d7d');
CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
);
CREATE TABLE gormproj_lockables (
  projection text PRIMARY KEY,
  version bigint NOT NULL,
  rules text NOT NULL,
  stamp bigint NOT NULL,
  unaware text
);
CREATE TABLE gormproj_locks (
  projection text NOT NULL,
  key text NOT NULL,
  turn bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (projection, key)
) WITHOUT ROWID;
CREATE TABLE gormproj_erasures (
  tenant_hash text PRIMARY KEY,
  names text NOT NULL,
  finished bigint NOT NULL
);
CREATE TABLE `accounts` (`id` text,`balance` integer,`opened` datetime,PRIMARY KEY (`id`));
INSERT INTO accounts VALUES('a-1',24,'2020-01-02 03:04:05.000006+00:00');
INSERT INTO accounts VALUES('žluť',30,'2020-01-02 03:04:05.000006+00:00');
INSERT INTO accounts VALUES('o''b"%',36,'2020-01-02 03:04:05.000006+00:00');
CREATE TABLE `lines` (`account_id` text,`number` integer,`amount` integer,PRIMARY KEY (`account_id`,`number`),CONSTRAINT `fk_accounts_lines` FOREIGN KEY (`account_id`) REFERENCES `accounts`(`id`));
INSERT INTO lines VALUES('a-1',1,1);
INSERT INTO lines VALUES('a-1',2,4);
INSERT INTO lines VALUES('a-1',3,7);
INSERT INTO lines VALUES('žluť',1,2);
INSERT INTO lines VALUES('žluť',2,5);
INSERT INTO lines VALUES('žluť',3,8);
INSERT INTO lines VALUES('o''b"%',1,3);
INSERT INTO lines VALUES('o''b"%',2,6);
INSERT INTO lines VALUES('o''b"%',3,9);
CREATE TABLE IF NOT EXISTS "trails_json" (_key text NOT NULL PRIMARY KEY, _document text NOT NULL, _layout bigint NOT NULL, "tenant" text);
INSERT INTO trails_json VALUES('a-1','{"ID":"a-1","Tenant":"acme","Amounts":[1,4,7]}',1126750942,'acme');
INSERT INTO trails_json VALUES('žluť','{"ID":"žluť","Tenant":"acme","Amounts":[2]}',1126750942,'acme');
INSERT INTO trails_json VALUES('o''b"%','{"ID":"o''b\"%","Tenant":"acme","Amounts":[3,6,9]}',1126750942,'acme');
CREATE TABLE `totals` (`id` text,`states` integer,`sum` integer,PRIMARY KEY (`id`));
INSERT INTO totals VALUES('totals',7,32);
CREATE UNIQUE INDEX gormproj_events_id ON gormproj_events (id);
CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL;
CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1;
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (projection, lane, verdict, stage, key, seq);
CREATE INDEX gormproj_events_unkeyed ON gormproj_events (name) WHERE aggregate IS NULL;
CREATE INDEX "idx_trails_json_tenant" ON "trails_json" ("tenant");
COMMIT;
