// Package admin lets operators inspect and control projections: [Handler] is a dashboard with a
// JSON API, [Health] a health check, [CLI] a command line for the app's own binary, and
// [Instrument] reports to OpenTelemetry. An app that does not import it does not link it.
//
// # The page
//
// It is a single document that loads nothing but the API, and every view has a URL of its own. Statuses are read every second. Everything else shows
// its age, and is read less often the longer it takes. Plots start when the page opens, and count every event that a projection passes.
// One that is less than a second behind is shown as live. For an in-memory projection, it shows the process that answers.
//
// Under WithTenant it has that tenant's letters, models, events and lag, and the shared models, whose totals list only the tenant's members.
// It leaves out the throughput, and gives a replay's progress as a percentage. An ingester's lag is everyone's. [Act] still pauses and rebuilds
// for all tenants, but cannot verify. Under AllTenants, a tenanted model's key is whole, as ["acme","o-1"].
//
// # The JSON API
//
// Parameters go in the query, or in a form body of up to 8 KiB. A JSON body is not read. All routes but status and events take "projection".
//
//	curl -d projection=statements http://127.0.0.1:8080/admin/api/rebuild
//
//	GET api/status
//		mayAct, mayInspect, oneTenant and projections: each one's status, the events and upstreams (links) that
//		it listens to, whether it is registered here and rebuilt inPlace, and the actions open to the caller
//	GET api/dead-letters  key, cause, after, limit (20; at most 100)
//		letters, and next to pass as after
//	GET api/causes
//		causes, the commonest first, each with its number of letters
//	GET api/retriable  key, cause
//		how many letters retry-all would take
//	GET api/models  where (repeated), sort (Balance or -Balance), after or before, limit
//		fields; models, each with its key and values; next and previous
//	GET api/stored  key
//		model, links, and its sets of members
//	GET api/model  key, after or before
//		the same, with a history of 25 events, by default the last; those that the stored model lacks
//		are pending, and drift says where it differs from them
//	GET api/members  key, set (an index in sets), offset, limit
//		fields, models, total
//	GET api/events  aggregate, name, published=true, after or before, limit; or id; or position
//		events, next, previous; for one event, each projection's standings
//	POST api/pause, api/resume, api/rebuild
//	POST api/rebuild-key  key
//	POST api/retry, api/discard  id
//		{}
//	POST api/verify
//		checked, differing, liveOnly, differences; requests to one process share a verification
//	POST api/retry-all  key, cause
//		lines of JSON as it goes, with letters and applied, and with total, succeeded and failed, which
//		count a parked key as one; a failure after the first line adds one with error
//
// The fields are in this package's types whose names end in View, and in package internal/inspect. A list ends early, after the item that
// takes it past 1 MiB.
//
// An action responds when it is done, so it lifts the server's WriteTimeout. If the client disconnects first, running engines finish a rebuild,
// a verification stops, and a retry stops between letters and can be repeated. Behind a proxy with a short timeout, verify from the command line.
//
// A failure answers {"error": "..."}:
//
//	400, 405, 413  a parameter, the method or the body's length is wrong
//	403            access is refused, or the request needs a tenant
//	404            there is no such route, projection or letter, or this process lacks the code
//	409            the engine refused, or the event failed; with "discarded": true, it was the one behind the discarded letter
//	503            the database did not answer; an action waits for it instead
package admin
