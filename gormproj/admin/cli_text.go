package admin

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/projections/projections/gormproj"
)

func statusText(views []statusView) string {
	if len(views) == 0 {
		return "No projections.\n"
	}
	var text, notes strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tSTORE\tVERSION\tPOSITION\tLAG\tBEHIND\tPARKED\tSKIPPED")
	for _, s := range views {
		name := escape(s.Name)
		note := func(what string) { fmt.Fprintf(&notes, "%s: %s\n", name, escapeLines(what, 2)) }
		figures := fmt.Sprintf("%d\t%d\t%s\t%d\t%d", s.Position, s.Lag, wholeSeconds(s.LagSeconds), s.Parked, s.Skipped)
		if s.State == perProcess {
			figures = "-\t-\t-\t-\t-"
			note("each process keeps its own in memory; see that process's dashboard")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", name, s.State, escape(s.Store), s.Version, figures)
		if s.Error != "" {
			note(s.Error)
		}
		if s.Unsent > 0 {
			note(fmt.Sprintf("rows yet to be sent: %d", s.Unsent))
		}
		if s.Intake != nil {
			note(fmt.Sprintf("taking in its table: %d of %d rows", s.Intake.Rows, s.Intake.Total))
		}
		if s.Erasure != "" && s.Erasure != s.Error {
			note("an erasure is owed: " + s.Erasure)
		}
		for _, work := range s.Owed {
			note("it owes " + work)
		}
		if s.Rebuild != nil {
			note(fmt.Sprintf("rebuilding version %d, %s", s.Rebuild.Version, progressText(s.Rebuild)))
		}
		if s.Rebuild != nil && s.Rebuild.Cause != "" {
			note("it is rebuilt because " + s.Rebuild.Cause)
		} else if s.Change != "" && s.State != gormproj.StateOutdated {
			note("other code has the rows; in this executable, " + s.Change)
		}
	}
	table.Flush()
	if notes.Len() > 0 {
		text.WriteString("\n" + notes.String())
	}
	return text.String()
}

func progressText(p *progressView) string {
	text := fmt.Sprintf("at %d of %d", p.Position, p.Target)
	switch {
	case p.Error != "":
		text += ", stopped: " + p.Error
	case p.SecondsLeft != nil:
		text += ", " + wholeSeconds(*p.SecondsLeft).String() + " left"
	}
	return text
}

func wholeSeconds(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second)
}

func lettersText(page lettersPage) string {
	if len(page.Letters) == 0 {
		return "No dead letters.\n"
	}
	blocks := make([]string, len(page.Letters))
	for i, l := range page.Letters {
		blocks[i] = letterText(l)
	}
	if page.Next > 0 {
		blocks = append(blocks, fmt.Sprintf("There are more: add -after %d\n", page.Next))
	}
	return strings.Join(blocks, "\n")
}

func letterText(l letterView) string {
	state := "skipped"
	if l.Parked {
		state = "parked"
	}
	switch {
	case l.Upstream != "":
		state += fmt.Sprintf(" in the upstream %q: retry or discard it there", l.Upstream)
	case l.Attempts == 0:
		state += " behind an earlier letter"
	default:
		state += fmt.Sprintf(", attempt %d failed at %s", l.Attempts, l.FailedAt.UTC().Format(time.RFC3339))
	}
	return fieldsText(
		field{"id", l.ID},
		field{"state", state},
		field{"tenant", escape(l.Tenant)},
		field{"key", escape(l.Key)},
		field{"event", fmt.Sprintf("%s at position %d, %s", l.EventName, l.Position, l.Time.Format(time.RFC3339))},
		field{"payload", clip(l.Payload)},
		field{"metadata", strings.TrimPrefix(clip(l.Metadata), "{}")},
		field{"error", l.Error},
		field{"stack", l.Stack},
	)
}

func verificationText(v verificationView) string {
	var text strings.Builder
	for _, d := range v.Differences {
		fields := []field{{"key", escape(d.Key)}, {"live", clip(d.Live)}, {"replayed", clip(d.Replayed)}}
		if d.Damage != "" {
			fields = append(fields, field{"damage", escape(d.Damage)})
		}
		fmt.Fprintln(&text, fieldsText(fields...))
	}
	fmt.Fprintf(&text, "Models checked: %d. Differing: %d.\n", v.Checked, v.Differing)
	if len(v.Differences) < v.Differing {
		fmt.Fprintf(&text, "The first %d are shown.\n", len(v.Differences))
	}
	if v.LiveOnly && v.Differing > 0 {
		fmt.Fprintln(&text, "Live-only listeners change these models, so differences may be by design.")
	}
	return text.String()
}

type field struct{ label, value string }

// fieldsText leaves out the fields that are empty.
func fieldsText(fields ...field) string {
	const width = 10
	var text strings.Builder
	for _, f := range fields {
		if f.value != "" {
			fmt.Fprintf(&text, "%-*s%s\n", width, f.label, escapeLines(f.value, width))
		}
	}
	return text.String()
}
