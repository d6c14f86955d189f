package failure

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// Housekeeping reports the failures of a process's background tasks, once they last. Delivery goes on without
// those tasks, so their failure is no stall. It is safe for concurrent use.
type Housekeeping struct {
	Logger *slog.Logger
	// LastingAfter is how long a task must keep failing before that is reported.
	LastingAfter time.Duration

	mu           sync.Mutex
	failingSince map[string]time.Time
	lasting      map[string]error
}

// Note takes the outcome of one run of a task, whose name completes "cannot ...".
func (h *Housekeeping) Note(task string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lasting == nil {
		h.failingSince, h.lasting = map[string]time.Time{}, map[string]error{}
	}
	since, failedBefore := h.failingSince[task]
	reported := h.lasting[task] != nil
	switch {
	case err == nil:
		delete(h.failingSince, task)
		delete(h.lasting, task)
		if reported {
			h.Logger.Info("housekeeping works again", "task", task)
		}
	case !failedBefore:
		h.failingSince[task] = time.Now()
	case time.Since(since) > h.LastingAfter:
		h.lasting[task] = fmt.Errorf("cannot %s: %w", task, err)
		if !reported {
			h.Logger.Warn("housekeeping keeps failing; retrying", "task", task, "error", err)
		}
	}
}

// Lasting returns the errors of the tasks that keep failing, or nil.
func (h *Housekeeping) Lasting() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var problems []error
	for _, task := range slices.Sorted(maps.Keys(h.lasting)) {
		problems = append(problems, h.lasting[task])
	}
	return errors.Join(problems...)
}

// Reset forgets every failure, for a new start of the tasks.
func (h *Housekeeping) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failingSince, h.lasting = nil, nil
}
