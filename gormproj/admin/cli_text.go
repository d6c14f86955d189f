package admin

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

func cliStatusText(views []statusView) string {
	if len(views) == 0 {
		return "No projections.\n"
	}
	var text, notes strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tSTORE\tVERSION\tPOSITION\tLAG\tBEHIND\tPARKED\tSKIPPED")
	for _, s := range views {
		name := cliEscape(s.Name)
		note := func(what string) { fmt.Fprintf(&notes, "%s: %s\n", name, cliIndent(what, 2)) }
		figures := fmt.Sprintf("%d\t%d\t%s\t%d\t%d", s.Position, s.Lag, cliDuration(s.LagSeconds), s.Parked, s.Skipped)
		if s.State == cliPerProcess {
			figures = "-\t-\t-\t-\t-"
			note("each process keeps its own in memory; see that process's dashboard")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", name, s.State, cliEscape(s.Store), s.Version, figures)
		if s.Error != "" {
			note(s.Error)
		}
		if s.Rebuild != nil {
			note(fmt.Sprintf("rebuilding version %d, %s", s.Rebuild.Version, cliProgressText(s.Rebuild)))
		}
	}
	table.Flush()
	if notes.Len() > 0 {
		text.WriteString("\n" + notes.String())
	}
	return text.String()
}

func cliProgressText(p *progressView) string {
	text := fmt.Sprintf("at %d of %d", p.Position, p.Target)
	switch {
	case p.Error != "":
		text += ", stopped: " + p.Error
	case p.SecondsLeft != nil:
		text += ", " + cliDuration(*p.SecondsLeft).String() + " left"
	}
	return text
}

func cliDuration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second)
}

func cliLettersText(page lettersPage) string {
	if len(page.Letters) == 0 {
		return "No dead letters.\n"
	}
	blocks := make([]string, len(page.Letters))
	for i, l := range page.Letters {
		blocks[i] = cliLetterText(l)
	}
	if page.Next > 0 {
		blocks = append(blocks, fmt.Sprintf("There are more: add -after %d\n", page.Next))
	}
	return strings.Join(blocks, "\n")
}

func cliLetterText(l letterView) string {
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
		state += fmt.Sprintf(", attempt %d failed at %s", l.Attempts, l.Failed.UTC().Format(time.RFC3339))
	}
	return cliFields(
		cliField{"id", l.ID},
		cliField{"state", state},
		cliField{"key", cliEscape(l.Key)},
		cliField{"event", fmt.Sprintf("%s at position %d, %s", l.Event, l.Position, l.Time.Format(time.RFC3339))},
		cliField{"payload", cliClip(l.Payload)},
		cliField{"metadata", strings.TrimPrefix(cliClip(l.Metadata), "{}")},
		cliField{"error", l.Error},
		cliField{"stack", l.Stack},
	)
}

func cliVerificationText(v verificationView) string {
	var text strings.Builder
	for _, d := range v.Differences {
		fmt.Fprintln(&text, cliFields(cliField{"key", cliEscape(d.Key)}, cliField{"live", cliClip(d.Live)}, cliField{"replayed", cliClip(d.Replayed)}))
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

type cliField struct{ label, value string }

// cliFields leaves out the fields that are empty.
func cliFields(fields ...cliField) string {
	const width = 10
	var text strings.Builder
	for _, f := range fields {
		if f.value != "" {
			fmt.Fprintf(&text, "%-*s%s\n", width, f.label, cliIndent(f.value, width))
		}
	}
	return text.String()
}
