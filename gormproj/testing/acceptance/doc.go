// Package acceptance has, in its subdirectories, the tests that use the library as an app does, on real databases.
//
// With -short, the very large cases and those that wait for a broker's elections are left out, and the random tests try fewer cases. Of the tests that
// suit both databases, all run on SQLite and a fixed third on PostgreSQL, where they cost several times as much. Those of columns, queries and the
// dialects run on both.
//
// PostgreSQL sessions pass from test to test, after DISCARD ALL. A test that changes its DSN gets new ones, as do child processes and the fault harness.
//
//   - GORMPROJ_TEST_DSN is the PostgreSQL to test on, as a role that may create databases. Without it, .ci/with-postgres starts a throwaway for any
//     command, if PostgreSQL is installed. .ci/oldest runs any go command with the oldest dependencies.
//   - GORMPROJ_TEST_LEDGER is the absolute path of the real ledger, 46,997 postings on 1,229 accounts, with account.asc and district.asc beside it. The
//     tests check the totals for 1993, every balance against the bank's own, and the 4,500 accounts by their 77 districts' regions.
//   - With CI=true, a missing database or ledger is a failure instead of a skip.
//
// # Invariants
//
// Each is followed by the tests that guard it. Package model and the fault harness check them together.
//
//   - Only committed events get a position, and none that commits late is passed over.
//     TestALateCommitWithAnEarlierOutboxNumberIsNotSkipped, TestALateCommitIsNotSkippedAndDelaysNoOne
//   - Models, dead letters and their checkpoint commit together.
//     TestNoModelOrLetterCommitsWithoutItsCheckpoint
//   - Of two transactions that start from one checkpoint, at most one commits.
//     TestProcessesWithDifferentCountsShareTheWork
//   - A cached model is used only while the checkpoint has the stamp that this worker left.
//     TestProcessesWithDifferentCountsShareTheWork
//   - A listener cannot tell a cached model from a loaded one.
//     TestRoundingDoesNotDependOnBatchesOrOnWhereTheModelIsKept, and the rest of acceptance/columns
//   - A failure undoes only its own event, and repeats no other event's outside effect.
//     TestAFailureUndoesOnlyItsOwnEvent, TestEffectsParkByKeyAndRepeatNoOtherEvent
//   - Trouble with the database never makes a dead letter.
//     TestALostConnectionIsNotBlamedOnAnEvent, TestOutagesThatAlwaysMeetOneEventAreNotItsFault, TestAWaitForAnotherSessionIsNoEventsFault,
//     TestAMissingTableIsShownEverywhereAndBlamedOnNoEvent
//   - A parked key gets no event until those before it are applied or discarded.
//     TestParkHoldsOnlyTheKeyThatFailed
//   - A change of the partition count neither repeats nor skips an event.
//     TestThePartitionCountChangesWhileOneIsBehind
//   - A downstream sees only states that its upstream saved, in their order.
//     TestALaggingDownstreamSeesOnlySavedStatesInTheirOrder, TestADownstreamNamesTheUpstreamThatHoldsItBack
//   - At a cutover, the replay has applied exactly what the live lane has.
//     TestRebuildWithPartitionsAtUnevenPositions
//   - Once no dead letter is left, a chain's rows are those of a rebuild, and its joins and totals agree with the upstreams' rows.
//     TestALookupFollowsARetryTwoProjectionsUpstream, TestJoinsAndTotalsAgreeWithAnUpstreamWhoseRowsAReplayWouldNotGive
//   - A repair reaches every downstream, in any process.
//     TestARepairFromAProcessWithOnlyTheUpstreamReachesEveryDownstream
//   - A repair reaches every replay, and keeps none from ending.
//     TestRedactionReachesARebuildThatHasPassedTheEvent, TestARebuildFollowsARetryOrDiscardOfALetterThatItHasPassed,
//     TestARebuildEndsUnderASteadyStreamOfRepairs
//   - Rows that are live were made by code like the one that delivers, and only such code alters their table.
//     TestAChangeOfCodeRebuildsTheRowsAndIsNamed, TestACanaryChangesNothingAndARollOutRebuildsOnce, TestABuildThatGetsNoRowsAltersNoColumn
//   - No checkpoint advances on events that the log has lost.
//     TestDeliveryGoesOnAfterTheDatabaseLosesCommits, TestAnEventThatIsLostWhileItIsFoldedIsNotSaved
//   - Nothing is delivered or replayed over deleted events until they are restored or given up.
//     TestANewProjectionIsNotBuiltOverAGap, TestNoKeyIsReplayedOverAGap
//   - While a transaction holds a key, no other commits an event for it.
//     TestEveryWriterOfALockedKeyWaitsEvenIfTheModelIsAbsent, TestAProcessThatWouldTakeNoLockMayAppendOnlyOtherEvents
//   - Latest and Lock fold each event once, whatever delivery commits meanwhile.
//     TestLatestHasEachEventOnceWhileDeliveryRuns, TestLockHasEachEventOnceWheneverDeliveryOrARebuildCommits
//   - When a removal has returned nil, no table has what it removed.
//     TestOneCallLeavesNoTrace, TestARemovalWhoseCallerIsKilledIsFinished
//   - A view equals its SQL over the upstreams' tables.
//     TestAViewEqualsItsSQL
//   - A view equals its SQL over the tracked tables, and no intake waits for a writer or undoes its change.
//     TestEveryWayOfWritingReachesTheViews, TestTheIntakeNeitherWaitsForAWriterNorUndoesItsChange
//   - No read under one tenant gives anything of another's.
//     TestNoReadShowsAnotherTenantsData, TestEveryMethodIsCheckedForLeaks
package acceptance
