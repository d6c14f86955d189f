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
INSERT INTO gormproj_repairs VALUES(1798621470061017,'','erased','4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb','{"names":["market.Ordered"]}');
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
INSERT INTO gormproj_outbox VALUES(1,'01a2c631-9d9d-7f25-a242-761bec334ea5','bank.Deposited','a-1',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES(2,'01a2c631-9d9e-72d0-8a9b-dee474f7e9b3','bank.Deposited','žluť',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES(3,'01a2c631-9d9e-73ab-a977-9ae099cd3d38','bank.Deposited','o''b"%',NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES(4,'01a2c631-9d9e-7499-89e0-0c1b8501eb64','market.Ordered','o-2','globex',0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES(5,'01a2c631-9d9e-7ae0-837e-3b2893f252cd','market.Cancelled','o-2','acme',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES(6,'01a2c631-9d9e-7c01-87b7-6577b719ee15','market.Cancelled','o-3','acme',0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3"}');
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
INSERT INTO gormproj_events VALUES(1,'01a2c631-9d51-756c-8439-6278b3158073','market.Listed','tea',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES(2,'01a2c631-9d51-7815-b6cc-4d55d8b01d47','market.Listed','jam',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES(3,'01a2c631-9d51-7918-9ecd-07d855d07651','market.Ordered','o-1','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES(4,'01a2c631-9d59-7863-821e-7d6116ca6287','market.Ordered','o-2','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES(6,'01a2c631-9d5a-7a17-bf14-d0dbfde008a1','market.Ordered','o-3','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES(7,'01a2c631-9d5a-7b53-84b1-5000d6e0298e','market.Ordered','o-1','globex','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES(8,'01a2c631-9d6f-71c7-9aa6-6e2c452d822d','market.Ordered','o-4','acme','',NULL,NULL,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES(9,'01a2c631-9d6f-73c3-b784-0dbe6036763d','market.Listed','tea',NULL,'',NULL,NULL,0,1577934245000006,'','','{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES(10,'imported-1','bank.Deposited','a-1',NULL,'',NULL,NULL,2,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES(11,'01a2c631-9d79-7f2d-a1c1-fd066f16fc16','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES(12,'01a2c631-9d7a-7171-941d-296b366848dc','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES(13,'01a2c631-9d7a-7261-a85d-cd3e65eb5dfd','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES(14,'01a2c631-9d7a-73c5-b02e-6160ecef784e','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES(15,'01a2c631-9d7a-74c7-9003-b86007ef78a9','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES(16,'01a2c631-9d7a-75b2-a1f2-920537d8192e','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES(17,'01a2c631-9d7a-76c6-abcc-ce153c7875f0','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES(18,'01a2c631-9d7a-77d1-b061-b769d45eb056','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES(19,'01a2c631-9d99-7986-a498-202193a366a3','bank.Deposited','a-1',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES(20,'01a2c631-9d9a-7db8-9509-d3e551de72f7','bank.Deposited','žluť',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES(21,'01a2c631-9d9a-7ed9-94da-8e7af356df9f','bank.Deposited','o''b"%',NULL,'',NULL,NULL,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":12}');
CREATE TABLE gormproj_log_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL,
  source text NOT NULL DEFAULT '',
  repair bigint NOT NULL DEFAULT 0
);
INSERT INTO gormproj_log_head VALUES(1,21,0,0,'7fa21b6a6fa52444e0bee1c392ef5923',1798621470061017);
CREATE TABLE gormproj_controls (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
);
INSERT INTO gormproj_controls VALUES('products',1798621470061554,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"names":["market.Listed"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('quotas',1798621470061590,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"names":["market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('demand',1798621470061419,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"names":["market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('orders',1798621470061506,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"names":["market.Cancelled","market.Listed","market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('revenues',1798621470061975,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"names":["market.Cancelled","market.Listed","market.Ordered"],"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('accounts',1798621470094491,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"served":1798621470061017,"indexed":true},"rebuild":{"id":1798621470069636,"version":{"own":2,"store":"entity","table":"accounts"},"names":["bank.Deposited"],"served":1798621470061017,"indexed":true,"began":1798621470094423}}}');
INSERT INTO gormproj_controls VALUES('trails',1798621470095075,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"names":["bank.Deposited"],"served":1798621470061017,"indexed":true}}}');
INSERT INTO gormproj_controls VALUES('totals',1798621470095443,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"names":["bank.Deposited"],"served":1798621470061017,"indexed":true}}}');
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
INSERT INTO gormproj_checkpoints VALUES('accounts','live',0,18,5885770842853210098,1798621470094491,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('accounts','rebuild',0,13,551785044650144028,1798621470094491,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('demand','live',0,7,4052770848094032591,1798621470061419,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('orders','live',0,7,2830745268540497389,1798621470061506,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('products','live',0,7,6755562137222316767,1798621470061554,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('quotas','live',0,7,3206214422489689666,1798621470061590,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('revenues','live',0,7,824145139902193709,1798621470061975,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('totals','live',0,18,8671565766174143867,1798621470070788,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',0,18,6325394149699088674,1798621470070393,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',1,18,5127930825365556452,1798621470070393,'','',0,NULL);
CREATE TABLE gormproj_heartbeats (
  process text NOT NULL,
  projection text NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL,
  version text NOT NULL DEFAULT '',
  stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
) WITHOUT ROWID;
INSERT INTO gormproj_heartbeats VALUES('2e0db06d-8946-43c1-8d1d-cf80600b3009','demand',7,0,'{"own":1,"store":"entity","table":"demands"}','');
INSERT INTO gormproj_heartbeats VALUES('2e0db06d-8946-43c1-8d1d-cf80600b3009','orders',7,0,'{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}','');
INSERT INTO gormproj_heartbeats VALUES('2e0db06d-8946-43c1-8d1d-cf80600b3009','products',7,0,'{"own":1,"store":"entity","table":"products"}','');
INSERT INTO gormproj_heartbeats VALUES('2e0db06d-8946-43c1-8d1d-cf80600b3009','quotas',7,0,'{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}','');
INSERT INTO gormproj_heartbeats VALUES('2e0db06d-8946-43c1-8d1d-cf80600b3009','revenues',7,0,'{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}','');
INSERT INTO gormproj_heartbeats VALUES('70ad0c3b-964a-4467-897b-e067bba1ddec','accounts',18,0,'{"own":2,"store":"entity","table":"accounts"}','');
INSERT INTO gormproj_heartbeats VALUES('70ad0c3b-964a-4467-897b-e067bba1ddec','totals',18,0,'{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}','');
INSERT INTO gormproj_heartbeats VALUES('70ad0c3b-964a-4467-897b-e067bba1ddec','trails',18,0,'{"own":1,"store":"json","table":"trails_json"}','');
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
INSERT INTO gormproj_dead_letters VALUES(1798621470083990,'trails','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798621470084108,'listener at app_test.go:95: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798621470083991,'trails','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798621470084746,'','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798621470084996,'totals','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798621470084108,'listener at app_test.go:95: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798621470084997,'totals','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798621470084746,'','','{"keys":["žluť"],"lead":true}',NULL,0);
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
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","jam"]',X'7b22636f756e74223a312c226669727374223a313633313030323530387d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["acme","tea"]',X'7b22636f756e74223a322c226669727374223a313138333533343638397d');
INSERT INTO gormproj_copies VALUES('"revenues"/"live"/"revenues\u0000members"','["globex","tea"]',X'7b22636f756e74223a312c226669727374223a313336373939393633337d');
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
INSERT INTO gormproj_lock_rules VALUES('quotas',1,'{"market.Ordered":"Product as the tenant, ID"}',267040791088803,'');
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
INSERT INTO trails_json VALUES('a-1','{"ID":"a-1","Tenant":"acme","Amounts":[1,4,7]}',1126750942,'acme');
INSERT INTO trails_json VALUES('žluť','{"ID":"žluť","Tenant":"acme","Amounts":[2]}',1126750942,'acme');
INSERT INTO trails_json VALUES('o''b"%','{"ID":"o''b\"%","Tenant":"acme","Amounts":[3,6,9]}',1126750942,'acme');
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
