package state

import "slices"

// Table is one that some code of a projection has written.
type Table struct {
	Name string `json:"name"`
	// Columns are those that the last such code has, and Former those that only earlier code had.
	Columns []string `json:"columns,omitempty"`
	Former  []string `json:"former,omitempty"`
	// Left is set if the code that has the rows writes it no longer.
	Left bool `json:"left,omitempty"`
}

// UseTables notes the tables and columns that the code which has the rows writes.
func (c *Control) UseTables(used []Table) {
	for i := range c.Tables {
		c.Tables[i].Left = true
	}
	for _, t := range used {
		i := slices.IndexFunc(c.Tables, func(known Table) bool { return known.Name == t.Name })
		if i < 0 {
			c.Tables = append(c.Tables, t)
			continue
		}
		t.Former = slices.DeleteFunc(slices.Concat(c.Tables[i].Former, c.Tables[i].Columns), func(column string) bool { return slices.Contains(t.Columns, column) })
		c.Tables[i] = t
	}
}

// HasLeftovers reports whether former code has written a table or a column that the present code does not.
func (c *Control) HasLeftovers() bool {
	return slices.ContainsFunc(c.Tables, func(t Table) bool { return t.Left || len(t.Former) > 0 })
}

// Writes reports whether the projection's present code, or that of a rebuild, has its models in the table.
func (c *Control) Writes(table string) bool {
	for _, lane := range c.Lanes {
		if lane.Version.Table == table {
			return true
		}
	}
	return slices.ContainsFunc(c.Tables, func(t Table) bool { return t.Name == table && !t.Left })
}
