package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errPutOff = errors.New("its functions are still being tried on a sample of the log")

// Begin is Settle for a process that starts. If it is still folding samples at the deadline, it leaves the rest to
// the next Settle. Meanwhile the process delivers nothing, like one that waits for other code to go.
func (d *Deploy) Begin(ctx context.Context, deadline time.Time) error {
	sampling, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	_, err := d.settle(ctx, sampling)
	if errors.Is(err, errPutOff) {
		d.p.Logger.Info("comparing its code with that of its rows in the background")
		d.p.Code.Difference.Set(errPutOff.Error())
		d.PutOff.Waiting(errPutOff)
		return nil
	}
	return err
}

func (d *Deploy) endPutOff() {
	d.PutOff.Clear()
	if d.p.Code.Difference.Get() == errPutOff.Error() {
		d.p.Code.Difference.Set("")
	}
}

// samplingError names the work that has failed. It passes nil on.
func (r *round) samplingError(work string, err error) error {
	switch {
	case err == nil:
		return nil
	case r.sampling.Err() != nil && r.ctx.Err() == nil:
		return errPutOff
	}
	return fmt.Errorf("%s: %w", work, err)
}
