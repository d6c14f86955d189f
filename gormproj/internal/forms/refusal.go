package forms

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/layout"
)

// refusal returns nil unless the form would misread the events from which it has one of the differences.
func refusal(own event.Form, differences []layout.Difference) error {
	t := own.Type
	for _, d := range differences {
		lost := t.NotDropped(d.Lost)
		var problem string
		switch {
		case len(d.Changed) > 0:
			problem = changedKind(own, d.Changed[0])
		case len(lost) > 0 && len(d.Gained) > 0:
			problem = renamed(lost, d.Gained)
		default:
			continue
		}
		return fmt.Errorf("event %q (%s) at %s: %s", own.Name, t.Go, t.Site, problem)
	}
	return nil
}

func renamed(lost, gained []string) string {
	name := lost[0][strings.LastIndex(lost[0], ".")+1:]
	return fmt.Sprintf("stored events have the field %[1]s, which the type lacks, and lack its field %[2]s, which they would give as zero. "+
		"If a field was renamed, keep its stored name with a tag, as in `json:%[3]q`. If it has gone for good, add gormproj.DroppedField(%[1]s). "+
		"If its value must be moved or converted, give the event a new name, and read the old one with gormproj.Upcast", quoted(lost), quoted(gained), name)
}

func changedKind(own event.Form, c layout.Change) string {
	return fmt.Sprintf("its field %q has the kind %s in stored events, and %s in the type. Restore the field's type; "+
		"or give the event a new name, and convert with gormproj.Upcast(%q, ...); or, to do without the old values, "+
		"give the field another name with a json tag, and add gormproj.DroppedField(%[1]q)", c.Path, c.From, c.To, own.Name)
}

func quoted(paths []string) string {
	return dialect.List(len(paths), func(i int) string { return strconv.Quote(paths[i]) })
}
