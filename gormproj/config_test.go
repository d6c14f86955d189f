package gormproj

import (
	"strings"
	"testing"
	"time"
)

func TestAListenersTimeoutMustEndBeforeItsTransactionIsTaken(t *testing.T) {
	for _, c := range []struct {
		takeover, limit time.Duration
	}{{2 * time.Second, 1800 * time.Millisecond}, {0, 29500 * time.Millisecond}} {
		if _, err := (Config{TakeoverAfter: c.takeover, ListenerTimeout: c.limit - 1}).internal(); err != nil {
			t.Error(err)
		}
		_, err := Config{TakeoverAfter: c.takeover, ListenerTimeout: c.limit}.internal()
		if want := "less than " + c.limit.String(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
