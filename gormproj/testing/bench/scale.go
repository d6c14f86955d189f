package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/projections/projections/gormproj"
)

var child = flag.String("child", "", "internal: catch up on the `database` in BENCH_DSN, and print the time and peak memory")

// atScale catches up in a process of its own, so that its peak memory is the library's.
func atScale(w workload) func(*database) {
	return func(d *database) {
		want, _ := w.seed(d)
		var peak int64
		ours := func() time.Duration {
			took, kib := d.catchUpInChild("summaries")
			peak = max(peak, kib)
			d.expect(nameOf[int](), want)
			d.resetProjections(d.engine())
			return took
		}
		t := mediansOf(min(*rounds, 3), ours, d.floor(w, want))
		what := fmt.Sprintf("%d events over %d keys", w.events, w.keys)
		if w.padding > 0 {
			what = fmt.Sprintf("%d events of %d KiB", w.events, w.padding>>10)
		}
		d.compareRates(what+", to the floor", w.events, t[0], t[1])
		d.note(what+", peak memory", "%d MiB", peak>>10)
	}
}

// childProjections are what a child can run.
var childProjections = map[string][]gormproj.Projection{"summaries": {entity[int]()}, "shop": shop()}

// catchUpInChild returns the time of a catch-up in a process of its own, and its peak memory.
func (d *database) catchUpInChild(projections string) (took time.Duration, peakKiB int64) {
	command := exec.Command(must(os.Executable()), "-child", d.kind)
	command.Env, command.Stderr = append(os.Environ(), "BENCH_DSN="+d.dsn, "BENCH_PROJECTIONS="+projections), os.Stderr
	must(fmt.Sscan(string(must(command.Output())), &took, &peakKiB))
	return took, peakKiB
}

func runChild() {
	d := openDatabase(*child, os.Getenv("BENCH_DSN"))
	engine := d.engine(childProjections[os.Getenv("BENCH_PROJECTIONS")]...)
	took := catchUpTime(engine)
	check(engine.Stop(ctx))
	// The resident set's high-water mark, which unlike getrusage's leaves out the parent. Linux only.
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	fmt.Println(int64(took), must(strconv.Atoi(string(peak[1]))))
}
