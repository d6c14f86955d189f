PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
);
INSERT INTO gormproj_migrations VALUES(3,3);
CREATE TABLE gormproj_installation (
  id integer PRIMARY KEY CHECK (id = 1),
  models_schema text NOT NULL,
  table_prefix text NOT NULL
);
INSERT INTO gormproj_installation VALUES(1,'','');
CREATE TABLE gormproj_shard_rules (
  name text PRIMARY KEY,
  everywhere boolean NOT NULL
);
INSERT INTO gormproj_shard_rules VALUES('market.Cancelled',1);
INSERT INTO gormproj_shard_rules VALUES('market.Listed',1);
INSERT INTO gormproj_shard_rules VALUES('market.Ordered',1);
INSERT INTO gormproj_shard_rules VALUES('bank.Deposited',1);
CREATE TABLE gormproj_repairs (
  seq bigint NOT NULL PRIMARY KEY,
  projection text NOT NULL,
  kind text NOT NULL,
  tenant text NOT NULL,
  detail text NOT NULL
);
INSERT INTO gormproj_repairs VALUES(1798624778819011,'','erased','4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb','{"names":["market.Ordered"]}');
CREATE TABLE gormproj_outbox (
  seq integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  tenant text,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_outbox VALUES(1,'01a2c664-1a6e-7720-a5cb-e4420ab102cf','bank.Deposited','a-1',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES(2,'01a2c664-1a6e-7880-b6bb-f08ae9a89294','bank.Deposited','žluť',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES(3,'01a2c664-1a6e-7940-9ce7-81fa0d4bb14d','bank.Deposited','o''b"%',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES(4,'01a2c664-1a6e-79ec-9e5c-ea91fc1fa7cf','market.Ordered','o-2','globex',0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES(5,'01a2c664-1a6f-70c7-8979-1639cad574e2','market.Cancelled','o-2','acme',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES(6,'01a2c664-1a6f-71c9-8692-e8de1ac1b853','market.Cancelled','o-3','acme',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3"}');
CREATE TABLE gormproj_events (
  position integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  tenant text,
  source text,
  fingerprint text,
  placement bigint,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_events VALUES(1,'01a2c664-1a31-73a8-8ee1-bfde1a34eb59','market.Listed','tea',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES(2,'01a2c664-1a31-76b8-9b7e-759149fbdfb7','market.Listed','jam',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES(3,'01a2c664-1a31-7831-adcc-34f0c0cd9c09','market.Ordered','o-1','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES(4,'01a2c664-1a31-79b4-87be-a8c34a3bf6ca','market.Ordered','o-2','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES(6,'01a2c664-1a31-7dc9-9db0-75b372d431d1','market.Ordered','o-3','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES(7,'01a2c664-1a32-7000-b804-920ae391acf8','market.Ordered','o-1','globex','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES(8,'01a2c664-1a46-775b-bba2-4c572db4bc57','market.Ordered','o-4','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES(9,'01a2c664-1a46-79c2-a7ce-77da5b454a31','market.Listed','tea',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES(10,'imported-1','bank.Deposited','a-1',NULL,'',NULL,NULL,2,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES(11,'01a2c664-1a4e-77f0-a379-630fcb0491ab','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES(12,'01a2c664-1a4e-795f-a4db-c75979ffbc56','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES(13,'01a2c664-1a4e-7a86-9bf9-0f78cd77bac7','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES(14,'01a2c664-1a4e-7b97-9e3c-6a712c085d53','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES(15,'01a2c664-1a4e-7cfd-b6e7-9881ba6d8407','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES(16,'01a2c664-1a4e-7e13-a570-e7f595035fb6','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES(17,'01a2c664-1a4f-7058-8b48-714415de39de','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES(18,'01a2c664-1a4f-716d-ad42-174c4653fcf3','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES(19,'01a2c664-1a6c-73e6-8c03-7ac047257e6c','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES(20,'01a2c664-1a6c-76b7-9687-91aa8f3bbf20','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES(21,'01a2c664-1a6c-77c6-a1c3-e9e0bf976df1','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":12}');
CREATE TABLE gormproj_log_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL,
  source text NOT NULL DEFAULT '',
  repair bigint NOT NULL DEFAULT 0
);
INSERT INTO gormproj_log_head VALUES(1,21,0,0,'e0475fae96a7661ee6aa32996e0a1655',1798624778819011);
CREATE TABLE gormproj_controls (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
);
INSERT INTO gormproj_controls VALUES('products',1798624778820146,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"names":["market.Listed"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('quotas',1798624778820192,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"names":["market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('demand',1798624778819983,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"names":["market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('orders',1798624778820089,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"names":["market.Cancelled","market.Listed","market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('revenues',1798624778820234,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"names":["market.Cancelled","market.Listed","market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('accounts',1798624778847840,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"served":1798624778819011,"indexed":true},"rebuild":{"id":1798624778828150,"version":{"own":2,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"served":1798624778819011,"indexed":true,"began":1798624778847751}}}');
INSERT INTO gormproj_controls VALUES('trails',1798624778848546,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"names":["bank.Deposited"],"served":1798624778819011,"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('totals',1798624778848866,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"names":["bank.Deposited"],"served":1798624778819011,"indexed":true}}}');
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
INSERT INTO gormproj_checkpoints VALUES('accounts','live',0,18,4315900795754798293,1798624778847840,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('accounts','rebuild',0,13,2710060918419034587,1798624778847840,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('demand','live',0,7,6794111799359472217,1798624778819983,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('orders','live',0,7,9098866075622332078,1798624778820089,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('products','live',0,7,1330782010906811122,1798624778820146,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('quotas','live',0,7,4132699831225750168,1798624778820192,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('revenues','live',0,7,2812004655126299391,1798624778820234,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('totals','live',0,18,3775314554138043467,1798624778829027,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',0,18,4384638351839966660,1798624778828580,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',1,18,5492830890520744562,1798624778828580,'','',0,NULL);
CREATE TABLE gormproj_heartbeats (
  process text NOT NULL,
  projection text NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL,
  version text NOT NULL DEFAULT '',
  stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
) WITHOUT ROWID;
INSERT INTO gormproj_heartbeats VALUES('662c4578-d694-47cd-9d1d-1811e7255a44','demand',7,0,'{"own":1,"store":"entity","table":"demands"}','');
INSERT INTO gormproj_heartbeats VALUES('662c4578-d694-47cd-9d1d-1811e7255a44','orders',7,0,'{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}','');
INSERT INTO gormproj_heartbeats VALUES('662c4578-d694-47cd-9d1d-1811e7255a44','products',7,0,'{"own":1,"store":"entity","table":"products"}','');
INSERT INTO gormproj_heartbeats VALUES('662c4578-d694-47cd-9d1d-1811e7255a44','quotas',7,0,'{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}','');
INSERT INTO gormproj_heartbeats VALUES('662c4578-d694-47cd-9d1d-1811e7255a44','revenues',7,0,'{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}','');
INSERT INTO gormproj_heartbeats VALUES('d8aef2e6-b786-498c-bc48-97263d36b2ab','accounts',18,0,'{"own":2,"store":"entity","table":"accounts"}','');
INSERT INTO gormproj_heartbeats VALUES('d8aef2e6-b786-498c-bc48-97263d36b2ab','totals',18,0,'{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}','');
INSERT INTO gormproj_heartbeats VALUES('d8aef2e6-b786-498c-bc48-97263d36b2ab','trails',18,0,'{"own":1,"store":"json","table":"trails_json"}','');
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
  due bigint NOT NULL DEFAULT 0,
  UNIQUE (projection, lane, id)
);
INSERT INTO gormproj_dead_letters VALUES(1798624778840012,'trails','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798624778840143,'listener at app_test.go:95: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798624778841018,'trails','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798624778841007,'','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798624778841019,'totals','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798624778840143,'listener at app_test.go:95: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798624778841984,'totals','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798624778841007,'','','{"keys":["žluť"],"lead":true}',NULL,0);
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
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000group orders"','["acme","jam"]#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d335c225d225d7d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000group orders"','["acme","tea"]#',X'7b226b657973223a5b225b5c2261636d655c222c5c226f2d315c225d222c225b5c2261636d655c222c5c226f2d325c225d225d7d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000group orders"','["globex","tea"]#',X'7b226b657973223a5b225b5c22676c6f6265785c222c5c226f2d315c225d225d7d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","jam"]',X'7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","tea"]',X'7b22636f756e74223a322c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["globex","tea"]',X'7b22636f756e74223a312c227472696564223a747275657d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','a-1',X'7b224944223a22612d31222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b312c342c375d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','o''b"%',X'7b224944223a226f27625c2225222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b332c362c395d7d');
INSERT INTO gormproj_copies VALUES('"totals"/"live"/"trails"','žluť',X'7b224944223a22c5be6c75c5a5222c2254656e616e74223a2261636d65222c22416d6f756e7473223a5b325d7d');
CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
);
INSERT INTO gormproj_counts VALUES(0,7,6);
CREATE TABLE gormproj_lock_rules (
  projection text PRIMARY KEY,
  version bigint NOT NULL,
  rules text NOT NULL,
  stamp bigint NOT NULL,
  unaware text
);
INSERT INTO gormproj_lock_rules VALUES('quotas',1,'{"market.Ordered":"Product as the tenant, ID"}',59635354408080,'');
CREATE TABLE gormproj_locks (
  projection text NOT NULL,
  key text NOT NULL,
  turn bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (projection, key)
) WITHOUT ROWID;
CREATE TABLE gormproj_erasures (
  tenant_hash text PRIMARY KEY,
  names text NOT NULL
);
INSERT INTO gormproj_erasures VALUES('4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb','["market.Ordered"]');
CREATE TABLE gormproj_gaps (
  first_position bigint NOT NULL,
  last_position bigint NOT NULL,
  missing bigint NOT NULL,
  PRIMARY KEY (last_position, first_position)
) WITHOUT ROWID;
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
INSERT INTO trails_json VALUES('o''b"%','{"ID":"o''b\"%","Tenant":"acme","Amounts":[3,6,9]}',1126750942,'acme');
INSERT INTO trails_json VALUES('a-1','{"ID":"a-1","Tenant":"acme","Amounts":[1,4,7]}',1126750942,'acme');
INSERT INTO trails_json VALUES('žluť','{"ID":"žluť","Tenant":"acme","Amounts":[2]}',1126750942,'acme');
CREATE TABLE `totals` (`id` text,`states` integer,`sum` integer,PRIMARY KEY (`id`));
INSERT INTO totals VALUES('totals',7,32);
CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL;
CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1;
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (projection, lane, verdict, stage, key, seq);
CREATE INDEX gormproj_outbox_imported ON gormproj_outbox ((id || '')) WHERE kind = 2;
CREATE INDEX gormproj_events_id ON gormproj_events (id);
CREATE INDEX gormproj_events_of_tenant ON gormproj_events (tenant, (position + 0)) WHERE tenant IS NOT NULL;
CREATE INDEX gormproj_events_without_aggregate ON gormproj_events (name) WHERE aggregate IS NULL;
CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events WHEN OLD.kind <> 1
  BEGIN INSERT OR IGNORE INTO gormproj_gaps VALUES (OLD.position, OLD.position, 1); END;
CREATE INDEX "idx_trails_json_tenant" ON "trails_json" ("tenant");
COMMIT;
