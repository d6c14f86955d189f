package stores_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestSubstringsAreTextAndMatchAlikeInEveryStore(t *testing.T) {
	names := []string{"", "100%", "a_b", "axb", `a\b`, "a*b?", "[a-b]", "^]$", "(a|b).+{2}", "it's", "two\nlines", "ÅRE", "åre", "ΟΔΟΣ", "οδος", "K", "\u212a", "İ", "i", "Straße", "😀", strings.Repeat("Ab", 500)}
	fits := func(name, text string, equal func(a, b string) bool) bool {
		runes, length := []rune(name), len([]rune(text))
		for i := 0; i+length <= len(runes); i++ {
			if equal(string(runes[i:i+length]), text) {
				return true
			}
		}
		return false
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, mirror[string, account](s, "accounts"))
		var all []account
		texts := slices.Concat(names, strings.Split(`%_\*?[]^$-.|({'rσk`, ""), []string{"a%b", "a?b", "O\nL", "SS"})
		for i, name := range names {
			all = append(all, account{ID: string(rune('a' + i)), Owner: name})
		}
		putAccounts(app, all...)
		repo := gormproj.NewRepository[account](app.Engine)
		want := func(text string, where gormproj.Predicate, equal func(a, b string) bool) {
			t.Helper()
			matching := slices.DeleteFunc(slices.Clone(all), func(a account) bool { return !fits(a.Owner, text, equal) })
			testapp.Equal(t, text+": "+spell(repo.Find(t.Context(), gormproj.Query{Where: where})), text+": "+spell(matching, nil))
		}
		for _, text := range texts {
			want(text, owner.Contains(text), func(a, b string) bool { return a == b })
			want(text, owner.ContainsFold(text), strings.EqualFold)
		}
	})
}

func TestSubstringsOfNullsInFindersAndOfWrongFields(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		find := func(where gormproj.Predicate) ([]account, error) {
			return repo.Find(t.Context(), gormproj.Query{Where: where})
		}
		testapp.Equal(t, spell(find(branch.Contains(""))), "acd")
		testapp.Equal(t, spell(find(gormproj.Not(branch.ContainsFold("ORT")))), "bce")
		_, err := find(balance.Contains("1"))
		testapp.Mentions(t, err, "Balance", "substring")
		_, err = find(owner.ContainsFold(strings.Repeat("a", 1001)))
		testapp.Mentions(t, err, "Owner", "1000 characters")

		var finders struct {
			FindByOwnerContaining, FindByOwnerContainingIgnoreCase func(context.Context, string) ([]account, error)
		}
		testapp.Must(t, repo.Bind(&finders))
		testapp.Equal(t, spell(finders.FindByOwnerContaining(t.Context(), "an")), "ae")
		testapp.Equal(t, spell(finders.FindByOwnerContainingIgnoreCase(t.Context(), "an")), "abe")
	})
}
