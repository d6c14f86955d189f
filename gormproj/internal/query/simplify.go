package query

import (
	"errors"
	"slices"
)

// The limits on a query. They are the same for every store, and set by the strictest.
const (
	// maxValues is within both databases' limits on parameters.
	maxValues = 30_000
	// maxComparisons bounds SQLite's planning, which takes quadratic time and cannot be interrupted.
	maxComparisons = 5_000
	// maxDepth keeps the SQL within SQLite's limit of 1,000 levels of nesting. One level here can take
	// several there.
	maxDepth = 100
	// maxPredicates bounds the work on a predicate that uses the same terms many times over.
	maxPredicates = 200_000
)

var (
	errValues      = errors.New("the query is over the limit of 30,000 values")
	errComparisons = errors.New("the query is over the limit of 5,000 comparisons: an In counts as one, as does an Or of Eq on one field")
	errDepth       = errors.New("the query nests And, Or and Not within each other beyond the limit of 100 levels")
	errPredicates  = errors.New("the query is over the limit of 200,000 predicates")
)

// simplify returns an equivalent, smaller predicate, or an error if that exceeds a limit. It flattens an
// And within an And, and an Or within an Or. In an Or, it merges each field's Eq and In terms into one In.
// In an And, it merges their negations into one negated In.
func simplify(p Predicate) (Predicate, error) {
	var s simplifier
	simple, err := s.simplify(p, 0)
	if err == nil && comparisons(simple) > maxComparisons {
		return simple, errComparisons
	}
	return simple, err
}

// simplifier counts the predicates and values visited, to enforce the limits.
type simplifier struct{ predicates, values int }

func (s *simplifier) simplify(p Predicate, depth int) (Predicate, error) {
	p, err := s.unwrap(p)
	if err != nil {
		return p, err
	}
	if !p.Op.combines() {
		s.values += len(p.Values)
		if s.values > maxValues {
			return p, errValues
		}
		return p, nil
	}
	if depth == maxDepth {
		return p, errDepth
	}
	if p.Op == Not {
		term, err := s.simplify(p.Terms[0], depth+1)
		return negate(term), err
	}
	g := group{op: p.Op}
	err = s.gather(&g, p.Terms, depth+1)
	return g.predicate(), err
}

// unwrap removes wrappers that have no effect: an And or Or with one term, and a double Not.
func (s *simplifier) unwrap(p Predicate) (Predicate, error) {
	for ; s.predicates < maxPredicates; s.predicates++ {
		switch {
		case p.Op == Not && p.Terms[0].Op == Not:
			p = p.Terms[0].Terms[0]
		case p.Op != Not && len(p.Terms) == 1:
			p = p.Terms[0]
		default:
			return p, nil
		}
	}
	return p, errPredicates
}

// gather adds terms to the group, and flattens those that have the group's operator.
func (s *simplifier) gather(g *group, terms []Predicate, depth int) error {
	for _, term := range terms {
		s.predicates++
		term, err := s.unwrap(term)
		if err != nil {
			return err
		}
		if term.Op == g.op {
			if err := s.gather(g, term.Terms, depth); err != nil {
				return err
			}
			continue
		}
		simple, err := s.simplify(term, depth)
		if err != nil {
			return err
		}
		g.add(simple)
	}
	return nil
}

// group collects the terms of an And or an Or.
type group struct {
	op    Op
	terms []Predicate
	lists []Predicate // an In for each field; in an And, each stands for its negation
}

func (g *group) add(term Predicate) {
	list := term
	if g.op == And {
		list = negate(term)
	}
	if list.Op != In {
		g.terms = append(g.terms, term)
		return
	}
	i := slices.IndexFunc(g.lists, func(other Predicate) bool { return other.Field == list.Field })
	if i < 0 {
		i = len(g.lists)
		g.lists = append(g.lists, Predicate{Op: In, Field: list.Field})
	}
	g.lists[i].Values = append(g.lists[i].Values, list.Values...)
}

func (g *group) predicate() Predicate {
	terms := g.terms
	for _, list := range g.lists {
		if g.op == And {
			list = negate(list)
		}
		terms = append(terms, list)
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return Predicate{Op: g.op, Terms: terms}
}

func negate(p Predicate) Predicate {
	if p.Op == Not {
		return p.Terms[0]
	}
	return Predicate{Op: Not, Terms: []Predicate{p}}
}

// comparisons counts the leaves of p. An empty And or Or counts as one, as it is a constant in the SQL.
func comparisons(p Predicate) int {
	count := 0
	for _, term := range p.Terms {
		count += comparisons(term)
	}
	return max(count, 1)
}
