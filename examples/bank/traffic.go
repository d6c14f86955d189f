package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"
)

// trafficAccounts are named T-1, T-2 and so on.
const trafficAccounts = 20

// generateTraffic gives the dashboard something to show, until ctx ends.
func generateTraffic(ctx context.Context, a *Accounts, perSecond int) {
	for tick := time.Tick(time.Second / time.Duration(perSecond)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		// Some commands are declined, as at any bank.
		if err := randomCommand(ctx, a); err != nil && ctx.Err() == nil && statusOf(err) == http.StatusInternalServerError {
			slog.Warn("a generated command failed", "error", err)
		}
	}
}

func randomCommand(ctx context.Context, a *Accounts) error {
	id, amount := randomAccount(), 1+rand.N[Money](500_00)
	switch rand.N(4) {
	case 0:
		return a.Withdraw(ctx, id, amount)
	case 1:
		return a.Transfer(ctx, id, randomAccount(), amount)
	}
	err := a.Deposit(ctx, id, amount)
	if errors.Is(err, ErrNoAccount) {
		return a.Open(ctx, id, "Customer "+string(id))
	}
	return err
}

func randomAccount() AccountID { return AccountID(fmt.Sprint("T-", 1+rand.N(trafficAccounts))) }
