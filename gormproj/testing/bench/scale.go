package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

var child = flag.String("child", "", "internal: catch up on the `database` in BENCH_DSN, and print the time and peak memory")

// atScale catches up in a process of its own, so that its peak memory is the library's.
func atScale(w workload) func(*database) {
	return func(d *database) {
		want, _ := w.seed(d)
		var peak int64
		ours := func() (took time.Duration) {
			command := exec.Command(must(os.Executable()), "-child", d.kind)
			command.Env, command.Stderr = append(os.Environ(), "BENCH_DSN="+d.dsn), os.Stderr
			var kib int64
			must(fmt.Sscan(string(must(command.Output())), &took, &kib))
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

func runChild() {
	d := openDatabase(*child, os.Getenv("BENCH_DSN"))
	engine := d.engine(entity[int]())
	took := catchUpTime(engine)
	check(engine.Stop(ctx))
	// The resident set's high-water mark, which unlike getrusage's leaves out the parent. Linux only.
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	fmt.Println(int64(took), must(strconv.Atoi(string(peak[1]))))
}
