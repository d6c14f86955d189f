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
INSERT INTO gormproj_repairs VALUES(1798730999092997,'','erased','4cdc1a4207f45b03d3c39228a396cfa037430d1f166de87c8da97e92870b98bb','{"names":["market.Ordered"]}');
CREATE TABLE gormproj_pruned (
  tenant text NOT NULL,
  name text NOT NULL,
  PRIMARY KEY (tenant, name)
) WITHOUT ROWID;
CREATE TABLE gormproj_outbox (
  seq integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  tenant text,
  form bigint,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_outbox VALUES(1,'01a2ccb8-e5b0-7b61-ac6b-3f98d594052c','bank.Deposited','a-1',NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":13}');
INSERT INTO gormproj_outbox VALUES(2,'01a2ccb8-e5b1-7492-aae1-7287a0339f3e','bank.Deposited','žluť',NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":14}');
INSERT INTO gormproj_outbox VALUES(3,'01a2ccb8-e5b3-71b6-bb9d-92cbb6e6285e','bank.Deposited','o''b"%',NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":15}');
INSERT INTO gormproj_outbox VALUES(4,'01a2ccb8-e5b3-7320-9ef9-5079da02c143','market.Ordered','o-2','globex',103867967345897,0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-2","Product":"tea","Units":6}');
INSERT INTO gormproj_outbox VALUES(5,'01a2ccb8-e5b3-7d48-9edb-06484ba1c69e','market.Cancelled','o-2','acme',172279702005574,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2"}');
INSERT INTO gormproj_outbox VALUES(6,'01a2ccb8-e5b3-7e9a-b0e5-ba97f2ee4f95','market.Cancelled','o-3','acme',172279702005574,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3"}');
CREATE TABLE gormproj_events (
  position integer PRIMARY KEY,
  id text NOT NULL,
  name text NOT NULL,
  aggregate text,
  tenant text,
  source text,
  fingerprint text,
  placement bigint,
  via text,
  via_position bigint,
  form bigint,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
);
INSERT INTO gormproj_events VALUES(1,'01a2ccb8-e525-76d1-b5d6-dd1ac91a7722','market.Listed','tea',NULL,'',NULL,NULL,NULL,NULL,119854347614199,0,1577934245000006,'','','{"Product":"tea","Name":"Tea","Price":10}');
INSERT INTO gormproj_events VALUES(2,'01a2ccb8-e525-7cbc-9c97-fc9398052911','market.Listed','jam',NULL,'',NULL,NULL,NULL,NULL,119854347614199,0,1577934245000006,'','','{"Product":"jam","Name":"Jam","Price":7}');
INSERT INTO gormproj_events VALUES(3,'01a2ccb8-e525-7ea9-ad94-c454f42b8179','market.Ordered','o-1','acme','',NULL,NULL,NULL,NULL,103867967345897,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-1","Product":"tea","Units":1}');
INSERT INTO gormproj_events VALUES(4,'01a2ccb8-e526-71d9-80e2-a001db0d4d70','market.Ordered','o-2','acme','',NULL,NULL,NULL,NULL,103867967345897,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-2","Product":"tea","Units":2}');
INSERT INTO gormproj_events VALUES(6,'01a2ccb8-e526-74ea-abd9-25c04322baef','market.Ordered','o-3','acme','',NULL,NULL,NULL,NULL,103867967345897,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-3","Product":"jam","Units":3}');
INSERT INTO gormproj_events VALUES(7,'01a2ccb8-e526-7623-b923-1bbe8e1541a9','market.Ordered','o-1','globex','',NULL,NULL,NULL,NULL,103867967345897,0,1577934245000006,'','{"tenant-id":"globex"}','{"Order":"o-1","Product":"tea","Units":4}');
INSERT INTO gormproj_events VALUES(8,'01a2ccb8-e556-72d1-a5ec-78aef23a6c8d','market.Ordered','o-4','acme','',NULL,NULL,NULL,NULL,103867967345897,0,1577934245000006,'','{"tenant-id":"acme"}','{"Order":"o-4","Product":"tea","Units":5}');
INSERT INTO gormproj_events VALUES(9,'01a2ccb8-e556-7592-94a4-89140adb0cdf','market.Listed','tea',NULL,'',NULL,NULL,NULL,NULL,119854347614199,0,1577934245000006,'','','{"Product":"tea","Name":"Green tea","Price":20}');
INSERT INTO gormproj_events VALUES(10,'imported-1','bank.Deposited','a-1',NULL,'',NULL,NULL,NULL,NULL,199622913275918,2,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":1}');
INSERT INTO gormproj_events VALUES(11,'01a2ccb8-e567-74ce-bc3d-f3b6790749ac','bank.Deposited','žluť',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":2}');
INSERT INTO gormproj_events VALUES(12,'01a2ccb8-e56b-7266-83de-8e13f8973a5d','bank.Deposited','o''b"%',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":3}');
INSERT INTO gormproj_events VALUES(13,'01a2ccb8-e56b-7c3c-8a39-a894ca37e625','bank.Deposited','a-1',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":4}');
INSERT INTO gormproj_events VALUES(14,'01a2ccb8-e56c-7e1c-89cc-f886948e4724','bank.Deposited','žluť',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":5}');
INSERT INTO gormproj_events VALUES(15,'01a2ccb8-e56d-706c-b0fd-39201065b125','bank.Deposited','o''b"%',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":6}');
INSERT INTO gormproj_events VALUES(16,'01a2ccb8-e56d-7111-8678-b7ef8635faf2','bank.Deposited','a-1',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":7}');
INSERT INTO gormproj_events VALUES(17,'01a2ccb8-e56d-71ab-947c-32699de4b3f0','bank.Deposited','žluť',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":8}');
INSERT INTO gormproj_events VALUES(18,'01a2ccb8-e56d-78ff-8c2a-27e506281d47','bank.Deposited','o''b"%',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":9}');
INSERT INTO gormproj_events VALUES(19,'01a2ccb8-e5ad-73ae-bd3c-3c095b100c66','bank.Deposited','a-1',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"a-1","Amount":10}');
INSERT INTO gormproj_events VALUES(20,'01a2ccb8-e5ad-7551-976c-a2865bd8c3ae','bank.Deposited','žluť',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"žluť","Amount":11}');
INSERT INTO gormproj_events VALUES(21,'01a2ccb8-e5ad-75db-9c4c-0a3586971bb1','bank.Deposited','o''b"%',NULL,'',NULL,NULL,NULL,NULL,199622913275918,0,1577934245000006,'','{"tenant":"acme"}','{"Account":"o''b\"%","Amount":12}');
CREATE TABLE gormproj_log_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL,
  source text NOT NULL DEFAULT '',
  repair bigint NOT NULL DEFAULT 0,
  relayed boolean NOT NULL DEFAULT false
);
INSERT INTO gormproj_log_head VALUES(1,21,0,0,'603a9e0a2a583ca22fbbe9c5f4a3a886',1798730999092997,0);
CREATE TABLE gormproj_controls (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
);
INSERT INTO gormproj_controls VALUES('products',1798730999094075,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"products"},"authors":[{"build":"8f730a73d5dec6331b701a49","version":{"own":1,"store":"entity","table":"products"}}],"names":["market.Listed"],"added":{"market.Listed":0},"served":1798730999092997,"indexed":true}},"tables":[{"name":"products","columns":["id","name","price"]}]}');
INSERT INTO gormproj_controls VALUES('quotas',1798730999100863,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]},"authors":[{"build":"e8a71c7cf11ac0121226275e","version":{"own":1,"store":"entity","table":"quota","tenanted":["quotas"]}}],"names":["market.Ordered"],"added":{"market.Ordered":0},"served":1798730999092997,"lastRemoval":1798730999092997,"indexed":true}},"tables":[{"name":"quota","columns":["tenant","id","units","made_by"]}]}');
INSERT INTO gormproj_controls VALUES('demand',1798730999110446,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"demands"},"authors":[{"build":"55437ed1bc09de199873a281","version":{"own":1,"store":"entity","table":"demands"}}],"names":["market.Ordered"],"served":1798730999092997,"lastRemoval":1798730999092997,"indexed":true}},"rebuilt":1798730999094939,"tables":[{"name":"demands","columns":["id","units"]}]}');
INSERT INTO gormproj_controls VALUES('orders',1798730999097634,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]},"authors":[{"build":"9516e03991d540941c79dd3d","version":{"own":1,"store":"entity","table":"orders","upstreams":{"products":1},"relations":"e19d0fdd0f4d0b77","tenanted":["orders"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798730999092997,"lastRemoval":1798730999092997,"indexed":true}},"tables":[{"name":"orders","columns":["tenant","id","product","name","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES('revenues',1798730999105468,'{"history":0,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]},"authors":[{"build":"574186fcbcbe8caff13feef3","version":{"own":1,"store":"entity","table":"revenues","upstreams":{"orders":1,"products":1},"relations":"006f54b23d1c82bf","tenanted":["orders","revenues"]}}],"names":["market.Cancelled","market.Listed","market.Ordered"],"added":{"market.Cancelled":0,"market.Listed":0,"market.Ordered":0},"served":1798730999092997,"lastRemoval":1798730999092997,"indexed":true}},"tables":[{"name":"revenues","columns":["tenant","id","orders","cost","made_by"]}]}');
INSERT INTO gormproj_controls VALUES('accounts',1798730999195985,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"accounts"},"authors":[{"build":"b738c67f4e8ea34d7d613d63","version":{"own":1,"store":"entity","table":"accounts"},"through":18,"ended":true},{"build":"c19ebae86f120df028774dac","version":{"own":2,"store":"entity","table":"accounts"},"after":18}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999092997,"changed":{"cause":"its Version is now 2, not 1"},"indexed":true},"rebuild":{"id":1798730999186721,"version":{"own":2,"store":"entity","table":"accounts"},"authors":[{"build":"c19ebae86f120df028774dac","version":{"own":2,"store":"entity","table":"accounts"}}],"names":["bank.Deposited"],"cause":"its Version is now 2, not 1","served":1798730999092997,"indexed":true,"began":1798730999193418}},"tables":[{"name":"accounts","columns":["id","balance","opened"]},{"name":"lines","columns":["account_id","number","amount"]}]}');
INSERT INTO gormproj_controls VALUES('trails',1798730999185955,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"json","table":"trails_json"},"authors":[{"build":"e75f2eeedb8b3bc80d9c741d","version":{"own":1,"store":"json","table":"trails_json"}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999092997,"indexed":true}},"columns":["tenant"],"tables":[{"name":"trails_json","columns":["_key","_document","_layout","tenant"]}]}');
INSERT INTO gormproj_controls VALUES('totals',1798730999186305,'{"history":9,"tracks":{"live":{"version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}},"authors":[{"build":"136e5a56d1ed16de7c5bfd28","version":{"own":1,"store":"entity","table":"totals","upstreams":{"trails":1}}}],"names":["bank.Deposited"],"added":{"bank.Deposited":9},"served":1798730999092997,"indexed":true}},"tables":[{"name":"totals","columns":["id","states","sum"]}]}');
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
INSERT INTO gormproj_checkpoints VALUES('accounts','live',0,18,7807354000337578653,1798730999193475,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('accounts','rebuild',0,13,7262218998637620801,1798730999193475,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('demand','live',0,7,7929261030738824621,1798730999110446,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('orders','live',0,7,6112046019273762512,1798730999097634,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('products','live',0,7,4536398339755059198,1798730999094075,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('quotas','live',0,7,1837694215035680557,1798730999100863,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('revenues','live',0,7,2749622187508774494,1798730999105468,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('totals','live',0,18,6173074009148503002,1798730999142658,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',0,18,2144053808875026492,1798730999142291,'','',0,NULL);
INSERT INTO gormproj_checkpoints VALUES('trails','live',1,18,6388652108161173324,1798730999142291,'','',0,NULL);
CREATE TABLE gormproj_heartbeats (
  process text NOT NULL,
  projection text NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL,
  version text NOT NULL DEFAULT '',
  stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
) WITHOUT ROWID;
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad','demand',7,0,'{"build":"55437ed1bc09de199873a281"}','');
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad','orders',7,0,'{"build":"9516e03991d540941c79dd3d"}','');
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad','products',7,0,'{"build":"8f730a73d5dec6331b701a49"}','');
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad','quotas',7,0,'{"build":"e8a71c7cf11ac0121226275e"}','');
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad','revenues',7,0,'{"build":"574186fcbcbe8caff13feef3"}','');
INSERT INTO gormproj_heartbeats VALUES('49080a54-3e25-48f0-910c-5cc571184bad hold','quotas',0,0,'{"build":"e8a71c7cf11ac0121226275e","lockRules":{"market.Ordered":"Product as the tenant, ID"}}','');
INSERT INTO gormproj_heartbeats VALUES('67d1e4f2-9e5e-4a8c-a82b-b81fbed6fe49','accounts',18,0,'{"build":"c19ebae86f120df028774dac"}','');
INSERT INTO gormproj_heartbeats VALUES('67d1e4f2-9e5e-4a8c-a82b-b81fbed6fe49','totals',18,0,'{"build":"136e5a56d1ed16de7c5bfd28"}','');
INSERT INTO gormproj_heartbeats VALUES('67d1e4f2-9e5e-4a8c-a82b-b81fbed6fe49','trails',18,0,'{"build":"e75f2eeedb8b3bc80d9c741d","columns":["tenant"]}','');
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
INSERT INTO gormproj_dead_letters VALUES(1798730999158980,'trails','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798730999158975,'listener at app_test.go:96: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798730999159985,'trails','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798730999160513,'','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798730999163003,'totals','live','14-9deb266490cd4789',14,'trails','žluť','parked',3,1798730999158975,'listener at app_test.go:96: poisoned','','{"keys":["žluť"],"lead":true}',NULL,0);
INSERT INTO gormproj_dead_letters VALUES(1798730999165980,'totals','live','17-9deb266490cd4789',17,'trails','žluť','parked',0,1798730999160513,'','','{"keys":["žluť"],"lead":true}',NULL,0);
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
INSERT INTO gormproj_lock_rules VALUES('quotas',1,'{"market.Ordered":"Product as the tenant, ID"}',171679755356069,'');
CREATE TABLE gormproj_locks (
  projection text NOT NULL,
  key text NOT NULL,
  turn bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (projection, key)
) WITHOUT ROWID;
CREATE TABLE gormproj_erasures (
  tenant_hash text PRIMARY KEY,
  names text NOT NULL,
  renewed_us bigint NOT NULL DEFAULT 0
);
CREATE TABLE gormproj_forms (
  id bigint NOT NULL PRIMARY KEY,
  name text NOT NULL,
  aggregate text NOT NULL,
  layout text NOT NULL,
  lacks text NOT NULL
);
INSERT INTO gormproj_forms VALUES(103867967345897,'market.Ordered','order','{"kind":"object","fields":{"Order":{"kind":"string"},"Product":{"kind":"string"},"Units":{"kind":"integer"}}}','null');
INSERT INTO gormproj_forms VALUES(119854347614199,'market.Listed','product','{"kind":"object","fields":{"Name":{"kind":"string"},"Price":{"kind":"integer"},"Product":{"kind":"string"}}}','null');
INSERT INTO gormproj_forms VALUES(172279702005574,'market.Cancelled','order','{"kind":"object","fields":{"Order":{"kind":"string"}}}','null');
INSERT INTO gormproj_forms VALUES(199622913275918,'bank.Deposited','account','{"kind":"object","fields":{"Account":{"kind":"string"},"Amount":{"kind":"integer"}}}','null');
CREATE TABLE gormproj_catalog (
  name text NOT NULL,
  form bigint NOT NULL,
  published boolean NOT NULL,
  first_position bigint NOT NULL,
  last_position bigint NOT NULL,
  PRIMARY KEY (name, form, published)
) WITHOUT ROWID;
CREATE TABLE gormproj_builds (
  projection text NOT NULL,
  build text NOT NULL,
  first_us bigint NOT NULL,
  sampled bigint NOT NULL,
  declaration text NOT NULL,
  sample text NOT NULL,
  PRIMARY KEY (projection, build)
);
INSERT INTO gormproj_builds VALUES('products','8f730a73d5dec6331b701a49',1798730999068012,7,'{"stages":{"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Listed"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"}],"cases":[[{"p":2,"i":44713,"c":1,"d":"+X9xUgZ9zKo66Q=="}],[{"p":1,"i":60572,"c":1,"d":"91Wp96XokIQJJw=="}]]}');
INSERT INTO gormproj_builds VALUES('quotas','e8a71c7cf11ac0121226275e',1798730999068012,7,'{"stages":{"quotas":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"made_by":{"kind":"string"},"tenant":{"kind":"string"},"units":{"kind":"integer"}}},"key":["tenant","id"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":7,"columns":[{"stage":"quotas","field":"\"keys\""},{"stage":"quotas","field":"\"models\""},{"stage":"quotas","field":"id"},{"stage":"quotas","field":"made_by"},{"stage":"quotas","field":"tenant"},{"stage":"quotas","field":"units"}],"cases":[[{"p":7,"i":61372,"c":1,"d":"4eYFy9e0by88MC8P"}],[{"p":3,"i":3594,"c":1,"d":"n9aZW7K7ayJ5aCnh"},{"p":4,"i":58904,"c":1,"d":"n9aZW7K7ayJ5aL+A"}],[{"p":6,"i":16211,"c":1,"d":"aEyUFulGCp3dXRPP"}]]}');
INSERT INTO gormproj_builds VALUES('demand','55437ed1bc09de199873a281',1798730999069018,7,'{"stages":{"demand":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"units":{"kind":"integer"}}},"key":["id","only demand"],"replayed":{"market.Ordered":false}}},"heard":["market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":7,"columns":[{"stage":"demand","field":"\"keys\""},{"stage":"demand","field":"\"models\""},{"stage":"demand","field":"id"},{"stage":"demand","field":"units"}],"cases":[[{"p":3,"i":3594,"c":1,"d":"p7nf/AFREkU="},{"p":4,"i":58904,"c":1,"d":"p7nf/AFRCL4="},{"p":6,"i":16211,"c":1,"d":"p7nf/AFRXS4="},{"p":7,"i":61372,"c":1,"d":"p7nf/AFR1O4="}]]}');
INSERT INTO gormproj_builds VALUES('orders','9516e03991d540941c79dd3d',1798730999069018,7,'{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"}],"cases":[[{"p":2,"i":44713,"c":1,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAA="},{"p":6,"i":16211,"c":1,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDo="}],[{"p":1,"i":60572,"c":1,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAA="},{"p":3,"i":3594,"c":1,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVE="},{"p":4,"i":58904,"c":1,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI4="},{"p":7,"i":61372,"c":1,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUQ="}]]}');
INSERT INTO gormproj_builds VALUES('revenues','574186fcbcbe8caff13feef3',1798730999069018,7,'{"stages":{"orders":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"name":{"kind":"string"},"product":{"kind":"string"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"replayed":{"market.Cancelled":true,"market.Ordered":false},"joins":[{"verb":"joins","upstream":"products","detail":"on product"}],"uses":[{"verb":"looks up","upstream":"products"}]},"products":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"name":{"kind":"string"},"price":{"kind":"integer"}}},"key":["id"],"replayed":{"market.Listed":false}},"revenues":{"model":{"kind":"object","fields":{"cost":{"kind":"integer"},"id":{"kind":"string"},"made_by":{"kind":"string"},"orders":{"kind":"integer"},"tenant":{"kind":"string"}}},"key":["tenant","id"],"uses":[{"verb":"totals","upstream":"orders","detail":"and deletes models with it"}]}},"heard":["market.Cancelled","market.Listed","market.Ordered"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":7,"columns":[{"stage":"products","field":"\"keys\""},{"stage":"products","field":"\"models\""},{"stage":"products","field":"id"},{"stage":"products","field":"name"},{"stage":"products","field":"price"},{"stage":"orders","field":"\"keys\""},{"stage":"orders","field":"\"models\""},{"stage":"orders","field":"cost"},{"stage":"orders","field":"id"},{"stage":"orders","field":"made_by"},{"stage":"orders","field":"name"},{"stage":"orders","field":"product"},{"stage":"orders","field":"tenant"},{"stage":"revenues","field":"\"keys\""},{"stage":"revenues","field":"\"models\""},{"stage":"revenues","field":"cost"},{"stage":"revenues","field":"id"},{"stage":"revenues","field":"made_by"},{"stage":"revenues","field":"orders"},{"stage":"revenues","field":"tenant"}],"cases":[[{"p":2,"i":44713,"c":2,"d":"+X9xUgZ9zKo66QAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":6,"i":16211,"c":2,"d":"AABxUgZ9zKo66WU5g5TxpU/TKWvGkikUwDpoTJQWkM7pRgqdjhndXQ=="}],[{"p":1,"i":60572,"c":2,"d":"91Wp96XokIQJJwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="},{"p":3,"i":3594,"c":2,"d":"AACp96XokIQJJxcqRbabq7HUo0e5yiIsEVGf1plbfA2yu2siKeF5aA=="},{"p":4,"i":58904,"c":2,"d":"AACp96XokIQJJ36jnewO1wyZS0PtYXE0TI6f1plbJcGyu2sipK15aA=="},{"p":7,"i":61372,"c":2,"d":"AACp96XokIQJJ2oDpCplfKxITgY8PGUahUTh5p8msHSKb9pRS9K1mA=="}]]}');
INSERT INTO gormproj_builds VALUES('accounts','b738c67f4e8ea34d7d613d63',1798730999132989,18,'{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":27116,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":204,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":30636,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":3219,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":53863,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":20751,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":10037,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":1898,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
INSERT INTO gormproj_builds VALUES('trails','e75f2eeedb8b3bc80d9c741d',1798730999132989,18,'{"stages":{"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"}],"cases":[[{"p":12,"i":27116,"c":1,"d":"l0jKHYy0kV2TLg=="},{"p":15,"i":204,"c":1,"d":"l0jKHZZ2kV2TLg=="},{"p":18,"i":30636,"c":1,"d":"l0jKHRSRkV2TLg=="}],[{"p":10,"i":39700,"c":1,"d":"53wvj3kuALipFg=="},{"p":13,"i":3219,"c":1,"d":"53wvj0h/ALipFg=="},{"p":16,"i":53863,"c":1,"d":"53wvjwkEALipFg=="}],[{"p":11,"i":20751,"c":1,"d":"/GcWebKy0fRizw=="}]]}');
INSERT INTO gormproj_builds VALUES('totals','136e5a56d1ed16de7c5bfd28',1798730999133995,18,'{"stages":{"totals":{"model":{"kind":"object","fields":{"id":{"kind":"string"},"states":{"kind":"integer"},"sum":{"kind":"integer"}}},"key":["id","only totals"],"uses":[{"verb":"listens to","upstream":"trails"}]},"trails":{"model":{"kind":"object","fields":{"Amounts":{"kind":"array","element":{"kind":"integer"}},"ID":{"kind":"string"},"Tenant":{"kind":"string"}}},"key":["ID"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":18,"columns":[{"stage":"trails","field":"\"keys\""},{"stage":"trails","field":"\"models\""},{"stage":"trails","field":"Amounts"},{"stage":"trails","field":"ID"},{"stage":"trails","field":"Tenant"},{"stage":"totals","field":"\"keys\""},{"stage":"totals","field":"\"models\""},{"stage":"totals","field":"id"},{"stage":"totals","field":"states"},{"stage":"totals","field":"sum"}],"cases":[[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":12,"i":27116,"c":2,"d":"l0j5rAXikhU8RMeA/uaISq5Q+jw="},{"p":13,"i":3219,"c":2,"d":"53z5rNUzkhU8RMeA/uaISsidtwc="},{"p":15,"i":204,"c":2,"d":"l0j5rN71khU8RMeA/uaISvo8UDg="},{"p":16,"i":53863,"c":2,"d":"53z5rJ96khU8RMeA/uaISgxNM+0="},{"p":18,"i":30636,"c":2,"d":"l0j5rB2VkhU8RMeA/uaISnQ6QHk="}],[{"p":10,"i":39700,"c":2,"d":"53wvj3kuALipFseA/uaISi0mLSY="},{"p":11,"i":20751,"c":2,"d":"/GdGCCvg0qwL5ceA/uaISq5QyJ0="},{"p":12,"i":27116,"c":2,"d":"l0gQJbiUZAmfE8eA/uaISsiddDo="},{"p":13,"i":3219,"c":2,"d":"53wQJYflZAmfE8eA/uaISvo8kII="},{"p":15,"i":204,"c":2,"d":"l0gQJZGnZAmfE8eA/uaISgxNekE="},{"p":16,"i":53863,"c":2,"d":"53wQJVIsZAmfE8eA/uaISnQ6VeA="},{"p":18,"i":30636,"c":2,"d":"l0gQJdBHZAmfE8eA/uaISv6fDhE="}]]}');
INSERT INTO gormproj_builds VALUES('accounts','c19ebae86f120df028774dac',1798730999181993,18,'{"stages":{"accounts":{"model":{"kind":"object","fields":{"balance":{"kind":"integer"},"id":{"kind":"string"},"lines":{"kind":"array","element":{"kind":"object","fields":{"account_id":{"kind":"string"},"amount":{"kind":"integer"},"number":{"kind":"integer"}}}},"opened":{"kind":"time"}}},"key":["id"],"replayed":{"bank.Deposited":false}}},"heard":["bank.Deposited"],"known":["bank.Deposited","market.Cancelled","market.Listed","market.Ordered"]}','{"through":18,"columns":[{"stage":"accounts","field":"\"keys\""},{"stage":"accounts","field":"\"models\""},{"stage":"accounts","field":"balance"},{"stage":"accounts","field":"id"},{"stage":"accounts","field":"lines"},{"stage":"accounts","field":"opened"}],"cases":[[{"p":12,"i":27116,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":15,"i":204,"u":1,"d":"l0jKHQbOmO4jLKAn"},{"p":18,"i":30636,"u":1,"d":"l0jKHQbOmO4jLKAn"}],[{"p":10,"i":39700,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":13,"i":3219,"u":1,"d":"53wvj/PcdEEhPolc"},{"p":16,"i":53863,"u":1,"d":"53wvj/PcdEEhPolc"}],[{"p":11,"i":20751,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":14,"i":10037,"u":1,"d":"/GcWef+gjUOi6Whg"},{"p":17,"i":1898,"u":1,"d":"/GcWef+gjUOi6Whg"}]]}');
CREATE TABLE gormproj_renames (
  title text PRIMARY KEY,
  projection text NOT NULL,
  since_us bigint NOT NULL
);
CREATE TABLE gormproj_tracks (
  projection text PRIMARY KEY,
  state text NOT NULL
);
CREATE TABLE gormproj_reconciles (
  name text NOT NULL,
  cause text NOT NULL
);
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
INSERT INTO demands VALUES('demand',10);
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
CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL;
CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1;
CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position);
CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (projection, lane, verdict, stage, key, seq);
CREATE INDEX gormproj_outbox_imported ON gormproj_outbox ((id || '')) WHERE kind = 2;
CREATE INDEX gormproj_events_id ON gormproj_events (id);
CREATE INDEX gormproj_events_of_tenant ON gormproj_events (tenant, (position + 0)) WHERE tenant IS NOT NULL;
CREATE INDEX gormproj_events_without_aggregate ON gormproj_events (name) WHERE aggregate IS NULL;
CREATE INDEX gormproj_events_cause ON gormproj_events ((substr(substr(metadata, instr(metadata, '"gormproj.causeId":"') + 20, 64) || '"', 1, instr(substr(metadata, instr(metadata, '"gormproj.causeId":"') + 20, 64) || '"', '"')))) WHERE instr(metadata, '"gormproj.causeId":"') > 0;
CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events WHEN OLD.kind <> 1
  BEGIN INSERT OR IGNORE INTO gormproj_gaps VALUES (OLD.position, OLD.position, 1); END;
CREATE INDEX "idx_trails_json_tenant" ON "trails_json" ("tenant");
COMMIT;
