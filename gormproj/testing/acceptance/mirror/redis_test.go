package mirror_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// redis is the socket of a server, which keeps each Doc as a hash.
type redis string

func startRedis(t *testing.T) redis {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("redis-server is not on PATH, and CI=true forbids skipping its tests")
	} else if err != nil {
		t.Skip("redis-server is not on PATH, so Mirror is not tested against a real server")
	}
	dir, err := os.MkdirTemp("", "gormproj-redis") // t.TempDir may be too long for a socket
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, os.RemoveAll(dir)) })
	r := redis(filepath.Join(dir, "socket"))
	server := exec.CommandContext(t.Context(), program, "--port", "0", "--unixsocket", string(r), "--dir", dir, "--save", "", "--loglevel", "warning")
	server.Stdout, server.Stderr = t.Output(), t.Output()
	testapp.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	testapp.Until(t, "Redis answers", func() bool { _, err := r.do(t.Context(), []string{"PING"}); return err == nil })
	return r
}

// do sends the commands as a pipeline, in which one that fails stops no other. It returns the strings in the replies.
func (r redis) do(ctx context.Context, commands ...[]string) (replies []string, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", string(r))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	stream := bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	for _, command := range commands {
		fmt.Fprintf(stream, "*%d\r\n", len(command))
		for _, word := range command {
			fmt.Fprintf(stream, "$%d\r\n%s\r\n", len(word), word)
		}
	}
	if err := stream.Flush(); err != nil {
		return nil, err
	}
	for left := len(commands); left > 0; left-- {
		line, readErr := stream.ReadString('\n')
		if readErr != nil {
			return nil, readErr
		}
		rest := strings.TrimSpace(line[1:])
		switch n, _ := strconv.Atoi(rest); {
		case line[0] == '-':
			err = errors.Join(err, errors.New(rest))
		case line[0] == '*':
			left += n
		case line[0] == '$' && n >= 0:
			text := make([]byte, n+len("\r\n"))
			if _, err := io.ReadFull(stream, text); err != nil {
				return nil, err
			}
			replies = append(replies, string(text[:n]))
		}
	}
	return replies, err
}

func (r redis) must(t *testing.T, command ...string) []string {
	t.Helper()
	replies, err := r.do(testapp.Context(t), command)
	testapp.Must(t, err)
	return replies
}

func (r redis) write(ctx context.Context, put, deleted []Doc) error {
	var commands [][]string
	for _, d := range put {
		commands = append(commands, []string{"HSET", d.ID, "text", d.Text})
	}
	for _, d := range deleted {
		commands = append(commands, []string{"DEL", d.ID})
	}
	_, err := r.do(ctx, commands...)
	return err
}

func (r redis) reset(ctx context.Context, _ *gorm.DB) error {
	_, err := r.do(ctx, []string{"FLUSHDB"})
	return err
}

func (r redis) want(t *testing.T, want ...Doc) {
	t.Helper()
	var got []Doc
	for _, id := range r.must(t, "KEYS", "*") {
		got = append(got, Doc{id, r.must(t, "HGET", id, "text")[0]})
	}
	testapp.Equal(t, spelled(got), spelled(want))
}

// childVariable has the mirror's version, the socket and the database, a line each.
const childVariable = "MIRROR_TEST_CHILD"

// mirrorUntilKilled dies when Redis has taken half of a write, or has been reset.
func mirrorUntilKilled() {
	args := strings.Split(os.Getenv(childVariable), "\n")
	version, _ := strconv.Atoi(args[0])
	r := redis(args[1])
	db, err := gorm.Open(map[string]func(string) gorm.Dialector{"sqlite": sqlite.Open, "postgres": postgres.Open}[args[2]](args[3]))
	if err != nil {
		log.Fatal(err)
	}
	die := func(err error) error {
		if err == nil {
			testapp.KillSelf()
		}
		return err
	}
	impatient.Logger = slog.New(slog.DiscardHandler)
	engine, err := gormproj.New(db, impatient)
	if err == nil {
		err = engine.Register(docs("entity"), gormproj.Mirror("index",
			func(ctx context.Context, put, _ []Doc) error { return die(r.write(ctx, put[:len(put)/2], nil)) },
			gormproj.OnReset(func(ctx context.Context, tx *gorm.DB) error { return die(r.reset(ctx, tx)) }), gormproj.Version(version)))
	}
	if err == nil {
		err = engine.Start(context.Background())
	}
	if err == nil {
		err = engine.Sync(context.Background())
	}
	log.Fatal("it was not killed: ", err)
}

func TestRedisEndsRightAfterTheProcessIsKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("the claims of killed processes must run out")
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		r := startRedis(t)
		crash := func(version int) {
			child := exec.CommandContext(testapp.Context(t), os.Args[0])
			child.Env, child.Stderr = append(os.Environ(), fmt.Sprintf("%s=%d\n%s\n%s\n%s", childVariable, version, r, d.Name, d.DSN)), t.Output()
			testapp.Mentions(t, child.Run(), "killed")
		}
		survive := func(version int) *testapp.App {
			app := testapp.Start(t, d.Open(t), impatient, docs("entity"), gormproj.Mirror("index", r.write, gormproj.OnReset(r.reset), gormproj.Version(version)))
			app.MustSync()
			app.MustStop()
			return app
		}
		app := testapp.New(t, d.Open(t), config)
		app.Append(Saved{"b", "one"}, Saved{"c", "one"}, Saved{"e", "one"})
		survive(1)

		app.Append(Saved{"a", "two"}, Saved{"b", "two"}, Saved{"c", "two"}, Saved{"d", "two"}, Removed{"e"})
		crash(1)
		r.want(t, Doc{"a", "two"}, Doc{"b", "two"}, Doc{"c", "one"}, Doc{"e", "one"})
		// The half that got through is undone, so those rows are again as they were after the last write that returned.
		app.Append(Removed{"a"}, Saved{"b", "one"})
		survive(1)
		all := []Doc{{"b", "one"}, {"c", "two"}, {"d", "two"}}
		r.want(t, all...)

		crash(2)
		r.want(t)
		survive(2)
		r.want(t, all...)
	})
}

func TestRedisEndsRightAfterWritesThatHalfSucceed(t *testing.T) {
	d := onSQLite(t)
	r := startRedis(t)
	app := testapp.Start(t, d.Open(t), impatient, docs("entity"), gormproj.Mirror("index", r.write))
	r.must(t, "SET", "b", "no hash") // so Redis refuses that document, and takes the rest of the pipeline
	app.Append(Saved{"a", marker}, Saved{"b", "one"}, Saved{"c", "one"})
	awaitStall(t, app, "WRONGTYPE")
	testapp.Equal(t, r.must(t, "HGET", "c", "text"), []string{"one"})

	app.Append(Removed{"c"})
	r.must(t, "DEL", "b")
	app.MustSync()
	r.want(t, Doc{"a", marker}, Doc{"b", "one"})
	testapp.Must(t, redact(t, app, "a"))
	r.want(t, Doc{"a", "gone"}, Doc{"b", "one"})
}
