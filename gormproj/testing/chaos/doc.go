//go:build linux

// Chaos runs the engine in real processes, injects seeded faults, and fails if an event is lost, repeated or applied out of order, if an erased
// tenant leaves something behind, if a decision made with Lock breaks a rule, if the rows do not follow the code through deploys, or if a view
// differs from its tracked tables. docs/chaos.md has its figures.
//
// It starts its own PostgreSQL on loopback, with fsync off as only processes die. It ignores GORMPROJ_TEST_DSN, and signals only processes that it
// started. Its tests skip when a server program is missing, and fail instead when CI=true. A run that fails names a log with every process's output.
// The seed fixes the faults and the writers' choices, but not the timing, so a failure may take several runs to repeat. With -sabotage it must fail.
//
// PgBouncer 1.18 can crash when a statement is cancelled (https://github.com/pgbouncer/pgbouncer/issues/801). The run then fails with
// "a process ended by itself", and its log has "bad client state".
//
// # Events
//
// There are three workers, three writers and an eraser, directly on PostgreSQL or behind PgBouncer in transaction mode. SQLite has one worker and two writers.
//
// A writer's transaction locks up to 8 of 500 accounts, numbers up to 400 events for them, and stores each account's count and order-sensitive digest in
// a table of its own, before or after Append. Those rows are the truth, so it need not learn whether its commit went through. It also adds a bill, meters one
// of 24 tenants, and has up to 8 events about members, teams and regions, for which the log is the truth. Only the accounts' events and the bills are
// counted. One transaction in 40 rolls back, and one commits late.
//
// Most projections come twice: once never rebuilt, as a rebuild would heal a damaged row, and once rebuilt. They cover partitions, the entity and JSON
// stores, a downstream, a joined and grouped chain, tenants, a shared total, and a live-only listener that inserts a receipt for each bill into a table with no unique key.
//
// The faults are kill -9 of any process, a new partition count, a rebuild and an erasure, and on PostgreSQL also:
//
//   - SIGSTOP of a worker for up to twice TakeoverAfter. It loses its checkpoint a tenth before TakeoverAfter, or 500 ms if that is less, as the others
//     try a taken one every 250 ms.
//   - pg_terminate_backend on up to 8 backends, those in a transaction first.
//   - A proxy that drops the reply to a COMMIT, and closes the connection.
//   - An immediate shutdown, and recovery from the WAL.
//
// A call of Rebuild joins one that is under way, and is lost if its worker is killed first, so there are fewer cutovers than calls. Twenty tenants take turns to
// leave, be erased and start afresh, in the first half of a run. Half of the time the eraser makes an earlier call too, while it keeps appending, so that
// the erasure deletes the end of the log as events are numbered.
//
// Failovers come last, and no process is restarted in them. A standby catches up and is stopped. Once the workers have applied events that it lacks, the
// primary is deleted and the standby promoted at its address. In every second of three a worker is frozen meanwhile, and in the third a rebuild is started.
// The run fails if the log did not go back.
//
// It checks:
//
//   - In each fold, that the event's number is the account's last plus one.
//   - Up to five times a second, that no model goes missing or back but across a failover, no bill has two receipts, a team's members show one region,
//     and nothing has halted.
//   - After each erasure, that the tenant has no event, model, part of a total or copy.
//   - At the end, that every model equals the writers' rows or a plain fold of the log, each bill has one receipt, and no position was used twice.
//   - Always, that no process ends by itself, and that the last ones stop cleanly.
//
// # Enrolments
//
// With -enrol, six processes enrol 14 students in 7 courses, under two rules that are each a partitioned Lockable projection: a course has 10 seats, and a
// student takes at most 5 courses. Two more only call Append. Each transaction draws its isolation level, some wait, and one in 40 rolls back. In turn the
// engine is stopped, behind, rebuilding, and killed along with the writers. A phase lasts until it has seen every kind of decision.
//
// The harness folds the log itself. No enrolment may break a rule, and each refusal must have one as its reason. A decision records how many events its models
// had applied, and exactly so many must precede it, which finds a stale model even where the answer was right by chance. Any error from Transact fails the run.
//
// # Deploys
//
// With -deploys, each release is a copy of the harness with a byte appended, which selects a factor in a listener. A recompile and a withdrawn canary must
// rebuild nothing. A roll-out, a rollback and a second roll-out must each rebuild unasked, while Wait returns and the old rows have every event. A second
// rollback must leave the projections outdated, until Rebuild. After each phase the tables must equal a fold with the surviving factor, and each bill
// have one receipt. A full run has three workers a release, and kills each outgoing one. A brief one has one, and kills fewer, as each counts as running for 9 s.
//
// # Tracked tables
//
// With -track, the writers use GORM and raw SQL: bulk updates, upserts, changes of key, cascades, soft deletes, rollbacks and savepoints. Any error of theirs but
// a lost connection fails the run. Its phases, beside the faults above, are the first intake, in which every worker is killed; compaction, with no reconcile
// to mend a loss; migrations, TRUNCATE and lost triggers; and rebuilds.
//
// After each, the views must equal their SQL, and the log shrink to one entry for each row. A live-only listener and a fold must have had each change of a table
// with KeepHistory once and in order. The run counts the one kind that reaches no listener: the deletion of a row that the first intake had yet to come to.
package main
