GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF ?= .bin/apidiff-$(APIDIFF_VERSION)/apidiff
TESTFLAGS ?= -timeout 20m
# Many tests mostly wait, so more run at once than a small machine has cores. That takes up to 300 connections,
# which a server other than the throwaway may not allow.
PARALLEL ?= $(if $(GORMPROJ_TEST_DSN),,-p 4 -parallel 4)
RACE ?= -race
SEED ?= 1
FUZZTIME ?= 30s
MODELTIME ?= 10m
# The tests that need a database or a broker are a module of their own, so that apps don't inherit their dependencies.
TESTING := gormproj/testing
MODULE := github.com/projections/projections

.PHONY: apidiff bench bench-quick test test-all test-setups chaos model demo fuzz lint

# The compiler, the linker and the tests have small heaps, which Go would collect too often.
test test-all test-setups: export GOGC ?= 400
# Without this, each test binary and each of its child processes would wait a second before it exits.
test test-all: export GORACE ?= atexit_sleep_ms=0

# The ordinary loop, on SQLite and PostgreSQL: the one in GORMPROJ_TEST_DSN, or a throwaway.
# It leaves vet to make lint.
test:
	.ci/with-postgres go -C $(TESTING) test -short -vet=off $(PARALLEL) $(TESTFLAGS) $(MODULE)/...

# Adds the race detector, the fault harness, the browser, the real ledger and the very large cases.
test-all:
	.ci/with-postgres go -C $(TESTING) test $(RACE) -vet=off $(TESTFLAGS) $(MODULE)/...

# Other set-ups than that of make test, all without cgo. The first has glebarez/sqlite, the oldest
# dependencies that go.mod allows, and PostgreSQL. The next two leave PostgreSQL out. The last has a 32-bit int,
# and needs a system that runs 386 programs.
# glebarez/sqlite takes seconds to bind the 30,000 values of each large query.
SETUP_TESTS := ./acceptance/delivery ./acceptance/stores
# Of tracked tables, they run the tests of column types, and three that cover the triggers and the intake.
TRACK_TESTS := -vet=off -run '^Test(Tracked|EveryWayOfWriting|RowsThatReplaceRemoves|LostTriggers)' ./acceptance/columns ./acceptance/track
test-setups: export CGO_ENABLED = 0
test-setups:
	.ci/with-postgres .ci/oldest test -skip TestLargeQueries $(TESTFLAGS) $(SETUP_TESTS) $(MODULE)/testkit
	.ci/with-postgres .ci/oldest test $(TESTFLAGS) $(TRACK_TESTS)
	CI= GORMPROJ_TEST_DSN= go -C $(TESTING) test -tags modernc $(TESTFLAGS) $(SETUP_TESTS)
	CI= GORMPROJ_TEST_DSN= go -C $(TESTING) test -tags modernc $(TESTFLAGS) $(TRACK_TESTS)
	CI= GORMPROJ_TEST_DSN= go -C $(TESTING) test -tags ncruces $(TESTFLAGS) $(SETUP_TESTS)
	CI= GORMPROJ_TEST_DSN= go -C $(TESTING) test -tags ncruces $(TESTFLAGS) $(TRACK_TESTS)
	GOARCH=386 .ci/with-postgres go -C $(TESTING) test $(TESTFLAGS) ./acceptance/delivery $(MODULE)/keys

# The long run of the fault harness, on Linux. It needs PostgreSQL and PgBouncer installed.
chaos:
	go -C $(TESTING) build -o "$(CURDIR)/.bin/chaos" ./chaos
	.bin/chaos -seed $(SEED) -mode direct -events 1000000 -faults 200 -over 120s -takeovers 5
	.bin/chaos -seed $(SEED) -mode direct -events 20000 -faults 10 -over 10s -failovers 6
	.bin/chaos -seed $(SEED) -mode pgbouncer -events 50000 -faults 30 -over 15s -takeovers 1 -failovers 3
	.bin/chaos -seed $(SEED) -mode sqlite -events 30000 -faults 20 -over 10s
	.bin/chaos -seed $(SEED) -mode direct -events 1000 -faults 0 -takeovers 1 -takeover-after 0
	.bin/chaos -seed $(SEED) -mode direct -enrol 8000 -over 20s
	.bin/chaos -seed $(SEED) -mode pgbouncer -enrol 4000 -over 10s
	.bin/chaos -seed $(SEED) -mode sqlite -enrol 4000 -over 10s
	.bin/chaos -seed $(SEED) -mode direct -deploys full
	.bin/chaos -seed $(SEED) -mode sqlite -deploys full
	.bin/chaos -seed $(SEED) -mode direct -track 2000 -faults 48 -over 6s
	.bin/chaos -seed $(SEED) -mode pgbouncer -track 500 -faults 48 -over 4s
	.bin/chaos -seed $(SEED) -mode sqlite -track 10000 -faults 48 -over 10s

# The long run of the model-based test, for MODELTIME, from the seed SEED on. It stops at the first history that fails.
model:
	.ci/with-postgres go -C $(TESTING) test ./acceptance/model -v -timeout 0 -model.seed $(SEED) -model.time $(MODELTIME)

# The library beside hand-written baselines, with the dependencies that a new app gets.
# BENCHFLAGS="-run catch-up -rounds 3" picks a part.
bench:
	POSTGRES_FSYNC=on .ci/with-postgres .ci/oldest run ./bench $(BENCHFLAGS)

# One measure of each kind, with the largest at a fifth of their size, so that a cliff is seen before it lands.
QUICK := whole-way|catch-up|joins-with-lines|view|collect-all|idle-latency|hundred|listeners|children|wide-event|letters-rebuild|letters-many|cutover|start-new|scale-keys|track-writes|track-intake
bench-quick:
	$(MAKE) bench BENCHFLAGS="-quick -rounds 1 -run '/($(QUICK))'"

# The bank example's short story, on SQLite.
demo:
	go run ./examples/bank

# The linters in .golangci.yml, gofmt among them.
lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --allow-parallel-runners ./...
	cd $(TESTING) && $(abspath $(GOLANGCI_LINT)) run --allow-parallel-runners ./...

# Fails if a name that the docs of the commit BASE showed has broken, and docs/changelog.md does not say so.
apidiff: $(APIDIFF)
	.ci/apidiff $(APIDIFF) $(BASE)

# Each fuzz target in turn. Their seeds are part of make test.
fuzz:
	go test ./keys -run '^$$' -fuzz '^FuzzExpression$$' -fuzztime $(FUZZTIME)
	go test ./keys -run '^$$' -fuzz '^FuzzEncoding$$' -fuzztime $(FUZZTIME)
	go test ./gormproj/internal/query -run '^$$' -fuzz '^FuzzParseFinder$$' -fuzztime $(FUZZTIME)

.bin/apidiff-%/apidiff:
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$*

.bin/golangci-lint-%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
