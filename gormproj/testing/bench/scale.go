package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj"
)

var child = flag.String("child", "", "internal: catch up on the `database` in BENCH_DSN, and print the time and peak memory")

var childCache = flag.Int64("child-cache", 0, "internal: the child's Config.CacheBytes")

var childErase = flag.String("child-erase", "", "internal: the child then erases this `tenant`, and prints that time")

// atScale catches up in a process of its own, so that its peak memory is the library's.
// It does so with the default cache, and with each of the further sizes.
func atScale(w workload, cacheBytes ...int64) func(*database) {
	return func(d *database) {
		w := w
		w.events, w.keys = sized(w.events), sized(w.keys)
		want, _ := w.seed(d)
		sizes := append([]int64{0}, cacheBytes...)
		peaks, contenders := make([]int64, len(sizes)), []func() time.Duration{d.floor(w, want)}
		for i, size := range sizes {
			contenders = append(contenders, func() time.Duration {
				took, kib := d.catchUpInChild("summaries", size)
				peaks[i] = max(peaks[i], kib)
				d.expect(nameOf[int](), want)
				d.resetProjections(d.engine())
				return took
			})
		}
		t := mediansOf(min(*rounds, 3), contenders...)
		what := fmt.Sprintf("%d events over %d keys", w.events, w.keys)
		if w.padding > 0 {
			what = fmt.Sprintf("%d events of %d KiB", w.events, w.padding>>10)
		}
		for i, size := range sizes {
			if size > 0 {
				what = fmt.Sprintf("the same with a cache of %d MiB", size>>20)
			}
			d.compareRates(what+", to the floor", w.events, t[i+1], t[0])
			d.note(what+", peak memory", "%d MiB", peaks[i]>>10)
		}
	}
}

// childProjections are what a child can run.
var childProjections = map[string][]gormproj.Projection{
	"summaries": {entity[int]()}, "shop": shop(), "tenant-shop": tenantShop(), "helpdesk": helpdesk(5), "mirror": mirroredTickets(new(atomic.Int64)),
	"cases": joinedCases(),
}

// catchUpInChild returns the time of a catch-up in a process of its own, and its peak memory.
func (d *database) catchUpInChild(projections string, cacheBytes int64) (took time.Duration, peakKiB int64) {
	return d.inChild(projections, "-child-cache", fmt.Sprint(cacheBytes))
}

func (d *database) inChild(projections string, flags ...string) (took time.Duration, peakKiB int64) {
	command := exec.Command(must(os.Executable()), append(flags, "-child", d.kind, "-cpuprofile", childProfile())...)
	command.Env, command.Stderr = append(os.Environ(), "BENCH_DSN="+d.dsn, "BENCH_PROJECTIONS="+projections), os.Stderr
	must(fmt.Sscan(string(must(command.Output())), &took, &peakKiB))
	return took, peakKiB
}

func childProfile() string {
	if *profile == "" {
		return ""
	}
	return *profile + ".child"
}

func runChild() {
	d := openDatabase(*child, os.Getenv("BENCH_DSN"))
	engine := d.engineWith(gormproj.Config{CacheBytes: *childCache}, childProjections[os.Getenv("BENCH_PROJECTIONS")]...)
	took := catchUpTime(engine)
	if *childErase != "" {
		took = timed(func() { must(engine.EraseTenant(ctx, *childErase)) })
	}
	check(engine.Stop(ctx))
	// The resident set's high-water mark, which unlike getrusage's leaves out the parent. Linux only.
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	fmt.Println(int64(took), must(strconv.Atoi(string(peak[1]))))
}
