package layout

import (
	"fmt"
	"slices"
	"strings"
)

// Difference is how a type differs from the JSON that it is to read. Its paths have JSON
// names, joined by dots. They say nothing of arrays and maps, whose elements they pass through.
type Difference struct {
	// Lost are the stored fields that the type lacks, and Gained its own that are not stored.
	Lost, Gained []string
	Changed      []Change
}

// Change is a field that the type has with another kind.
type Change struct {
	Path     string
	From, To Kind
}

// Compare returns how the reader differs from what is stored. Its lists are sorted.
func Compare(stored, reader *Layout) (d Difference) {
	d.add(stored, reader, "")
	for _, paths := range []*[]string{&d.Lost, &d.Gained} {
		*paths = slices.Compact(slices.Sorted(slices.Values(*paths)))
	}
	slices.SortFunc(d.Changed, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	d.Changed = slices.Compact(d.Changed)
	return d
}

func (d *Difference) add(stored, reader *Layout, path string) {
	switch from, to := stored.Kind, reader.Kind; {
	case from == Unknown || to == Unknown || stored.widensTo(to):
	case from == Array && reader.truncates(stored):
		d.Changed = append(d.Changed, Change{path, from, Kind(fmt.Sprintf("array of %d", reader.Length))})
	case from == Object && to == Object:
		d.addFields(stored, reader, path)
	case from == Object && to == Map:
		for _, member := range stored.Fields {
			d.add(member, reader.Element, path)
		}
	case from == to && reader.Element != nil:
		d.add(stored.Element, reader.Element, path)
	case from != to && !reader.Custom:
		d.Changed = append(d.Changed, Change{path, from, to})
	}
}

// widensTo reports whether another kind reads all of its values unchanged, as far as can be told.
func (l *Layout) widensTo(to Kind) bool {
	numeric := l.Kind == Integer || l.Kind == Float32 || l.Kind == Number
	return numeric && to == Number || l.Observed && (numeric && to == Float32 || l.Kind == String && to == Bytes)
}

func (l *Layout) truncates(stored *Layout) bool {
	return l.Length > 0 && !l.Observed && (stored.Length > l.Length || stored.Length == 0 && !stored.Observed)
}

func (d *Difference) addFields(stored, reader *Layout, parent string) {
	pathOf := func(name string) string { return strings.TrimPrefix(parent+"."+name, ".") }
	for name, member := range stored.Fields {
		if read := reader.field(name); read != nil {
			d.add(member, read, pathOf(name))
		} else {
			d.Lost = append(d.Lost, pathOf(name))
		}
	}
	for name := range reader.Fields {
		if stored.field(name) == nil {
			d.Gained = append(d.Gained, pathOf(name))
		}
	}
}

// Has reports whether the layout has a field with the path.
func (l *Layout) Has(path string) bool {
	if l.Element != nil {
		return l.Element.Has(path)
	}
	name, rest, nested := strings.Cut(path, ".")
	return l.field(path) != nil || nested && l.field(name) != nil && l.field(name).Has(rest)
}
