package projection

import (
	"cmp"
	"context"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/state"
)

// CompactionWatch notices when compaction overtakes a reader of a projection's chain that has no stored checkpoint.
// It is not safe for concurrent use.
type CompactionWatch map[string]*state.Reading

// WatchCompaction must come before the reader's first event. It sends nothing unless the chain has a compacted table.
func (p *Projection) WatchCompaction(ctx context.Context, q dialect.Querier) (w CompactionWatch, err error) {
	for _, table := range p.Plan.Chain.Compacted() {
		record, err := state.ReadTrack(ctx, q, table.Name)
		if err != nil {
			return nil, err
		}
		if w == nil {
			w = CompactionWatch{}
		}
		w[table.Name] = cmp.Or(record, &state.Track{}).Compaction.BeginReading()
	}
	return w, nil
}

// Overtaken reports whether the reader must start again. It had reached the position before the call.
func (w CompactionWatch) Overtaken(ctx context.Context, q dialect.Querier, position int64) (bool, error) {
	for name, reading := range w {
		record, err := state.ReadTrack(ctx, q, name)
		if err != nil || record != nil && reading.Overtaken(record.Compaction, position) {
			return err == nil, err
		}
	}
	return false, nil
}
