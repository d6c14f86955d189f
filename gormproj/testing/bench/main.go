package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

var (
	only    = flag.String("run", "", "only the measures whose database/name matches this `regexp`")
	rounds  = flag.Int("rounds", 5, "rounds of each measure; the median counts")
	quick   = flag.Bool("quick", false, "run the largest measures at a fifth of their size")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
)

// sized returns a large measure's size, which -quick lowers.
func sized(full int) int {
	if *quick {
		return full / 5
	}
	return full
}

// measure is one row of the report, or a few.
type measure struct {
	name string
	run  func(*database)
}

var measures = []measure{
	{"whole-way", wholeWay},
	{"catch-up", catchUp},
	{"many-keys", toTheFloor("100,000 keys", workload{events: 200_000, keys: 100_000})},
	{"fan-out", toTheFloor("fan-out", workload{events: 200_000, keys: 10_000, fanOut: true})},
	{"joins-with-lines", joins(4)},
	{"joins-bare", joins(0)},
	{"join-rename", joinRename},
	{"join-fan-out", joinFanOut},
	{"view", viewCatchUp},
	{"collect-first", loseFirstMember},
	{"collect-all", collectAll},
	{"mirror", mirrorDocuments},
	{"scale-views", viewsAtScale},
	{"track-writes", trackedWrites},
	{"track-views", trackedViews},
	{"track-intake", intake},
	{"track-waits", intakeWaits},
	{"track-compaction", compaction},
	{"telemetry", telemetry},
	{"stores", stores},
	{"memory-reads", memoryReads},
	{"together", together},
	{"selective", selective},
	{"latency", latency},
	{"idle-latency", idleLatency},
	{"hundred", oneOfAHundred},
	{"listeners", listenerShapes},
	{"children", oneMoreChild},
	{"wide-event", wideEvent},
	{"copies", sharedCopies},
	{"letters-rebuild", rebuildOverLetters},
	{"letters-many", manyLetters},
	{"chain-letters", chainLetters},
	{"join-rebuild-key", rebuildJoinedKey},
	{"cutover", cutover},
	{"commands", commands},
	{"lock-rate", lockRate},
	{"lock-history", lockLongHistory},
	{"key-history", keyHistory},
	{"page", pageByKey},
	{"watch", watchLatency},
	{"tenants", tenantCatchUp},
	{"small-tenant", smallTenant},
	{"erase-tenant", eraseLargeTenant},
	{"redact", redactInLog},
	{"partitions", partitions},
	{"bridge", bridge},
	{"write-lock", writeLock},
	{"upgrade", upgrade},
	{"start-unchanged", startUnchanged},
	{"start-new", startNew},
	{"idle", idle},
	{"sustained", sustained},
	{"scale-events", atScale(workload{events: 2_000_000, keys: 100_000})},
	{"scale-keys", atScale(workload{events: 2_000_000, keys: 1_000_000}, 1<<30)},
	{"scale-payload", atScale(workload{events: 600, keys: 400, padding: 1 << 20})},
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	if *child != "" {
		runChild()
		return
	}
	wanted := must(regexp.Compile(*only))
	fmt.Printf("%s, %s/%s, %d CPUs; medians of %d rounds\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds)
	for _, kind := range kinds() {
		for _, m := range measures {
			if wanted.MatchString(kind + "/" + m.name) {
				d := newDatabase(kind)
				m.run(d)
				d.remove()
			}
		}
	}
}

// medians times the contenders in alternation, so that changes in the machine's load affect them equally.
func medians(contenders ...func() time.Duration) []time.Duration {
	return mediansOf(*rounds, contenders...)
}

func mediansOf(rounds int, contenders ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			runtime.GC()
			samples[i] = append(samples[i], contender())
		}
	}
	results := make([]time.Duration, len(contenders))
	for i := range results {
		results[i] = median(samples[i])
	}
	return results
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func timed(fn func()) time.Duration {
	began := time.Now()
	fn()
	return time.Since(began)
}

func (d *database) report(what, ours, theirs string, ratio float64) {
	fmt.Printf("%-8s  %-52s %14s  against %14s  ratio %6.2f\n", d.kind, what, ours, theirs, ratio)
}

// compareRates reports our rate over theirs, for the same number of events.
func (d *database) compareRates(what string, events int, ours, theirs time.Duration) {
	rate := func(took time.Duration) string { return fmt.Sprintf("%.0f/s", float64(events)/took.Seconds()) }
	d.report(what, rate(ours), rate(theirs), theirs.Seconds()/ours.Seconds())
}

// compareTimes reports our time over theirs.
func (d *database) compareTimes(what string, ours, theirs time.Duration) {
	spelled := func(took time.Duration) string {
		if took < time.Millisecond {
			return fmt.Sprintf("%.1f µs", float64(took)/float64(time.Microsecond))
		}
		return fmt.Sprintf("%.1f ms", float64(took)/float64(time.Millisecond))
	}
	d.report(what, spelled(ours), spelled(theirs), ours.Seconds()/theirs.Seconds())
}

func (d *database) note(what, format string, args ...any) {
	fmt.Printf("%-8s  %-52s %s\n", d.kind, what, fmt.Sprintf(format, args...))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
