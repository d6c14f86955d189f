// Package natstest runs JetStream on loopback, for the library's tests and benchmarks.
package natstest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const patience = 2 * time.Minute

// Cluster is not safe for concurrent changes.
type Cluster struct {
	dir     string
	options []*server.Options
	servers []*server.Server
}

// Start returns a cluster whose three nodes are listening. They may have yet to elect a leader.
func Start() (*Cluster, error) { return startNodes(3) }

// StartSingle returns a broker of one node, which replicates nothing.
func StartSingle() (*Cluster, error) { return startNodes(1) }

func startNodes(nodes int) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "gormproj-nats")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, servers: make([]*server.Server, nodes)}
	var routes []*url.URL
	for i := range c.servers {
		// Each node must be told the others' ports before any starts, and keeps its own over a restart.
		clientPort, clientErr := sparePort()
		routePort, routeErr := sparePort()
		if err := errors.Join(clientErr, routeErr); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		routes = append(routes, &url.URL{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", routePort)})
		name := fmt.Sprint("node", i)
		c.options = append(c.options, &server.Options{
			ServerName: name, Host: "127.0.0.1", Port: clientPort, NoSigs: true, JetStream: true, StoreDir: filepath.Join(dir, name),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: routePort},
		})
	}
	for i, options := range c.options {
		options.Routes = routes
		if nodes == 1 {
			options.Cluster, options.Routes = server.ClusterOpts{}, nil
		}
		if err := c.start(i); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// The search for ports has a random start, so that processes seldom try the same ports.
var (
	firstTry   = rand.Int64N(portCount) //nolint:gosec // it is no secret
	portsTried atomic.Int64
)

// These ports lie below those of outgoing connections, one of which could take a port before its node does.
const lowestPort, portCount = 10000, 10000

// sparePort returns a port that is free, and that this process has not been given before.
func sparePort() (port int, err error) {
	for range 100 {
		port = lowestPort + int((firstTry+portsTried.Add(1))%portCount)
		var free net.Listener
		if free, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return port, free.Close()
		}
	}
	return 0, err
}

func (c *Cluster) start(i int) (err error) {
	c.servers[i], err = server.NewServer(c.options[i].Clone())
	if err != nil {
		return err
	}
	c.servers[i].Start()
	if !c.servers[i].ReadyForConnections(patience) {
		return fmt.Errorf("%s did not start", c.options[i].ServerName)
	}
	return nil
}

// URL lists every node.
func (c *Cluster) URL() string {
	var urls []string
	for _, options := range c.options {
		urls = append(urls, fmt.Sprint("nats://127.0.0.1:", options.Port))
	}
	return strings.Join(urls, ",")
}

// Stop stops the named node, and returns the way to start it again.
func (c *Cluster) Stop(name string) (restart func() error) {
	i := slices.IndexFunc(c.options, func(o *server.Options) bool { return o.ServerName == name })
	c.servers[i].Shutdown()
	c.servers[i].WaitForShutdown()
	return func() error { return c.start(i) }
}

// SetLimits replaces the account's limits on every node. Their keys are tiers such as "R3", or "" for any number of replicas.
func (c *Cluster) SetLimits(tiers map[string]server.JetStreamAccountLimits) error {
	for _, s := range c.servers {
		if err := s.GlobalAccount().UpdateJetStreamLimits(tiers); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the nodes and removes their files.
func (c *Cluster) Close() error {
	for _, s := range c.servers {
		if s != nil {
			c.Stop(s.Name())
		}
	}
	return os.RemoveAll(c.dir)
}

// Connect returns a client that never gives up reconnecting.
func Connect(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.Timeout(patience),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

// CreateStream creates a stream, once the broker is able to. In a cluster of three nodes it has three replicas.
func CreateStream(js jetstream.JetStream, config jetstream.StreamConfig) (stream jetstream.Stream, err error) {
	if js.Conn().ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); <-tick.C {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		stream, err = js.CreateStream(ctx, config)
		if cancel(); err == nil {
			break
		}
	}
	return stream, err
}
