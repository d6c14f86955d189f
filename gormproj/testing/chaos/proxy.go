//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// committed is PostgreSQL's reply to a COMMIT that has succeeded.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// proxy relays connections on loopback, and can lose the reply to a COMMIT.
type proxy struct {
	listener net.Listener
	stop     context.CancelFunc
	relays   sync.WaitGroup
	// Each value sent on cuts makes one connection drop a COMMIT reply and close.
	cuts chan struct{}
}

func newProxy(ctx context.Context, target int) (*proxy, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, cuts: make(chan struct{})}
	ctx, p.stop = context.WithCancel(ctx)
	p.relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relays.Go(func() { p.relay(ctx, client, target) })
		}
	})
	return p, nil
}

func (p *proxy) port() int { return p.listener.Addr().(*net.TCPAddr).Port }

func (p *proxy) relay(ctx context.Context, client net.Conn, target int) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { client.Close() })
	server, err := net.Dial("tcp", loopback(target))
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { server.Close() })
	p.relays.Go(func() {
		defer hangUp()
		_, _ = io.Copy(server, client)
	})
	for buffer := make([]byte, 64<<10); ; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		if bytes.Contains(buffer[:n], committed) {
			select {
			case <-p.cuts:
				return
			default:
			}
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// cut returns when the replies to the next n commits have been lost.
func (p *proxy) cut(ctx context.Context, n int) error {
	for range n {
		select {
		case p.cuts <- struct{}{}:
		case <-time.After(hangTimeout):
			return errors.New("nothing commits any more")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *proxy) close() error {
	p.stop()
	defer p.relays.Wait()
	return p.listener.Close()
}
