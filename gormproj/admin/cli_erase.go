package admin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const eraseTenant = "erase-tenant"

type erasureView struct {
	// Stale are the shared projections that need a rebuild.
	Stale []string `json:"stale"`
}

func (c *invocation) eraseTenant(ctx context.Context) (result, error) {
	if err := c.confirmErasure(ctx); err != nil {
		return result{}, err
	}
	stale, err := c.engine.EraseTenant(ctx, c.tenant)
	if err != nil {
		return result{}, fmt.Errorf("%w\nSome of its data may be gone: run the command again to finish", err)
	}
	var text strings.Builder
	text.WriteString("Erased.\n")
	for _, name := range stale {
		fmt.Fprintf(&text, "The shared projection %q may still hold what it learned from this tenant: rebuild it.\n", name)
	}
	return result{view: erasureView{append([]string{}, stale...)}, text: text.String()}, nil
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
