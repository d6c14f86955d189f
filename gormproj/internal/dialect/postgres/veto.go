package postgres

import (
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// CreateVeto keeps the function on one line, for migration tools that end a statement where a line ends in a semicolon.
func (postgres) CreateVeto(v dialect.Veto) []string {
	code := "object_not_in_prerequisite_state"
	if v.Transient {
		code = "operator_intervention"
	}
	return []string{
		fmt.Sprintf("CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS\n  $$ BEGIN IF %s THEN RAISE '%s' USING ERRCODE = '%s'; END IF; RETURN NEW; END $$",
			v.Name, v.If, v.Message, code),
		fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW\n  WHEN (%s) EXECUTE FUNCTION %[1]s()", v.Name, v.Write, v.Table, v.Row),
	}
}
