package apply

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// call is one message's stay in the app's code.
type call struct {
	stage   *stage
	message *fold.Message
	// ctx gets its deadline only when a listener asks for it, as a timer costs more than most listeners do.
	ctx     context.Context
	began   time.Time
	cancel  context.CancelFunc
	endSpan func(error)
}

func (p *Pipeline) beginCall(s *stage, m *fold.Message) {
	p.monitor.Step()
	p.call = call{stage: s, message: m, ctx: p.session.ListenerCtx}
	if s == p.own && p.traces(m) {
		p.call.ctx, p.call.endSpan = p.tracer.Begin(p.call.ctx, s.Plan.Name, m.Event)
	}
}

// endCall turns the kernel's error, or a call that took too long, into a Failure.
func (p *Pipeline) endCall(err error) error {
	c := &p.call
	if c.cancel != nil {
		c.cancel()
		err = p.checkOverrun(err)
	}
	if p.flushErr != nil { // whatever the listener made of it
		err = p.flushErr
	} else if err != nil {
		if failed, ok := errors.AsType[*fold.Error](err); ok {
			err = p.blame(failed.Work, failed.Err)
		}
	}
	if c.endSpan != nil {
		c.endSpan(err)
	}
	c.cancel, c.endSpan = nil, nil
	return err
}

// checkOverrun fails a message whose listeners took so long that the database has ended the transaction.
func (p *Pipeline) checkOverrun(err error) error {
	took := time.Since(p.call.began)
	if p.call.message == nil || took <= p.projection.Env.TakeoverAfter {
		return err
	}
	failed, ok := errors.AsType[*fold.Error](err)
	if !ok {
		failed = &fold.Error{Work: fold.Work{Plan: p.call.stage.Plan, Message: *p.call.message}}
	}
	return &fold.Error{Work: failed.Work, Err: failure.Overrun(took, failed.Err)}
}

// guard runs work that calls the app's code, and turns a panic or a Goexit into a Failure.
func (p *Pipeline) guard(work func() error) error {
	var err error
	panicked := fold.ProtectFromGoexit(func() error {
		err = work()
		return nil
	})
	for _, s := range p.stages {
		s.Idle()
	}
	if panicked == nil {
		return err
	}
	for _, s := range p.stages {
		if interrupted := s.Interrupt(panicked); interrupted != nil {
			return p.endCall(interrupted)
		}
	}
	if p.Isolated && p.latest != nil {
		return p.blameLatest(panicked)
	}
	return &failure.Failure{Err: panicked}
}

// blame makes a Failure of some work. If that has no span, as it failed before its listeners or after them, it gets one.
func (p *Pipeline) blame(work fold.Work, cause error) error {
	err := failure.Blame(p.own.Plan, work, cause)
	if errors.As(err, new(*failure.Failure)) && p.call.endSpan == nil && p.traces(&work.Message) {
		_, endSpan := p.tracer.Begin(context.Background(), p.own.Plan.Name, work.Message.Event)
		endSpan(err)
	}
	return err
}

// blameLatest makes a Failure of an error that came to light after the listeners had run.
func (p *Pipeline) blameLatest(err error) error {
	if p.latest == nil {
		return err
	}
	return p.blame(*p.latest, err)
}

func (p *Pipeline) traces(m *fold.Message) bool {
	return p.tracer != nil && m.Mode == listener.Live && m.HasWork() && m.Route.Role != plan.Refill
}

// runningListener returns the place of the listener that is running, or "". Any goroutine may call it.
func (p *Pipeline) runningListener() (site string) {
	for _, s := range p.stages {
		site = cmp.Or(s.LastListener(), site)
	}
	return site
}
