package deadletter

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Interrupted is the cause of a parked key whose first letter has not failed.
const Interrupted = "the letter before it is gone, and the retry of its key has not finished"

// particulars finds a place in the code, which stays, and what tells one failure from the next.
var particulars = regexp.MustCompile(`\S+\.go:\d+|"(?:[^"\\]|\\.)*"|[\w.-]*\d[\w.-]*`)

// causeOf returns the letter's error without its particulars.
func causeOf(l state.Letter) string {
	line, _, _ := strings.Cut(l.Error, "\n")
	return fmt.Sprintf("%.300s", particulars.ReplaceAllStringFunc(line, func(found string) string {
		if strings.Contains(found, ".go:") && !strings.HasPrefix(found, `"`) {
			return found
		}
		return "…"
	}))
}

// eachWithCause calls fn with each letter of the selection, and its cause. One that waits behind another has none.
func eachWithCause(ctx context.Context, p *projection.Projection, key string, fn func(l state.Letter, cause string)) (err error) {
	begun := map[state.StageKey]bool{}
	listing := Each(ctx, p, Selection{Key: key}, math.MaxInt, func(l state.Letter) bool {
		cause := causeOf(l)
		if !begun[l.StageKey] {
			cause, err = causeOfFirst(ctx, p, l)
		}
		begun[l.StageKey] = begun[l.StageKey] || l.Verdict == state.Parked
		fn(l, cause)
		return err == nil
	})
	return cmp.Or(listing, err)
}

// causeOfFirst is causeOf for a letter that may be its key's first. Another tenant's may come before it.
func causeOfFirst(ctx context.Context, p *projection.Projection, l state.Letter) (string, error) {
	if l.Error != "" || l.Verdict != state.Parked {
		return causeOf(l), nil
	}
	first, err := List(ctx, p, state.Filter{Key: &l.StageKey, Verdict: state.Parked, Limit: 1})
	if len(first) == 0 || first[0].Seq != l.Seq {
		return "", err
	}
	return Interrupted, nil
}

// CountByCause counts the letters that Select would give, but for those that wait behind another.
func CountByCause(ctx context.Context, p *projection.Projection) (map[string]int, error) {
	counts := map[string]int{}
	return counts, eachWithCause(ctx, p, "", func(_ state.Letter, cause string) {
		if cause != "" {
			counts[cause]++
		}
	})
}

// Retriable returns each skipped letter in the selection and the first of each parked key, and counts them with those that wait behind.
// An Interrupted key matches every cause, as nothing tells any more which one it had.
//
// It leaves out the copies of letters that an upstream still holds. Any other copy has failed here, and nobody else will retry it.
func Retriable(ctx context.Context, p *projection.Projection, s Selection) (first []state.Letter, all int, err error) {
	parked, chosen := map[state.StageKey]int{}, map[state.StageKey]bool{}
	err = eachWithCause(ctx, p, s.Key, func(l state.Letter, cause string) {
		wanted := l.Seq > s.After && (s.Cause == "" || cause == s.Cause || cause == Interrupted)
		if l.Verdict == state.Parked {
			parked[l.StageKey]++
			wanted = wanted && !chosen[l.StageKey]
			chosen[l.StageKey] = chosen[l.StageKey] || wanted
		}
		if wanted {
			l.Input, l.Error, l.Stack = nil, "", "" // a retry reads them again
			first = append(first, l)
		}
	})
	if err != nil {
		return nil, 0, err
	}
	first, err = WithoutHeldCopies(ctx, p, first)
	for _, l := range first {
		if l.Verdict == state.Parked {
			all += parked[l.StageKey]
		} else {
			all++
		}
	}
	return first, all, err
}
