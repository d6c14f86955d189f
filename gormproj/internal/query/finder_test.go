package query

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/shape"
)

// awkward has fields whose names contain keywords, and each other.
type awkward struct {
	ID, Order, OrderBy, Or, And, Not, Name, NameAndOrder, Desc string
	Logged, LoggedIn                                           bool
	Tags                                                       []string
}

// FuzzParseFinder checks that a name is either refused, or read with nothing lost or invented.
func FuzzParseFinder(f *testing.F) {
	s, problems := shape.OfDocument(schema.NamingStrategy{}, reflect.TypeFor[awkward](), false, false)
	if len(problems) > 0 {
		f.Fatal(problems)
	}
	for name, valid := range map[string]bool{
		"FindAll": true, "CountAll": true, "FindAllOrderByDescDescNameAsc": true, "FindByOrderByOrderByOrderBy": true,
		"FindByNameAndOrderBetweenOrLoggedInTrue": true, "ExistsByNotNotInAndAndIsNotNull": true, "CountByOrOrOr": true,
		"FindByTags": true, "": false, "FindBy": false, "FindByNameOr": false, "CountAllOrderByName": false, "FindByNäme\xff": false,
		"FindBy" + strings.Repeat("NameAndOrderAnd", 200) + "?": false,
	} {
		if _, err := ParseFinder(s, name); (err == nil) != valid {
			f.Errorf("%q: valid is %t, but the error is %v", name, valid, err)
		}
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		finder, err := ParseFinder(s, name)
		if err != nil {
			return
		}
		spelling := finder.Verb
		var parameters []reflect.Type
		for i, clause := range finder.clauses {
			switch {
			case i == 0:
				spelling += "By"
			case clause.or:
				spelling += "Or"
			default:
				spelling += "And"
			}
			spelling += clause.field.Name + clause.word
			parameter := clause.field.Type
			if clause.list {
				parameter = reflect.SliceOf(parameter)
			}
			parameters = append(parameters, slices.Repeat([]reflect.Type{parameter}, clause.arguments)...)
		}
		rest, ok := strings.CutPrefix(name, spelling)
		order := "^(All)?"
		for i, sort := range finder.Sorts {
			if i == 0 {
				order += "OrderBy"
			}
			order += sort.Field + map[bool]string{false: "(Asc)?", true: "Desc"}[sort.Descending]
		}
		if !ok || !regexp.MustCompile(order+"$").MatchString(rest) {
			t.Errorf("%q was read as %q, then %s", name, spelling, order)
		}
		if err := finder.Check(s, parameters); err != nil && !strings.HasPrefix(err.Error(), "field ") {
			t.Errorf("%q refuses parameters of its fields' types: %v", name, err)
		}
	})
}
