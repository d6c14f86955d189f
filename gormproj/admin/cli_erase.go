package admin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const eraseTenant = "erase-tenant"

type erasureView struct {
	// Stale are the shared projections that could not be rebuilt.
	Stale []string `json:"stale"`
}

func (c *invocation) eraseTenant(ctx context.Context) (result, error) {
	if err := c.confirmErasure(ctx); err != nil {
		return result{}, err
	}
	stale, err := c.engine.EraseTenant(ctx, c.tenant)
	if err != nil {
		return result{}, fmt.Errorf("%w\nThe command status shows what is still owed. Run this one again to wait for that", err)
	}
	if len(stale) == 0 {
		return result{view: erasureView{[]string{}}, text: "Erased.\n"}, nil
	}
	statuses, err := c.engine.Status(ctx)
	var text strings.Builder
	text.WriteString("Erased, except from these shared projections:\n")
	for _, s := range statuses {
		if slices.Contains(stale, s.Name) {
			fmt.Fprintf(&text, "%s: %s\n", escape(s.Name), escapeLines(s.Erasure, 2))
		}
	}
	return result{erasureView{stale}, text.String(), true}, err
}

func (c *invocation) confirmErasure(ctx context.Context) error {
	if c.confirmed {
		return nil
	}
	fmt.Fprintf(c.Stderr, "This removes all events and models of the tenant %q, for good.\nType its name to go on: ", c.tenant)
	answer := make(chan string, 1)
	go func() { // a read from a terminal cannot be interrupted
		lines := bufio.NewScanner(cmp.Or[io.Reader](c.Stdin, os.Stdin))
		lines.Scan()
		answer <- lines.Text()
	}()
	select {
	case typed := <-answer:
		if typed == c.tenant {
			return nil
		}
		return errors.New("that is not the tenant's name, so nothing was erased")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
