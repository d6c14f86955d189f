package listeners

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestNestingIsLimitedToWhatCanBeDecoded(t *testing.T) {
	type tree struct {
		Text string `json:",omitempty"`
		Next *tree  `json:",omitempty"`
	}
	grow := func(depth int) (top *tree) {
		for range depth {
			top = &tree{Next: top}
		}
		return top
	}
	const limit = 9000
	lists := func(depth int) gormproj.Metadata { // the map is the first level
		var value any = 1
		for range depth - 1 {
			value = []any{value}
		}
		return gormproj.Metadata{"k": value}
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		var depths journal[int]
		app := testapp.Start(t, db, inferred, gormproj.Effects("e", gormproj.Listen(func(e *tree, _ gormproj.Metadata) {
			depth := 0
			for ; e != nil; e = e.Next {
				depth++
			}
			depths.add(depth)
		})))
		with := func(md gormproj.Metadata) *gorm.DB { return db.WithContext(gormproj.WithMetadata(t.Context(), md)) }
		imported := func(e *tree, md gormproj.Metadata) error {
			return gormproj.Import(db, gormproj.Record{ID: "old", Time: time.Now(), Event: e, Metadata: md})
		}
		for _, depth := range []int{10_001, limit + 1} {
			testapp.Mentions(t, gormproj.Append(db, grow(depth)), "nested", "9,000")
			testapp.Mentions(t, gormproj.Publish(db, grow(depth)), "nested", "9,000")
			testapp.Mentions(t, gormproj.Append(with(lists(depth)), grow(1)), "metadata", "nested", "9,000")
			testapp.Mentions(t, imported(grow(depth), nil), "nested", "9,000")
			testapp.Mentions(t, imported(grow(1), lists(depth)), "metadata", "nested", "9,000")
		}
		raw := json.RawMessage(strings.Repeat("[", limit) + strings.Repeat("]", limit))
		testapp.Mentions(t, gormproj.Append(with(gormproj.Metadata{"k": raw}), grow(1)), "nested")

		testapp.Must(t, gormproj.Append(with(lists(limit)), grow(limit), tree{Text: `\"` + strings.Repeat("[{", limit)}))
		app.MustSync()
		testapp.Equal(t, depths.take(), []int{limit, 1})
	})
}
