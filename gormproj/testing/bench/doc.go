// Bench measures the library, through its public API and with default settings, beside what a team would write by hand. It checks every
// result, and prints medians and ratios. It runs on SQLite, and on PostgreSQL if GORMPROJ_TEST_DSN names a server. docs/performance.md has the figures.
//
// The contenders take turns for five rounds by default, or fewer in the largest measures. The lock hold, the idle rate and the 60 s runs are measured
// once. Memory is the greatest peak resident set of a process that does nothing else. Keys are drawn uniformly, and the measures of dead letters have Attempts: 1.
// A catch-up is timed from Start's return to
// Sync's, as the baselines leave out creating their tables.
//
// # Workloads
//
//   - A command updates one row and records one event.
//   - The joins have 10,000 customers, and then orders, which are joined to them and grouped by region. One event in a hundred moves a customer.
//   - A view has 1,000 agents, and tickets with four comments each, of which it collects the latest three. One event in a thousand renames an agent. For its
//     memory, each ticket has one comment.
//   - A tracked table has 200,000 rows, or 1,000,000 for an intake, each of which refers to one of 1,000. An update through GORM changes one reference, and so
//     both views. The writers never pause, and the lag is the time of a Sync, twice a second. For the waits, one writer makes an update every 5 ms.
//     A reconcile finds a tenth of the rows changed.
//   - The bridge is timed from one log to another, through three nodes in this process. Its baseline sends one bare payload a message, with no database.
//   - A redaction changes the payload and the metadata of an aggregate's events, which an entity, a JSON model and a downstream hear, beside a running engine.
//   - A start is timed in the program starter, whose entities have caught up on 1,000 keys. The unchanged executable has 10,000 events, and takes turns
//     with the same program built from the release with format 2. A new executable is the same file with some bytes appended, and must rebuild nothing.
//
// # What the speed-ups buy
//
// Each was taken out in turn, for three rounds beside other work. The same code varied by up to 1.5 times, so only the large differences count.
//
//   - Without the journal of the index of members, joins catch up 11 to 44% more slowly.
//   - With a row for each member in place of that index's tree, they are 4 to 23% slower, and at a third of the rate on PostgreSQL with one event an order.
//   - Without settling numeric values in the process, a model with a numeric(14,2) column catches up at a twelfth of the rate on PostgreSQL.
//   - Without keeping a rebuild's last run in memory, one of 100,000 keys takes twice as long on PostgreSQL, and longer still on SQLite.
//   - Without sharing one copy of an event among its keys, one with 20,000 keys takes 13 s, not under 1 s.
//   - Without keeping GORM's writes prepared on SQLite, as for other programs, updates of a tracked table run at 0.43 to 0.57 of an untracked one's rate.
package main
