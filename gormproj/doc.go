// Package gormproj keeps read models in step with domain events, for applications built on GORM.
//
// Commit an event with your own GORM transaction and every projection applies it exactly
// once, in order, whatever crashes. A rebuild gives the same rows as live delivery did,
// except for what you mark live-only.
//
// Declare events with [Event] and store them with [Append]. Define a projection with
// [Entity], [JSON], [InMemory] or [Effects], and its listeners with [On] or [Listen]. [From], [Join],
// [Collect] and [Group] make models of other projections' models, and [Mirror] copies them outside.
// [Track] makes one of the app's own tables such an upstream, without any events. An [Engine] runs the projections,
// and a [Repository] reads their models. Package fxmodule wires all this into an fx application, and package
// testkit tests a projection.
package gormproj
