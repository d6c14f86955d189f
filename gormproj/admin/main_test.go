package admin_test

import (
	"testing"

	"github.com/projections/projections/gormproj/internal/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }
