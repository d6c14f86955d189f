// Package gormproj keeps read models in step with domain events and with an app's own tables, for applications built on GORM.
//
// Commit an event with your own GORM transaction and every projection applies it exactly once, in order, whatever
// crashes. A rebuild gives the same rows as live delivery did, except for what you mark live-only. When the code changes,
// the rows follow it. The manual is in the repository's directory docs, and the comments here have the finer rules.
//
// # Run the engine
//
// [New] makes an [Engine] from a [Config], for [Engine.Register], [Engine.Start] and [Engine.Stop]. Package fxmodule does that in
// an fx application. [SchemaSQL], [UpgradeSQL] and [Engine.ModelsSQL] are for migrations of your own.
//
// # Start from tables
//
// [Track] follows one of the app's own tables. Its options are [KeepHistory] and [DroppedColumn].
//
// # Start from events
//
//   - Declare each [EventType] with [Event].
//   - Write events with [Append], [Publish] or, as a [Record], with [Import].
//   - Give them [Metadata] with [WithMetadata]. Listeners may read it as a [Meta] struct, and find a cause under [CauseKey].
//
// # Define a projection
//
//   - Make a [Definition], which is a [Projection], with [Entity], [JSON], [InMemory], [Effects] or [Mirror]. The rest are each an [Option].
//   - Fold events with [On], or with [Listen], which also gives the [Delivery]. [Init] makes the first model.
//   - Choose the model with [Key], [KeyFunc], [KeyWith] or [Global].
//   - Use the models of a projection that has [PublishState] with [From], [Join], [Collect], [Group] and [Lookup].
//   - Remove models with [Delete], [Cascade] or [DeleteWhen].
//   - Control a listener with a [ListenerOption]: [Order], [IgnoreOnRebuild] or [IgnoreOnReplay].
//   - Make it faster with [Partitions] or [BatchHooks].
//
// # Read
//
//   - [NewRepository] gives a [Repository], with [Repository.Get], [Repository.Find], [Repository.Page], [Repository.All] and
//     [Repository.Count]. [Sum], [Min] and [Max] take one too. An absent model is [ErrNotFound].
//   - A [Query] has a [Predicate] and each [Sort] from a [Field], combined by [And], [Or] and [Not]. [Repository.Bind] spells queries as names.
//   - Read your own write with [Repository.Latest], [Repository.Wait], [Engine.Sync] or [Synchronous].
//   - Follow changes with [Repository.Watch] and [Repository.WatchQuery], and read through your own handle with [Repository.In].
//   - See the past with [Repository.History], as each [Change], and [Repository.At]; and the log with [Engine.Events], as each [Entry] of an [EventQuery].
//
// # Decide a command
//
// Call [Repository.Lock] within [Transact], on a projection that is [Lockable].
//
// # Change the code
//
//   - A projection: [Version], [ManualRebuild], [RenamedFrom], [OnReset] and [Engine.Retire].
//   - An event: [ObsoleteEvent], or an [EventOption] such as [FormerName], [Upcast] and [DroppedField].
//
// # Handle failures
//
//   - [OnError] sets the [Policy]: [Halt], [Skip] or [Park], perhaps with [AutoRetry].
//   - List each [DeadLetter] with [Engine.DeadLetters] and a [DeadLetterQuery], or each [DeadLetterCause] with [Engine.DeadLetterCauses].
//   - Resolve them with [Engine.Retry], [Engine.Discard] or [Engine.RetryAll], which reports its [RetryProgress].
//
// # Operate
//
//   - [Engine.Status] gives each [Status], with its [RebuildProgress] and [IntakeProgress]. Package admin has a dashboard and a command line.
//   - A [State] is [StateLive], [StateCatchingUp], [StateStalled], [StateOutdated], [StateStopped], [StatePaused] or [StateHalted].
//   - Control delivery with [Engine.Pause] and [Engine.Resume]. A wait may fail with [ErrHalted] or [ErrPaused].
//   - [Engine.Verify] gives a [Verification], with each [Difference]. Repair with [Engine.Rebuild], [Engine.RebuildKey] or [Engine.AcceptLoss].
//
// # Separate tenants, and erase
//
// [WithTenant] and [AllTenants] say whose data a call may see, or else it fails with [ErrNoTenant]. [Shared] marks a model that is
// everyone's. [Engine.Redact], [Engine.RedactEvents] and [Engine.EraseTenant] remove data for good.
//
// # Test
//
// Use package testkit. [InferEvents] and [InferTables] serve it, and any harness of your own.
package gormproj
