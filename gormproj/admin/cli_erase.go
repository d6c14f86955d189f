package admin

import (
	"context"
	"errors"
	"fmt"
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
	typed, err := c.ask(ctx, fmt.Sprintf("This removes all events and models of the tenant %q, for good.\nType its name to go on: ", c.tenant))
	if err == nil && typed != c.tenant {
		return errors.New("that is not the tenant's name, so nothing was erased")
	}
	return err
}
