package main

import "github.com/projections/projections/gormproj"

// The build against the release leaves this file out.
func init() { auditOptions = append(auditOptions, gormproj.Lockable()) }
