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

// isInterrupted reports whether a letter is its key's first, and has not failed. Another tenant's may come before it.
func isInterrupted(ctx context.Context, p *projection.Projection, l state.Letter) (bool, error) {
	if l.Error != "" || l.Verdict != state.Parked {
		return false, nil
	}
	first, err := List(ctx, p, FirstParked(l.StageKey))
	return len(first) > 0 && first[0].Seq == l.Seq, err
}

// eachUnderKey calls fn with the key's letters, or with all for "", and says whether each isInterrupted.
func eachUnderKey(ctx context.Context, p *projection.Projection, key string, fn func(l state.Letter, interrupted bool)) (err error) {
	begun := map[state.StageKey]bool{}
	listing := each(ctx, p, Selection{Key: key}, math.MaxInt, func(l state.Letter) bool {
		interrupted := false
		if l.Verdict == state.Parked && !begun[l.StageKey] {
			begun[l.StageKey] = true
			interrupted, err = isInterrupted(ctx, p, l)
		}
		fn(l, interrupted)
		return err == nil
	})
	return cmp.Or(listing, err)
}

// CountByCause counts the letters that Select would give, but for those that wait behind another.
func CountByCause(ctx context.Context, p *projection.Projection) (map[string]int, error) {
	counts := map[string]int{}
	return counts, eachUnderKey(ctx, p, "", func(l state.Letter, interrupted bool) {
		if interrupted {
			counts[Interrupted]++
		} else if l.Error != "" {
			counts[causeOf(l)]++
		}
	})
}

// Retriable returns each skipped letter in the selection and the first of each parked key, and counts them with those that wait behind.
// An Interrupted key matches every cause, as nothing tells any more which one it had.
//
// It leaves out the copies of letters that an upstream still holds. Any other copy has failed here, and nobody else will retry it.
func Retriable(ctx context.Context, p *projection.Projection, s Selection) (first []state.Letter, all int, err error) {
	parked, chosen := map[state.StageKey]int{}, map[state.StageKey]bool{}
	err = eachUnderKey(ctx, p, s.Key, func(l state.Letter, interrupted bool) {
		wanted := l.Seq > s.After && (s.Cause == "" || interrupted || causeOf(l) == s.Cause)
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
