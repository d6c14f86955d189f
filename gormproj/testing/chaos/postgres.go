//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

var errNotInstalled = errors.New("not installed")

// find looks on PATH, and then where distributions keep servers.
func find(program string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, dir := range []string{"/usr/sbin", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin"} {
		if paths, _ := filepath.Glob(filepath.Join(dir, program)); len(paths) > 0 {
			return paths[len(paths)-1], nil
		}
	}
	return "", fmt.Errorf("%s is %w: on Debian, apt-get install postgresql pgbouncer", program, errNotInstalled)
}

// cluster is a throwaway PostgreSQL on loopback, perhaps with a PgBouncer before it.
type cluster struct {
	dir, bin, password string
	owner              *syscall.Credential
	log                *os.File
	fail               func(error)
	// port is PostgreSQL's own, and front the one for applications.
	port, front     int
	server, bouncer *process
	// data is the primary's directory within dir, and standbys counts those made so far.
	data     string
	standbys int
}

// start creates the cluster. Whether or not it succeeds, close must follow.
func (c *cluster) start(ctx context.Context) error {
	initdb, err := find("initdb")
	if err != nil {
		return err
	}
	c.bin, c.password, c.data = filepath.Dir(initdb), rand.Text(), "data"
	if err := c.makeHome(); err != nil {
		return err
	}
	if err := c.writeFile("password", c.password); err != nil {
		return err
	}
	// The password is random, so MD5 will do. With SCRAM, reconnecting after faults would take most of the CPU time.
	err = c.runTool(ctx, "initdb", "-D", c.data, "-U", "postgres", "--auth=md5", "--pwfile=password", "-E", "UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	c.port, err = freePort()
	if err != nil {
		return err
	}
	c.front = c.port
	return c.boot(ctx)
}

// runTool runs one of PostgreSQL's programs to its end, as the servers' user.
func (c *cluster) runTool(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	cmd.Env = []string{"LC_ALL=C", "PGPASSWORD=" + c.password}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// makeHome picks the servers' user and directory. They refuse to run as root, and the user chosen instead may
// have no access to root's TMPDIR.
func (c *cluster) makeHome() (err error) {
	parent := ""
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		parent, c.owner = "/tmp", &syscall.Credential{}
		if _, err := fmt.Sscan(nobody.Uid+" "+nobody.Gid, &c.owner.Uid, &c.owner.Gid); err != nil {
			return err
		}
	}
	c.dir, err = os.MkdirTemp(parent, "gormproj-chaos-postgres-")
	if err != nil {
		return err
	}
	return c.hand(c.dir)
}

func (c *cluster) hand(path string) error {
	if c.owner == nil {
		return nil
	}
	return os.Chown(path, int(c.owner.Uid), int(c.owner.Gid))
}

func (c *cluster) writeFile(name, text string) error {
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return c.hand(path)
}

func (c *cluster) boot(ctx context.Context) (err error) {
	// A standby that takes the primary's address must not replicate from itself.
	c.server, err = c.servePostgres(ctx, c.data, c.port, "--primary_conninfo=")
	return err
}

func (c *cluster) servePostgres(ctx context.Context, data string, port int, settings ...string) (*process, error) {
	// Only processes die here, never the kernel, so fsync adds nothing. A small WAL keeps recovery short.
	args := []string{
		"-D", data, "-p", strconv.Itoa(port), "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=200",
		"--fsync=off", "--synchronous_commit=on", "--max_wal_size=128MB",
	}
	return c.serve(ctx, port, filepath.Join(c.bin, "postgres"), append(args, settings...)...)
}

// stopPrimary ends PostgreSQL at once, without a checkpoint.
func (c *cluster) stopPrimary() { c.server.end(syscall.SIGQUIT) }

// crash stops PostgreSQL, and returns when it has recovered from its WAL.
func (c *cluster) crash(ctx context.Context) error {
	c.stopPrimary()
	return c.boot(ctx)
}

// pool puts PgBouncer in front, with fewer server connections than its clients have.
func (c *cluster) pool(ctx context.Context, pgbouncer string) (err error) {
	c.front, err = freePort()
	if err != nil {
		return err
	}
	err = errors.Join(c.writeFile("users", fmt.Sprintf("%q %q\n", "postgres", c.password)), c.writeFile("pgbouncer.ini", fmt.Sprintf(`[databases]
postgres = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
default_pool_size = 20
max_client_conn = 500
server_round_robin = 1
server_login_retry = 0.1
log_connections = 0
log_disconnections = 0
`, c.port, c.front)))
	if err == nil {
		c.bouncer, err = c.serve(ctx, c.front, pgbouncer, "pgbouncer.ini")
	}
	return err
}

// serve starts a server, and waits until it takes a login.
func (c *cluster) serve(ctx context.Context, port int, program string, args ...string) (*process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.dir, []string{"LC_ALL=C"}
	p, err := launch(cmd, c.log, c.owner, syscall.SIGQUIT, c.fail)
	if err != nil {
		return nil, err
	}
	return p, retryUntilOK(ctx, func() error {
		conn, err := pgconn.Connect(ctx, c.dsn(port))
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
}

func (c *cluster) dsn(port int) string {
	return c.dsnWithoutPassword(port) + " password=" + c.password
}

func (*cluster) dsnWithoutPassword(port int) string {
	return fmt.Sprintf("host=127.0.0.1 port=%d user=postgres dbname=postgres sslmode=disable", port)
}

func (c *cluster) close() error {
	if c.bouncer != nil {
		c.bouncer.end(syscall.SIGKILL)
	}
	if c.server != nil {
		c.server.end(syscall.SIGQUIT)
	}
	return os.RemoveAll(c.dir)
}

// freePort avoids the kernel's ephemeral range, where a client could take the port during a restart.
func freePort() (port int, err error) {
	for range 20 {
		var l net.Listener
		port = 10_000 + mathrand.IntN(10_000)
		l, err = net.Listen("tcp", loopback(port))
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, err
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
