PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
);
INSERT INTO gormproj_migrations VALUES(1,1);
INSERT INTO gormproj_migrations VALUES(2,2);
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
, format smallint);
INSERT INTO gormproj_outbox VALUES(1,'01a2c05f-e213-7951-b032-584044f464f6','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":13}',2);
INSERT INTO gormproj_outbox VALUES(2,'01a2c05f-e213-7ba0-baf8-308258037204','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":14}',2);
INSERT INTO gormproj_outbox VALUES(3,'01a2c05f-e213-7c88-ba9f-9354ab1f6e2a','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":15}',2);
INSERT INTO gormproj_outbox VALUES(4,'01a2c05f-e213-7d4a-860b-19c9a5a6dc5f','market.Ordered','o-2',0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-2","Product":"tea","Units":6}',2);
INSERT INTO gormproj_outbox VALUES(5,'01a2c05f-e214-7474-9134-e9106eea93a8','market.Cancelled','o-2',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2"}',2);
INSERT INTO gormproj_outbox VALUES(6,'01a2c05f-e214-75a0-8b7a-04e92c71b799','market.Cancelled','o-3',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3"}',2);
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
INSERT INTO gormproj_events VALUES(1,'01a2c05f-e13a-7ece-9d16-37469adb6741','market.Listed','tea',0,1577934245000006,'','','{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES(2,'01a2c05f-e13b-7832-9f67-3f7feb35215f','market.Listed','jam',0,1577934245000006,'','','{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES(3,'01a2c05f-e141-7c99-a2f7-2c8bd4d6a1c2','market.Ordered','o-1',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES(4,'01a2c05f-e142-70d7-9d00-36f0d3b628f0','market.Ordered','o-2',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES(6,'01a2c05f-e142-743e-8e91-c0f6d3b4051f','market.Ordered','o-3',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES(7,'01a2c05f-e142-75e7-ad88-cbc8a304eb39','market.Ordered','o-1',0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES(8,'01a2c05f-e18d-733d-9c0c-6b5cd93d7b1b','market.Ordered','o-4',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES(9,'01a2c05f-e18d-75ef-85af-a6400d2fa109','market.Listed','tea',0,1577934245000006,'','','{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES(10,'imported-1','bank.Deposited','a-1',2,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES(11,'01a2c05f-e1b9-79cc-846c-4c256c540b80','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES(12,'01a2c05f-e1c1-74c7-b1cd-6cceec0d0460','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES(13,'01a2c05f-e1c1-76aa-8649-d12c700db322','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES(14,'01a2c05f-e1c1-77f9-90c6-562e69e23139','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES(15,'01a2c05f-e1c1-791c-90a1-7aaae7ac69de','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES(16,'01a2c05f-e1c1-7a44-b7e4-4b62eff0652c','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES(17,'01a2c05f-e1c1-7b53-b83e-fa87bf87708e','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES(18,'01a2c05f-e1c1-7c59-9eb3-5a0e1e451dba','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES(19,'01a2c05f-e1ff-74f4-9c16-df63246ed6f9','bank.Deposited','a-1',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES(20,'01a2c05f-e1ff-77b9-bb1b-b776bc22bc23','bank.Deposited','žluť',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES(21,'01a2c05f-e1ff-7909-9933-254139d21855','bank.Deposited','o''b"%',0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":12}');
CREATE TABLE gormproj_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL
);
INSERT INTO gormproj_head VALUES(1,21,0,0);
CREATE TABLE gormproj_projections (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
);
INSERT INTO gormproj_projections VALUES('products',1798523838852378,'{"format":2,"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"names":["market.Listed"]}}}');
INSERT INTO gormproj_projections VALUES('quotas',1798523838852462,'{"format":2,"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity, format 2","table":"quota","tenanted":["quotas"]},"names":["market.Ordered"]}}}');
INSERT INTO gormproj_projections VALUES('demand',1798523838851015,'{"format":2,"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"names":["market.Ordered"]}}}');
INSERT INTO gormproj_projections VALUES('orders',1798523838852271,'{"format":2,"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity, format 2","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"names":["market.Cancelled","market.Listed","market.Ordered"]}}}');
INSERT INTO gormproj_projections VALUES('revenues',1798523838852505,'{"format":2,"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity, format 2","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"names":["market.Cancelled","market.Listed","market.Ordered"]}}}');
INSERT INTO gormproj_projections VALUES('accounts',1798523838955498,'{"format":2,"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"names":["bank.Deposited"]},"rebuild":{"id":1798523838882858,"version":{"own":2,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"began":1798523838955432}}}');
INSERT INTO gormproj_projections VALUES('trails',1798523838955949,'{"format":2,"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"names":["bank.Deposited"]}}}');
INSERT INTO gormproj_projections VALUES('totals',1798523838956201,'{"format":2,"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"names":["bank.Deposited"]}}}');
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
INSERT INTO gormproj_checkpoints VALUES('accounts','live',0,18,985330360175004759,1798523838955498,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('accounts','rebuild',0,13,7303573503216416549,1798523838955498,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('demand','live',0,7,6399676585824342597,1798523838851015,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('orders','live',0,7,7212386579803719440,1798523838852271,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('products','live',0,7,1813578081625781297,1798523838852378,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('quotas','live',0,7,4639829097788787801,1798523838852462,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('revenues','live',0,7,7932918104074359553,1798523838852505,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('totals','live',0,18,4372162256835180689,1798523838896310,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',0,18,2073443666933988671,1798523838887203,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',1,18,772169769247541389,1798523838887203,'','',0,NULL);
CREATE TABLE gormproj_processes (
  process text NOT NULL,
  projection text NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL, version text NOT NULL DEFAULT '', stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
) WITHOUT ROWID;
INSERT INTO gormproj_processes VALUES('42b282d8-0a4a-481d-921c-374db23c63cd','accounts',18,0,'{"own":2,"store":"entity","table":"accounts"}','');
INSERT INTO gormproj_processes VALUES('42b282d8-0a4a-481d-921c-374db23c63cd','totals',18,0,'{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}','');
INSERT INTO gormproj_processes VALUES('42b282d8-0a4a-481d-921c-374db23c63cd','trails',18,0,'{"own":1,"store":"json","table":"trails_json"}','');
INSERT INTO gormproj_processes VALUES('bef73ee1-75cf-40be-a7f6-ec678715533b','demand',7,0,'{"own":1,"store":"entity","table":"demands"}','');
INSERT INTO gormproj_processes VALUES('bef73ee1-75cf-40be-a7f6-ec678715533b','orders',7,0,'{"own":1,"store":"entity, format 2","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}','');
INSERT INTO gormproj_processes VALUES('bef73ee1-75cf-40be-a7f6-ec678715533b','products',7,0,'{"own":1,"store":"entity","table":"products"}','');
INSERT INTO gormproj_processes VALUES('bef73ee1-75cf-40be-a7f6-ec678715533b','quotas',7,0,'{"own":1,"store":"entity, format 2","table":"quota","tenanted":["quotas"]}','');
INSERT INTO gormproj_processes VALUES('bef73ee1-75cf-40be-a7f6-ec678715533b','revenues',7,0,'{"own":1,"store":"entity, format 2","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}','');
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
INSERT INTO gormproj_dead_letters VALUES(1,'trails','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798523838929429,'listener at app_test.go:86: poisoned','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(2,'totals','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798523838929429,'listener at app_test.go:86: poisoned','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(3,'trails','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798523838937892,'','','{"keys":["žluť"],"lead":true}',NULL);
INSERT INTO gormproj_dead_letters VALUES(4,'totals','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798523838937892,'','','{"keys":["žluť"],"lead":true}',NULL);
CREATE TABLE gormproj_copies (
  owner text NOT NULL,
  key text NOT NULL,
  model blob NOT NULL,
  PRIMARY KEY (owner, key)
) WITHOUT ROWID;
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','a-1',X'0269647303612d310762616c616e636569010a066f70656e656474088ccdb7a2eec7cd05054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010206616d6f756e74690102054c696e657363240a6163636f756e745f69647303612d31066e756d62657269010406616d6f756e74690108');
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','o''b"%',X'02696473056f276222250762616c616e6365690106066f70656e656474088ccdb7a2eec7cd05054c696e657363260a6163636f756e745f696473056f27622225066e756d62657269010206616d6f756e74690106');
INSERT INTO gormproj_copies VALUES('"accounts"/"rebuild"/"accounts"','žluť',X'0269647306c5be6c75c5a50762616c616e6365690104066f70656e656474088ccdb7a2eec7cd05054c696e657363270a6163636f756e745f69647306c5be6c75c5a5066e756d62657269010206616d6f756e74690104');
INSERT INTO gormproj_copies VALUES('"orders"/"live"/"orders\u0000join 0"','jam#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES('"orders"/"live"/"orders\u0000join 0"','tea#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES('"orders"/"live"/"products"','jam',X'02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES('"orders"/"live"/"products"','tea',X'0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders"','["acme","o-1"]',X'0674656e616e74730461636d6502696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690114076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders"','["acme","o-2"]',X'0674656e616e74730461636d6502696473036f2d320770726f647563747303746561046e616d65730354656104636f7374690128076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders"','["acme","o-3"]',X'0674656e616e74730461636d6502696473036f2d330770726f6475637473036a616d046e616d6573034a616d04636f737469012a076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders"','["globex","o-1"]',X'0674656e616e747306676c6f62657802696473036f2d310770726f647563747303746561046e616d65730354656104636f7374690150076d6164655f6279730664756d706572');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders\u0000join 0"','jam#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"orders\u0000join 0"','tea#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c22676c6f6265785c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"products"','jam',X'02696473036a616d046e616d6573034a616d05707269636569010e');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"products"','tea',X'0269647303746561046e616d657303546561057072696365690114');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","jam"]',X'7b22636f756e74223a317d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","tea"]',X'7b22636f756e74223a327d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["globex","tea"]',X'7b22636f756e74223a317d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','a-1',X'7b224944223a22612d31222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b312c342c375d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','o''b"%',X'7b224944223a226f27625c2225222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b332c362c395d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','žluť',X'7b224944223a22c5be6c75c5a5222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b325d7d');
CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
);
INSERT INTO gormproj_counts VALUES(0,7,6);
CREATE TABLE gormproj_lockables (
  projection text PRIMARY KEY,
  version bigint NOT NULL,
  rules text NOT NULL,
  stamp bigint NOT NULL,
  unaware text
);
INSERT INTO gormproj_lockables VALUES('quotas',1,'{"market.Ordered":"Product as the tenant, ID"}',345895338398,'');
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
INSERT INTO gormproj_erasures VALUES('4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb','["market.Ordered"]',1);
CREATE TABLE `products` (`id` text,`name` text,`price` integer,PRIMARY KEY (`id`));
INSERT INTO products VALUES('tea','Tea',10);
INSERT INTO products VALUES('jam','Jam',7);
CREATE TABLE `quota` (`tenant` text,`id` text,`units` integer,`made_by` text,PRIMARY KEY (`tenant`,`id`));
INSERT INTO quota VALUES('acme','tea',3,'dumper');
INSERT INTO quota VALUES('acme','jam',3,'dumper');
INSERT INTO quota VALUES('globex','tea',4,'dumper');
CREATE TABLE `demands` (`id` text,`units` integer,PRIMARY KEY (`id`));
INSERT INTO demands VALUES('demand',110);
CREATE TABLE `orders` (`tenant` text,`id` text,`product` text,`name` text,`cost` integer,`made_by` text,PRIMARY KEY (`tenant`,`id`));
INSERT INTO orders VALUES('acme','o-1','tea','Tea',10,'dumper');
INSERT INTO orders VALUES('acme','o-2','tea','Tea',20,'dumper');
INSERT INTO orders VALUES('acme','o-3','jam','Jam',21,'dumper');
INSERT INTO orders VALUES('globex','o-1','tea','Tea',40,'dumper');
CREATE TABLE `revenues` (`tenant` text,`id` text,`orders` integer,`cost` integer,`made_by` text,PRIMARY KEY (`tenant`,`id`));
INSERT INTO revenues VALUES('acme','tea',2,30,'dumper');
INSERT INTO revenues VALUES('acme','jam',1,21,'dumper');
INSERT INTO revenues VALUES('globex','tea',1,40,'dumper');
CREATE TABLE `accounts` (`id` text,`balance` integer,`opened` datetime,PRIMARY KEY (`id`));
INSERT INTO accounts VALUES('a-1',24,'2020-01-02 03:04:05.000006+00:00');
INSERT INTO accounts VALUES('žluť',30,'2020-01-02 03:04:05.000006+00:00');
INSERT INTO accounts VALUES('o''b"%',36,'2020-01-02 03:04:05.000006+00:00');
CREATE TABLE `lines` (`account_id` text,`number` integer,`amount` integer,PRIMARY KEY (`account_id`,`number`),CONSTRAINT `fk_accounts_lines` FOREIGN KEY (`account_id`) REFERENCES `accounts`(`id`));
INSERT INTO lines VALUES('a-1',1,1);
INSERT INTO lines VALUES('žluť',1,2);
INSERT INTO lines VALUES('o''b"%',1,3);
INSERT INTO lines VALUES('a-1',2,4);
INSERT INTO lines VALUES('žluť',2,5);
INSERT INTO lines VALUES('o''b"%',2,6);
INSERT INTO lines VALUES('a-1',3,7);
INSERT INTO lines VALUES('žluť',3,8);
INSERT INTO lines VALUES('o''b"%',3,9);
CREATE TABLE IF NOT EXISTS "trails_json" (_key text NOT NULL PRIMARY KEY, _document text NOT NULL, _layout bigint NOT NULL, "tenant" text);
INSERT INTO trails_json VALUES('a-1','{"ID":"a-1","Tenant":"acme","Amounts":[1,4,7]}',1126750942,'acme');
INSERT INTO trails_json VALUES('o''b"%','{"ID":"o''b\"%","Tenant":"acme","Amounts":[3,6,9]}',1126750942,'acme');
INSERT INTO trails_json VALUES('žluť','{"ID":"žluť","Tenant":"acme","Amounts":[2]}',1126750942,'acme');
CREATE TABLE `totals` (`id` text,`states` integer,`sum` integer,PRIMARY KEY (`id`));
INSERT INTO totals VALUES('totals',7,32);
CREATE UNIQUE INDEX gormproj_events_id ON gormproj_events (id);
CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL;
CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1;
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (projection, lane, verdict, stage, key, seq);
CREATE TRIGGER gormproj_projections_fence BEFORE UPDATE OF state ON gormproj_projections
  WHEN NEW.state NOT LIKE '{"format":%' AND EXISTS (SELECT 1 FROM gormproj_migrations WHERE oldest > 1)
  BEGIN SELECT RAISE(ABORT, 'this process is at format 1, and the database now uses Lockable, joins or tenants, which need format 2: upgrade gormproj'); END;
CREATE TRIGGER gormproj_outbox_fence BEFORE INSERT ON gormproj_outbox
  WHEN NEW.format IS NULL AND EXISTS (SELECT 1 FROM gormproj_migrations WHERE oldest > 1)
  BEGIN SELECT RAISE(ABORT, 'this process is at format 1, and the database now uses Lockable, joins or tenants, which need format 2: upgrade gormproj'); END;
CREATE INDEX gormproj_events_unkeyed ON gormproj_events (name) WHERE aggregate IS NULL;
CREATE INDEX gormproj_events_tenant ON gormproj_events ((CASE WHEN instr(metadata, '"tenant-id"') = 0 THEN NULL WHEN length(metadata) - length(replace(metadata, '"tenant-id"', '')) > 11 OR instr(substr(substr(replace(replace(substr(metadata, instr(metadata, '"tenant-id"') + 11, 2048), ' ', ''), '}', ','), 1, 64) || ',', 1, instr(substr(replace(replace(substr(metadata, instr(metadata, '"tenant-id"') + 11, 2048), ' ', ''), '}', ','), 1, 64) || ',', ',')), char(92)) > 0 THEN '*' ELSE substr(substr(replace(replace(substr(metadata, instr(metadata, '"tenant-id"') + 11, 2048), ' ', ''), '}', ','), 1, 64) || ',', 1, instr(substr(replace(replace(substr(metadata, instr(metadata, '"tenant-id"') + 11, 2048), ' ', ''), '}', ','), 1, 64) || ',', ',')) END), (position + 0));
CREATE INDEX "idx_trails_json_tenant" ON "trails_json" ("tenant");
COMMIT;
