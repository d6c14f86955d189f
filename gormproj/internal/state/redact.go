package state

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// ForgetError wipes an error that may quote removed data.
func (l *Letter) ForgetError() {
	if l.Error != "" {
		l.Error, l.Stack = "redacted", ""
	}
}

// WithErrors returns the stored projections that have a letter with an error.
func WithErrors(ctx context.Context, q dialect.Querier) ([]string, error) {
	return dialect.All[string](ctx, q, "SELECT name FROM gormproj_controls WHERE EXISTS (SELECT 1 FROM gormproj_dead_letters WHERE projection = name AND error <> '')")
}

// ForgetErrors wipes those of a stored projection's letters that meet the test. It needs no lock on the projection.
func ForgetErrors(ctx context.Context, tx *database.Tx, projection string, lane Lane, test func(Letter) bool) error {
	for f := (Filter{Limit: 1000}); ; {
		letters, err := inDatabase{db: tx.DB, name: projection}.Letters(ctx, tx, lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		f.AfterSeq = letters[len(letters)-1].Seq
		for _, l := range slices.DeleteFunc(letters, func(l Letter) bool { return l.Error == "" || !test(l) }) {
			l.ForgetError() // Record would bring back a letter that a retry has removed meanwhile
			if _, err := tx.ExecContext(ctx, "UPDATE gormproj_dead_letters SET error = $1, stack = $2 WHERE seq = $3", l.Error, l.Stack, l.Seq); err != nil {
				return err
			}
		}
	}
}
