package state

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Redact takes from a letter what it says of its event and of its upstreams' models, which a replay renews.
func (l *Letter) Redact() {
	l.ForgetError()
	l.Input = nil
}

// ForgetError wipes an error that may quote removed data.
func (l *Letter) ForgetError() {
	if l.Error != "" {
		l.Error, l.Stack = "redacted", ""
	}
}

// AnyLetters reports whether any stored projection has some.
func AnyLetters(ctx context.Context, q dialect.Querier) (found bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM gormproj_dead_letters WHERE verdict <> 'override')", nil, &found)
	return found, err
}

// RedactQuotes removes some text from the letters of all stored projections, whichever event they are for.
//
// An error that quotes it is wiped. No replay renews the keys of discarded or late work, so such a letter loses those, and
// stands for all of its message. It goes if that message came from an upstream's key with the text, as there is none now.
func RedactQuotes(ctx context.Context, tx *database.Tx, quotes func(text string) bool) error {
	type owner struct {
		projection string
		lane       Lane
	}
	var owners []owner
	var o owner
	err := dialect.Each(ctx, tx, "SELECT DISTINCT projection, lane FROM gormproj_dead_letters", nil, []any{&o.projection, &o.lane}, func() error {
		owners = append(owners, o)
		return nil
	})
	for i := 0; i < len(owners) && err == nil; i++ {
		err = inDatabase{db: tx.DB, name: owners[i].projection}.redactQuotes(ctx, tx, owners[i].lane, quotes)
	}
	return err
}

func (r inDatabase) redactQuotes(ctx context.Context, tx *database.Tx, lane Lane, quotes func(string) bool) error {
	for f := (Filter{Limit: 1000}); ; {
		letters, err := r.Letters(ctx, tx, lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		for _, l := range letters {
			f.AfterSeq = l.Seq
			if err := r.redactQuote(ctx, tx, l, quotes); err != nil {
				return err
			}
		}
	}
}

// redactQuote only ever updates or deletes, as a retry may remove the letter meanwhile.
func (r inDatabase) redactQuote(ctx context.Context, tx *database.Tx, l Letter, quotes func(string) bool) error {
	if quotes(l.Error) {
		l.ForgetError()
		if _, err := tx.ExecContext(ctx, "UPDATE gormproj_dead_letters SET error = $1, stack = '' WHERE seq = $2", l.Error, l.Seq); err != nil {
			return err
		}
	}
	inPath := slices.ContainsFunc(l.upstreamKeys(), quotes)
	if l.Verdict != Discarded && l.Verdict != Late || !inPath && !slices.ContainsFunc(l.Keys, quotes) {
		return nil
	}
	if !inPath {
		l.Key, l.Keys = "", nil
		work, _ := json.Marshal(l.Work) //nolint:errchkjson // strings and numbers always encode
		updated, err := dialect.Changes(ctx, tx, `UPDATE gormproj_dead_letters AS l SET key = '', work = $1, id = $2 WHERE seq = $3
			AND NOT EXISTS (SELECT 1 FROM gormproj_dead_letters WHERE projection = l.projection AND lane = l.lane AND id = $2)`, string(work), l.ID(), l.Seq)
		if updated || err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_dead_letters WHERE seq = $1", l.Seq)
	return err
}

// keyInPath finds the key in a step of a Path.
var keyInPath = regexp.MustCompile(`/"(?:[^"\\]|\\.)*":("(?:[^"\\]|\\.)*")`)

// upstreamKeys returns the keys of the upstreams' models that the work has come through.
func (w Work) upstreamKeys() (keys []string) {
	for _, step := range keyInPath.FindAllStringSubmatch(w.Path, -1) {
		key, _ := strconv.Unquote(step[1]) // Quote has made it
		keys = append(keys, key)
	}
	return keys
}
