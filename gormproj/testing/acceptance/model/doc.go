// Package model plays random histories on random chains of projections, and compares the engine with a
// naive reference, which folds the whole log again for each comparison.
//
// A history mixes all stores and relations, soft deletion, tenants, partitions and batch sizes; appends, imports, published events and rollbacks;
// failing listeners, fills, tallies and mirrors under each policy; every repair; deploys, canaries and rollbacks; and processes that run all
// projections, some or none. A failure prints its seed, projections and steps. The seed does not fix the engine's timing, so it may take several runs to repeat.
//
// # What it checks
//
//   - Once a chain has caught up without dead letters: rows, Latest, History, At, Verify and the dashboard agree with the reference, joins and totals with
//     the upstreams' actual rows, and live-only listeners got each state once and in order.
//   - A projection without upstreams that has dead letters, or has halted or is paused, lacks exactly the work that is held back.
//   - Correcting what made a From or a Group fail ends the halt or frees the key, with no operator.
//   - A mirror's map equals its upstream's rows, and its batches keep their promises.
//   - After a deploy the rows follow the surviving code, nothing is rebuilt for code that behaves alike, and the history justifies each refusal and each outdated.
//   - Once every fault is healed, retries leave no letter, halt or owed erasure.
//   - After a removal, no table, mirror or memory has a removed marker, or else the error names the projection with a true reason. One call in three is
//     cancelled part way. No redaction here changes an aggregate id.
//
// Some rows have no one right value, such as those that a replayed listener made of published events. Until they are rebuilt, only their filled fields and totals
// are compared, and below a change that was passed over nothing is. After a rebuild, or a retry above a join or a group, less is checked of the effects.
// No listener or fill fails in the histories of tracked tables.
//
// # Files
//
//	script_test.go     the record of a history's steps, and its assertions
//	system_test.go     the specs of projections, and random chains of them
//	app_test.go        events, rows, and the app's code, which the engine and the reference share
//	define_test.go     real projections, made from specs
//	reference_test.go  the rows that a log should give
//	listing_test.go    the queries of collections, for the engine, for the reference and in SQL
//	past_test.go       what repairs change in that log, and when they leave the rows unspecified
//	process_test.go    the engines
//	traffic_test.go    the moves of an app: commits and restarts
//	deploy_test.go     its deploys
//	edition_test.go    the editions of a projection's code, and the rebuilds that they cause
//	refusal_test.go    when a model, an event or a rebuild may be refused, or a rebuild may not start by itself
//	repair_test.go     the moves of an operator
//	removal_test.go    redactions and erasures
//	marker_test.go     the search for what they have removed
//	passover_test.go   the failed changes that later ones make up for
//	mirror_test.go     what mirrors write to, and its checks
//	check_test.go      the comparisons
//	effects_test.go    those of live-only listeners
//
// A new operation is a method in moves, which calls the engine and tells the past. A new relation
// is a field of spec, which randomSpec sets, relate declares and the reference's stage applies.
//
// That reference knows each event by its position, and a row's change has none that the test could foretell.
// So tracked tables have histories of their own, in a shop, whose views are compared with SQL over its tables.
//
//	shop_test.go            those histories
//	shop_tables_test.go     the shop's tables and migrations
//	shop_views_test.go      its projections, each with its query
//	shop_process_test.go    its engines, restarts and deploys
//	shop_writes_test.go     the statements that change its tables
//	shop_traffic_test.go    the transactions that run them, with and without triggers
//	shop_repair_test.go     the moves of an operator
//	shop_removal_test.go    redactions and erasures
//	shop_check_test.go      the comparisons
//	shop_trail_test.go      those of the table that keeps its history
package model
