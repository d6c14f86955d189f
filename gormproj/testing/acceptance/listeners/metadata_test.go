package listeners

import (
	"context"
	"math"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func appendWith(t *testing.T, db *gorm.DB, md gormproj.Metadata, events ...any) {
	t.Helper()
	ctx := gormproj.WithMetadata(t.Context(), md)
	testapp.Must(t, db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return gormproj.Append(tx, events...) }))
}

func TestMetadataIsTheSameLiveAndInARebuild(t *testing.T) {
	type tagged struct {
		gormproj.Meta
		Big      int64   `meta:"big"`
		Huge     uint64  `meta:"huge"`
		Loose    any     `meta:"big"`
		Present  *string `meta:"text"`
		Optional *string `meta:"absent"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		var maps journal[gormproj.Metadata]
		var structs journal[tagged]
		app := testapp.Start(t, db, config, accounts(gormproj.Listen(func(_ context.Context, _ opened, _ *account, md gormproj.Metadata, fields tagged) {
			maps.add(md)
			structs.add(fields)
		})))
		const big = int64(1<<53 + 1)
		text := "é<\x00>"
		md := gormproj.Metadata{
			"big": big, "min": int64(math.MinInt64), "huge": uint64(math.MaxUint64), "half": 0.5, "text": text,
			"flag": true, "null": nil, "nested": map[string]any{"list": []any{big, "x"}},
		}
		check := func() {
			t.Helper()
			testapp.Equal(t, maps.take(), []gormproj.Metadata{md})
			testapp.Equal(t, structs.take(), []tagged{{Big: big, Huge: math.MaxUint64, Loose: big, Present: &text}})
		}
		appendWith(t, db, md, opened{"a"})
		app.MustSync()
		check()
		testapp.Must(t, app.Rebuild(testapp.Context(t), "accounts"))
		check()
	})
}

func TestAMetadataParameterAlwaysBinds(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[gormproj.Metadata]
		app := testapp.Start(t, db, config, gormproj.Effects("e", gormproj.Listen(func(_ opened, md gormproj.Metadata) { seen.add(md) })))
		appendWith(t, db, gormproj.Metadata{"user": "ann"}, opened{"a"})
		app.Deliver(opened{"b"})
		testapp.Equal(t, seen.take(), []gormproj.Metadata{{"user": "ann"}, {}})
	})
}

func TestAMetaFieldThatCannotBindFailsTheEvent(t *testing.T) {
	type small struct {
		gormproj.Meta
		N int8 `meta:"n"`
	}
	for name, c := range map[string]struct {
		md   gormproj.Metadata
		want error
	}{
		"no metadata": {nil, gormproj.ErrMissingMetadata},
		"other keys":  {gormproj.Metadata{"N": 1}, gormproj.ErrMissingMetadata},
		"text":        {gormproj.Metadata{"n": "1"}, gormproj.ErrMetadataType},
		"overflow":    {gormproj.Metadata{"n": 128}, gormproj.ErrMetadataType},
		"fraction":    {gormproj.Metadata{"n": 1.5}, gormproj.ErrMetadataType},
		"null":        {gormproj.Metadata{"n": nil}, gormproj.ErrMetadataType},
	} {
		t.Run(name, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) {
				app := testapp.Start(t, db, config, gormproj.Effects("e", gormproj.Listen(func(opened, small) {})))
				appendWith(t, db, c.md, opened{"a"})
				err := app.Sync(testapp.Context(t))
				wantIs(t, err, c.want)
				testapp.Mentions(t, err, `"n"`, "metadata_test.go:")
			})
		})
	}
}
