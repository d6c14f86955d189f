package admin

import (
	"encoding/json"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/inspect"
)

// The views are the JSON of both the HTTP API and the command line. Their JSON names must not change.

type statusesView struct {
	Projections []statusView `json:"projections"`
}

type statusView struct {
	Name       string         `json:"name"`
	State      gormproj.State `json:"state"`
	Store      string         `json:"store"`
	Version    int            `json:"version"`
	Partitions int            `json:"partitions"`
	Upstreams  []string       `json:"upstreams"`
	Position   int64          `json:"position"`
	Lag        int64          `json:"lag"`
	LagSeconds float64        `json:"lagSeconds"`
	Unsent     int64          `json:"unsent,omitempty"`
	Error      string         `json:"error,omitempty"`
	Change     string         `json:"change,omitempty"`
	Erasure    string         `json:"erasure,omitempty"`
	// Owed is what it has yet to do for other repairs.
	Owed    []string      `json:"owed,omitempty"`
	Skipped int           `json:"skipped"`
	Parked  int           `json:"parked"`
	Rebuild *progressView `json:"rebuild,omitempty"`
	Intake  *intakeView   `json:"intake,omitempty"`
}

type intakeView struct {
	Rows  int64  `json:"rows"`
	Total int64  `json:"total"`
	Cause string `json:"cause,omitempty"`
}

type progressView struct {
	Version  int       `json:"version"`
	Position int64     `json:"position"`
	Target   int64     `json:"target"`
	Began    time.Time `json:"began"`
	Cause    string    `json:"cause,omitempty"`
	// SecondsLeft is estimated from the rate so far. It is absent before any progress, and after an error.
	SecondsLeft *float64 `json:"secondsLeft,omitempty"`
	Error       string   `json:"error,omitempty"`
}

func viewOfStatus(s gormproj.Status) statusView {
	v := statusView{
		Name: s.Name, State: s.State, Store: s.Store, Version: s.Version, Partitions: s.Partitions, Upstreams: append([]string{}, s.Upstreams...),
		Position: s.Position, Lag: s.Lag, LagSeconds: s.LagTime.Seconds(), Error: s.Error, Change: s.Change, Erasure: s.Erasure,
		Skipped: s.Skipped, Parked: s.Parked, Unsent: s.Unsent, Intake: (*intakeView)(s.Intake),
	}
	if p := s.Rebuild; p != nil {
		v.Rebuild = &progressView{Version: p.Version, Position: p.Position, Target: p.Target, Began: p.Began, Cause: p.Cause, Error: p.Error}
		if p.Position > 0 && p.Error == "" {
			v.Rebuild.SecondsLeft = new(max(0, time.Since(p.Began).Seconds()*float64(p.Target-p.Position)/float64(p.Position)))
		}
	}
	return v
}

type letterView struct {
	ID        string          `json:"id"`
	Seq       int64           `json:"seq"`
	Key       string          `json:"key"`
	Tenant    string          `json:"tenant,omitempty"`
	Parked    bool            `json:"parked"`
	Upstream  string          `json:"upstream,omitempty"`
	EventName string          `json:"event"`
	EventID   string          `json:"eventId"`
	Position  int64           `json:"position"`
	Time      time.Time       `json:"time"`
	Payload   json.RawMessage `json:"payload"`
	Metadata  json.RawMessage `json:"metadata"`
	Attempts  int             `json:"attempts"`
	FailedAt  time.Time       `json:"failed"`
	Error     string          `json:"error,omitempty"`
	Stack     string          `json:"stack,omitempty"`
}

type lettersPage struct {
	Letters []letterView `json:"letters"`
	// Next is the "after" of the next page, if there is one.
	Next int64 `json:"next,omitempty"`
}

type causesView struct {
	Causes []causeView `json:"causes"`
	// Others counts the rarer causes that are left out.
	Others int `json:"others,omitempty"`
}

type causeView struct {
	Cause   string `json:"cause"`
	Letters int    `json:"letters"`
}

type retryView struct {
	Total     int `json:"total"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	// Those count a parked key as one. These count each of its letters.
	Letters int `json:"letters"`
	Applied int `json:"applied"`
}

type verificationView struct {
	Checked     int              `json:"checked"`
	Differing   int              `json:"differing"`
	LiveOnly    bool             `json:"liveOnly"`
	Differences []differenceView `json:"differences"`
}

type differenceView struct {
	Key      string          `json:"key"`
	Live     json.RawMessage `json:"live"`
	Replayed json.RawMessage `json:"replayed"`
	Damage   string          `json:"damage,omitempty"`
}

func viewOfVerification(v gormproj.Verification) verificationView {
	view := verificationView{v.Checked, v.Differing, v.LiveOnly, []differenceView{}}
	for _, d := range v.Differences {
		view.Differences = append(view.Differences, differenceView{d.Key, inspect.JSON(d.Live), inspect.JSON(d.Replayed), d.Damage})
	}
	return view
}
