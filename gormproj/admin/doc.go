// Package admin lets operators inspect and control projections: [Handler] is a dashboard with a
// JSON API, [Health] a health check, [CLI] a command line for the app's own binary, and
// [Instrument] reports to OpenTelemetry. An app that does not import it does not link it.
package admin
