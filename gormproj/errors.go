package gormproj

import (
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Errors to test for with errors.Is.
var (
	// ErrNotFound means that there is no such model, projection or dead letter.
	// It is not gorm.ErrRecordNotFound.
	ErrNotFound = projection.ErrNotFound
	// ErrHalted means that a projection has stopped before an event. In the process
	// where that happened, the error also wraps the listener's own.
	ErrHalted = projection.ErrHalted
	// ErrPaused means that a projection will not catch up until it is resumed.
	ErrPaused = projection.ErrPaused
	// ErrNoTenant means that a call which needs [WithTenant] or [AllTenants] lacks it, or that an event which reaches a tenanted model has no tenant.
	ErrNoTenant = tenant.ErrMissing
	// ErrMissingMetadata means that an event lacks the key of a meta field that is not a pointer.
	ErrMissingMetadata = listener.ErrMissingMetadata
	// ErrMetadataType means that a metadata value does not fit its meta field.
	ErrMetadataType = listener.ErrMetadataType
)
